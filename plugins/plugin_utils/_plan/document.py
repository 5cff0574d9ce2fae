"""Writes the plan as plan.json. These field names are public: add to them, and never change one."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from .._model.cluster import Cluster
from .._model.node import ETCD_ROLES, Node
from .._model.plan import Flow, Plan
from .._provider_specs.arguments import text_or_none, texts

SCHEMA = 1


def plan_document(plan: Plan) -> dict[str, Any]:
    """Return the content of plan.json, which the lookup returns too."""
    return {
        "schema": SCHEMA,
        "cluster": _cluster(plan.cluster),
        "flows": [_flow(flow) for flow in plan.flows],
        "parties": {name: list(addresses) for name, addresses in plan.parties.items()},
        "records": [
            {"name": record.name, "type": record.type, "value": record.value, **_if_set(view=record.view)}
            for record in plan.records
        ],
        "reservations": [
            {"name": reservation.node.name, "mac": reservation.node.mac, "ip": text_or_none(reservation.ip)}
            for reservation in plan.reservations
        ],
        "listeners": [
            {
                "port": listener.port,
                "members": [node.name for node in listener.members],
                "addresses": texts(listener.addresses),
                "health_path": listener.health_path,
                "sticky": listener.sticky,
                "inside_only": listener.inside_only,
                "sources": texts(listener.sources),
            }
            for listener in plan.listeners
        ],
        "sysctls": dict(plan.sysctls),
        "kernel_modules": list(plan.kernel_modules),
    }


def _flow(flow: Flow) -> dict[str, Any]:
    return {
        "protocol": flow.protocol,
        "ports": flow.ports and list(flow.ports),
        "sources": list(flow.sources),
        "destinations": list(flow.destinations),
        "reason": flow.reason,
        **_if_set(optional=flow.is_optional or None, in_use=[_flow(part) for part in flow.in_use] or None),
    }


def _cluster(cluster: Cluster) -> dict[str, Any]:
    networks, endpoints = cluster.networks, cluster.endpoints
    platform = {key: value for key, value in cluster.platform.options.items() if key != "ca_path"}
    domains = cluster.platform.failure_domains
    if domains:
        platform["failure_domains"] = [{**asdict(domain), "networks": list(domain.networks)} for domain in domains]
    return {
        "name": cluster.name,
        "base_domain": cluster.base_domain,
        "distribution": cluster.distribution,
        "version": cluster.version and "{}.{}".format(*cluster.version),
        "cni": cluster.cni,
        "tunnels": list(cluster.tunnels),
        "features": sorted(cluster.features),
        "install_method": cluster.install_method,
        "phase": cluster.phase,
        "platform": {"type": cluster.platform.provider, **platform},
        **_if_set(infra_id=cluster.infra_id),
        "providers": {name: section.provider for name, section in cluster.sections.items()},
        "networks": {
            "machine": texts(networks.machine_ranges),
            "pod": [{"cidr": str(pod.cidr), "host_prefix": pod.host_prefix} for pod in networks.pod],
            "service": texts(networks.service),
            "service_pools": texts(networks.service_pools),
            "gateway": texts(networks.gateways),
            "nameservers": texts(networks.nameservers),
            "search": list(networks.search),
            "ntp": list(networks.ntp),
            "mtu": networks.mtu,
            "pod_mtu": cluster.cni_options.get("mtu", cluster.pod_mtu),
        },
        "endpoints": {
            "api": texts(endpoints.api),
            "api_int": texts(endpoints.api_int),
            "ingress": texts(endpoints.ingress),
            "managed_by": endpoints.managed_by,
            "ingress_managed_by": endpoints.ingress_managed_by,
            "api_port": endpoints.api_port,
            **_if_set(
                api_public=text_or_none(endpoints.api_public), ingress_public=text_or_none(endpoints.ingress_public)
            ),
        },
        "nodes": [_node(node) for node in cluster.nodes],
        "defaulted": sorted(cluster.defaulted),
    }


def _node(node: Node) -> dict[str, Any]:
    # `etcd` is shown only where the role does not imply it.
    unusual = {"etcd": node.etcd} if node.etcd != (node.role in ETCD_ROLES) else {}
    return {"name": node.name, "role": node.role, "ip": texts(node.ips) or None, "mac": node.mac, **unusual}


def _if_set(**values: object) -> dict[str, object]:
    """Return those of the fields that have a value. The others are left out of the document."""
    return {key: value for key, value in values.items() if value is not None}

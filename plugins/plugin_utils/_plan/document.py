"""The plan as plan.json. These field names are public: add to them, and never change one."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from .._description.model import ETCD_ROLES, Cluster, Node
from .model import Flow, Plan

SCHEMA = 1


def plan_document(plan: Plan) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "cluster": _cluster(plan.cluster),
        "flows": [_flow(flow) for flow in plan.flows],
        "parties": {name: list(found) for name, found in plan.parties.items()},
        "records": [
            {"name": record.name, "type": record.type, "value": record.value, **_given(view=record.view)}
            for record in plan.records
        ],
        "reservations": [
            {"name": entry.node.name, "mac": entry.node.mac, "ip": _text(entry.ip)} for entry in plan.reservations
        ],
        "listeners": [
            {
                "port": listener.port,
                "members": [node.name for node in listener.members],
                "addresses": _texts(listener.addresses),
                "health_path": listener.health_path,
                "sticky": listener.sticky,
                "inside_only": listener.inside_only,
                "sources": _texts(listener.sources),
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
        **_given(optional=flow.is_optional or None, in_use=[_flow(part) for part in flow.in_use] or None),
    }


def _cluster(cluster: Cluster) -> dict[str, Any]:
    networks, ends = cluster.networks, cluster.endpoints
    platform = {key: value for key, value in cluster.platform.options.items() if key != "ca_path"}
    if domains := cluster.platform.failure_domains:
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
        **_given(infra_id=cluster.infra_id),
        "providers": {name: section.provider for name, section in cluster.sections.items()},
        "networks": {
            "machine": _texts(networks.machine_ranges),
            "pod": [{"cidr": str(pod.cidr), "host_prefix": pod.host_prefix} for pod in networks.pod],
            "service": _texts(networks.service),
            "service_pools": _texts(networks.service_pools),
            "gateway": _texts(networks.gateways),
            "nameservers": _texts(networks.nameservers),
            "search": list(networks.search),
            "ntp": list(networks.ntp),
            "mtu": networks.mtu,
            "pod_mtu": cluster.cni_options.get("mtu", cluster.pod_mtu),
        },
        "endpoints": {
            "api": _texts(ends.api),
            "api_int": _texts(ends.api_int),
            "ingress": _texts(ends.ingress),
            "managed_by": ends.managed_by,
            "ingress_managed_by": ends.ingress_managed_by,
            "api_port": ends.api_port,
            **_given(api_public=_text(ends.api_public), ingress_public=_text(ends.ingress_public)),
        },
        "nodes": [_node(node) for node in cluster.nodes],
        "defaulted": sorted(cluster.defaulted),
    }


def _node(node: Node) -> dict[str, Any]:
    unusual = {"etcd": node.etcd} if node.etcd != (node.role in ETCD_ROLES) else {}
    return {"name": node.name, "role": node.role, "ip": _texts(node.ips) or None, "mac": node.mac, **unusual}


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _texts(values: Iterable[object]) -> list[str]:
    return [str(value) for value in values]


def _given(**values: object) -> dict[str, object]:
    return {key: value for key, value in values.items() if value is not None}

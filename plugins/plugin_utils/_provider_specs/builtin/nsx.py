"""Describes NSX: its distributed firewall, and static bindings on a segment."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import unquote

from ....module_utils._core.checks import provider_settings
from ....module_utils._core.findings import Finding
from ....module_utils._core.options import RuleArgument
from ..._jobs.job import Arguments, Job
from ..._model.cluster import Cluster
from ..._model.plan import Plan
from .. import arguments
from ..arguments import section_keys, texts
from ..spec import API_KEYS, ModuleSpec, ProviderSpec

if TYPE_CHECKING:  # a run that does not use this provider need not load its options
    from ....module_utils._providers.nsx.options import NsxDhcpArguments, NsxFirewallArguments, NsxRulesInfoArguments


def firewall(plan: Plan, job: Job) -> NsxFirewallArguments:
    """Return the arguments of `nsx_firewall`."""
    cluster = plan.cluster
    return {
        "rules": _inbound(plan),
        "outbound": list(_outbound(plan)),
        "members": _group_members(cluster),
        "vm_ids": [node.vm_id for node in cluster.members if node.vm_id],
        "admin_is_known": cluster.networks.admin is not None,
    }


def _group_members(cluster: Cluster) -> dict[str, list[str]]:
    """Return each role's IP addresses, with the VIPs and pools that it may hold. NSX does not discover those."""
    members, endpoints = arguments.addresses_by_role(cluster), cluster.endpoints
    if endpoints.managed_by == "cluster":
        members["control_plane"] += texts(dict.fromkeys(endpoints.api + endpoints.api_int))
    if endpoints.ingress_managed_by == "cluster":
        for role in cluster.router_roles:
            members[role] += texts(endpoints.ingress)
    members[cluster.router_roles[-1]] += texts(cluster.networks.service_pool_ranges)
    return members


def _inbound(plan: Plan) -> list[RuleArgument]:
    """Return the rules into the nodes. A role's group lacks its pods, so a rule for those names their ranges too."""
    rules, pods = arguments.rules(plan), texts(plan.cluster.networks.pod_ranges)
    to_pods = {(flow.protocol, flow.reason) for flow in plan.flows if set(pods) & set(flow.destinations)}
    for rule in rules:
        if (rule["protocol"], rule["reason"]) in to_pods:
            rule["destinations"] += pods
    return rules


def _outbound(plan: Plan) -> Iterator[RuleArgument]:
    """Yield the rules from the nodes to anything else. A named party that has no IP address keeps its name."""
    cluster, endpoints = plan.cluster, plan.cluster.endpoints
    listening = [*endpoints.held_by("load_balancer"), endpoints.api_public, endpoints.ingress_public]
    parties = {**plan.parties, "load_balancer": texts(ip for ip in listening if ip not in (None, "auto"))}
    senders = {*cluster.roles, *texts((*cluster.networks.pod_ranges, *cluster.networks.machine_ranges))}
    for flow in plan.flows:
        sources = [end for end in flow.sources if end in senders]
        outside: list[str] = []
        for end in flow.destinations:
            if end not in cluster.roles:
                outside += parties.get(end) or [end]
        if sources and outside:
            yield arguments.rule_for(flow, sources, outside)
    if endpoints.api_public not in (None, "auto"):  # a node whose resolver gives that address connects to it
        yield {
            "protocol": "tcp",
            "ports": [endpoints.api_port],
            "sources": list(cluster.roles),
            "destinations": [str(endpoints.api_public)],
            "reason": "the API's public address",
        }


def bindings(plan: Plan, job: Job) -> NsxDhcpArguments:
    """Return the arguments of `nsx_reservations`."""
    dhcp = arguments.dhcp(plan, job)
    return {"reservations": dhcp["reservations"], "nameservers": dhcp["nameservers"]}


def nodes(plan: Plan, job: Job) -> NsxRulesInfoArguments:
    """Return the arguments of `nsx_rules_info`."""
    members = plan.cluster.members
    return {
        "nodes": [
            {"name": node.name, "vm_id": node.vm_id, "addresses": texts(node.ips)} for node in members if node.vm_id
        ]
    }


def _segment_names(cluster: Cluster) -> list[str]:
    """Return the nodes' segments, the main one first. A port group that NSX backs has its segment's name."""
    port_groups = [cluster.platform.options.get("network"), *(network.network for network in cluster.networks.machine)]
    for domain in cluster.platform.failure_domains:
        port_groups += domain.networks
    names = [cluster.sections["dhcp"].options.get("segment")]
    for port_group in filter(None, port_groups):
        is_path = port_group.startswith("/")
        name = port_group.rpartition("/")[2] if is_path else port_group
        names.append(unquote(name))  # vCenter spells a slash as %2f, and NSX does not
    return list(dict.fromkeys(filter(None, names)))


def _segment_connection(cluster: Cluster, job: Job) -> Arguments:
    main, *others = _segment_names(cluster)
    return {**section_keys(*API_KEYS)(cluster, job), "segment": main, "other_segments": others}


def _needs_a_segment(cluster: Cluster) -> Iterator[Finding]:
    if not _segment_names(cluster):
        yield replace(provider_settings.NSX_NEEDS_SEGMENT.about("dhcp"), key="dhcp.segment")


def _needs_vms(cluster: Cluster) -> Iterator[Finding]:
    if not cluster.has_vms:
        yield replace(provider_settings.NSX_NEEDS_VMS.about("security_groups"), key="platform.type")


PROVIDERS = (
    ProviderSpec(
        "security_groups",
        "nsx",
        ModuleSpec("nsx_firewall", firewall, section_keys(*API_KEYS), credentials="nsx"),
        summary="A group for each role, and a policy in the distributed firewall. It finds the VMs with the"
        " credentials for vSphere",
        takes=API_KEYS,
        needs=("url",),
        rules_reader=ModuleSpec("nsx_rules_info", nodes, section_keys(*API_KEYS), credentials="nsx"),
        checks=_needs_vms,
        needs_vms=True,
        filters_by_address=True,
    ),
    ProviderSpec(
        "dhcp",
        "nsx",
        ModuleSpec("nsx_reservations", bindings, _segment_connection, credentials="nsx"),
        summary="Static bindings on a segment that has NSX's DHCP, which `dhcp.segment` or `platform.network` names",
        takes=(*API_KEYS, "segment"),
        needs=("url",),
        platform_takes=("network",),
        network_takes=("network",),
        checks=_needs_a_segment,
        filters_its_segment=True,
    ),
)

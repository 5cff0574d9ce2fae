"""NSX: its distributed firewall, and static bindings on a segment."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ....module_utils._core.arguments import RuleArgument
from ....module_utils._core.findings import Finding, fault
from ..._jobs.job import Arguments, Job
from .. import arguments
from ..arguments import section_keys, texts
from ..spec import API, Module, ProviderSpec

if TYPE_CHECKING:
    from ....module_utils._providers.nsx.dhcp import NsxDhcpArguments
    from ....module_utils._providers.nsx.firewall import NsxFirewallArguments
    from ....module_utils._providers.nsx.rules_info import NsxRulesInfoArguments
    from ..._description.model import Cluster
    from ..._plan.model import Plan


def firewall(plan: Plan, job: Job) -> NsxFirewallArguments:
    cluster, members = plan.cluster, arguments.addresses_by_role(plan.cluster)
    ends = cluster.endpoints
    # NSX does not discover these.
    if ends.managed_by == "cluster":
        members["control_plane"] += texts(dict.fromkeys(ends.api + ends.api_int))
    for role in cluster.router_roles if ends.ingress_managed_by == "cluster" else ():
        members[role] += texts(ends.ingress)
    members[cluster.router_roles[-1]] += texts(cluster.networks.service_pool_ranges)
    return {
        "rules": _inbound(plan),
        "outbound": list(_outbound(plan)),
        "members": members,
        "vm_ids": [node.vm_id for node in cluster.members if node.vm_id],
        "admin_is_known": cluster.networks.admin is not None,
    }


def _inbound(plan: Plan) -> list[RuleArgument]:
    """A role's group lacks its pods' addresses, so a rule for those names their ranges too."""
    rules, pods = arguments.rules(plan), texts(plan.cluster.networks.pod_ranges)
    to_pods = {(flow.protocol, flow.reason) for flow in plan.flows if set(pods) & set(flow.destinations)}
    for rule in rules:
        if (rule["protocol"], rule["reason"]) in to_pods:
            rule["destinations"] += pods
    return rules


def _outbound(plan: Plan) -> Iterator[RuleArgument]:
    """What leaves a node for anything but a node. A party that has no address keeps its name."""
    cluster, ends = plan.cluster, plan.cluster.endpoints
    fronts = [*ends.held_by("load_balancer"), ends.api_public, ends.ingress_public]
    parties = {**plan.parties, "load_balancer": texts(ip for ip in fronts if ip not in (None, "auto"))}
    senders = {*cluster.roles, *texts((*cluster.networks.pod_ranges, *cluster.networks.machine_ranges))}
    for flow in plan.flows:
        sources = [end for end in flow.sources if end in senders]
        outside = [
            end for name in flow.destinations if name not in cluster.roles for end in parties.get(name) or [name]
        ]
        if sources and outside:
            ports = list(flow.ports) if flow.ports else None
            yield RuleArgument(
                protocol=flow.protocol, ports=ports, sources=sources, destinations=outside, reason=flow.reason
            )
    if ends.api_public not in (None, "auto"):  # nodes whose resolver gives that address call it from inside
        yield RuleArgument(
            protocol="tcp",
            ports=[ends.api_port],
            sources=list(cluster.roles),
            destinations=[str(ends.api_public)],
            reason="the API's public address",
        )


def bindings(plan: Plan, job: Job) -> NsxDhcpArguments:
    usual = arguments.dhcp(plan, job)
    return {"reservations": usual["reservations"], "nameservers": usual["nameservers"]}


def nodes(plan: Plan, job: Job) -> NsxRulesInfoArguments:
    members = plan.cluster.members
    return {
        "nodes": [
            {"name": node.name, "vm_id": node.vm_id, "addresses": texts(node.ips)} for node in members if node.vm_id
        ]
    }


def _segment_names(cluster: Cluster) -> list[str]:
    """A port group that NSX backs has its segment's name."""
    groups = [cluster.platform.options.get("network"), *(entry.network for entry in cluster.networks.machine)]
    groups += [name for domain in cluster.platform.failure_domains for name in domain.networks]
    stated = cluster.sections["dhcp"].options.get("segment")
    names = [stated, *(group.rpartition("/")[2] if group.startswith("/") else group for group in groups if group)]
    return list(dict.fromkeys(filter(None, names)))


def _segments(cluster: Cluster, job: Job) -> Arguments:
    main, *others = _segment_names(cluster)
    return {**section_keys(*API)(cluster, job), "segment": main, "other_segments": others}


def _needs_a_segment(cluster: Cluster) -> Iterator[Finding]:
    if not _segment_names(cluster):
        message, fix = "the provider `nsx` needs the nodes' segment", "set `dhcp.segment` or `platform.network`"
        yield fault("dhcp.provider", "dhcp", message, fix, key="dhcp.segment")


def _needs_vms(cluster: Cluster) -> Iterator[Finding]:
    if not cluster.has_vms:
        message = "the provider `nsx` needs vSphere VMs that you make yourself, to apply its policy to"
        fix = "set `platform.type: vsphere` and `install_method`"
        yield fault("security_groups.provider", "security_groups", message, fix, key="platform.type")


PROVIDERS = (
    ProviderSpec(
        "security_groups",
        "nsx",
        Module("nsx_firewall", firewall, section_keys(*API), credentials="nsx"),
        takes=API,
        needs=("url",),
        rules_reader=Module("nsx_rules_info", nodes, section_keys(*API), credentials="nsx"),
        checks=_needs_vms,
        needs_vms=True,
        filters_by_address=True,
    ),
    ProviderSpec(
        "dhcp",
        "nsx",
        Module("nsx_reservations", bindings, _segments, credentials="nsx"),
        takes=(*API, "segment"),
        needs=("url",),
        platform_takes=("network",),
        network_takes=("network",),
        checks=_needs_a_segment,
        filters_its_segment=True,
    ),
)

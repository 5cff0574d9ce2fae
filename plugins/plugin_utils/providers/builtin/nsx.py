"""NSX: its distributed firewall, and static bindings on a segment."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ....module_utils.findings import Finding, fault
from ...jobs import Arguments, Job
from .. import arguments
from ..arguments import section_keys, texts
from ..descriptor import API, Descriptor, Module

if TYPE_CHECKING:
    from ....module_utils.vmware.nsx_dhcp import NsxDhcpArguments
    from ....module_utils.vmware.nsx_firewall import NsxFirewallArguments
    from ....module_utils.vmware.nsx_rules_info import NsxRulesInfoArguments
    from ...description.model import Cluster
    from ...planning.model import Plan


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
        "rules": arguments.rules(plan),
        "members": members,
        "vm_ids": [node.vm_id for node in cluster.members if node.vm_id],
        "admin_is_known": cluster.networks.admin is not None,
    }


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


def _segment(cluster: Cluster, job: Job) -> Arguments:
    segment = cluster.sections["dhcp"].options.get("segment", cluster.platform.options.get("network"))
    return {**section_keys(*API)(cluster, job), "segment": segment}


def _needs_vms(cluster: Cluster) -> Iterator[Finding]:
    if not cluster.has_vms:
        message = "the provider `nsx` needs vSphere VMs that you make yourself, to apply its policy to"
        fix = "set `platform.type: vsphere` and `install_method`"
        yield fault("security_groups.provider", "security_groups", message, fix, key="platform.type")


PROVIDERS = (
    Descriptor(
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
    Descriptor(
        "dhcp",
        "nsx",
        Module("nsx_reservations", bindings, _segment, credentials="nsx"),
        takes=(*API, "segment"),
        needs=("url",),
        platform_takes=("network",),
        filters_its_segment=True,
    ),
)

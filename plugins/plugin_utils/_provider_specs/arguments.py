"""The plan, in the forms that several modules take."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from ...module_utils._core.addresses import as_address
from ...module_utils._core.arguments import (
    DhcpArguments,
    DhcpServerArguments,
    RecordArgument,
    RecordsArguments,
    ResolverArguments,
    RuleArgument,
    SubnetArgument,
    VmArgument,
)
from ...module_utils._core.kernel_arguments import USUAL_BONDING, Link, StaticNetwork
from ...module_utils._dns.options import ZoneRecordsArguments
from .._jobs.job import Arguments, Job
from .spec import API

if TYPE_CHECKING:
    from .._description.model import Cluster, Node
    from .._plan.model import Plan

DHCP_SERVER_KEYS = ("host", "interface", "pool", "next_server", "boot_file")
RECORD_KEYS = ("view", "reverse")
RESOLVER_KEYS = ("host", "forwarders", "ttl", *RECORD_KEYS)


def texts(values: Iterable[object]) -> list[str]:
    return [str(value) for value in values]


def text_or_none(value: object) -> str | None:
    return None if value is None else str(value)


def section_keys(*keys: str) -> Callable[[Cluster, Job], Arguments]:
    """A connection that is made of these keys of the job's own section."""
    return lambda cluster, job: {key: cluster.sections[job.section].options.get(key) for key in keys}


def router_resolver(cluster: Cluster, job: Job) -> Arguments:
    """The connection to a router whose resolver is also asked whether it still answers."""
    return {**section_keys(*API)(cluster, job), "addresses": texts(cluster.networks.nameservers)}


def platform_keys(*keys: str) -> Callable[[Cluster, Job], Arguments]:
    return lambda cluster, job: {key: cluster.platform.options.get(key) for key in keys}


def machine_ranges(cluster: Cluster) -> list[str]:
    return texts(cluster.networks.machine_ranges)


def subnets(cluster: Cluster) -> list[SubnetArgument]:
    return [
        SubnetArgument(cidr=str(entry.cidr), gateway=text_or_none(entry.gateway)) for entry in cluster.networks.machine
    ]


def ntp_addresses(cluster: Cluster) -> list[str]:
    return [server for server in cluster.networks.ntp if as_address(server)]


def kept_free(cluster: Cluster) -> list[str]:
    """What a range that the platform hands out must stay clear of, beside the nodes."""
    pooled = (ip for pool in cluster.networks.service_pools for ip in pool.addresses or pool)
    return texts((*cluster.endpoints.addresses, *pooled))


def addresses_by_role(cluster: Cluster) -> dict[str, list[str]]:
    return {
        role: [str(ip) for node in cluster.members if role in node.roles for ip in node.ips] for role in cluster.roles
    }


def rules(plan: Plan) -> list[RuleArgument]:
    """Flows into the nodes, with named parties as ranges. A filter before the node also sees what goes to its pods."""
    cluster, found = plan.cluster, []
    section = cluster.sections["security_groups"]
    sees_pod_traffic = section.is_ours and not section.descriptor.runs_on_nodes
    pods = set(texts(cluster.networks.pod_ranges)) if sees_pod_traffic and cluster.cni != "kuryr" else set()
    for flow in plan.flows:
        goes_to_pods = not pods.isdisjoint(flow.destinations)
        destinations = [
            role for role in cluster.roles if role in (cluster.node_roles if goes_to_pods else flow.destinations)
        ]
        ends = [end for source in flow.sources for end in plan.parties.get(source, (source,))]
        sources = [end for end in ends if end in cluster.roles or "/" in end or as_address(end)]
        if sources and destinations:
            ports = list(flow.ports) if flow.ports else None
            found.append(
                RuleArgument(
                    protocol=flow.protocol, ports=ports, sources=sources, destinations=destinations, reason=flow.reason
                )
            )
    return found


def visited_node(plan: Plan, job: Job) -> Node:
    return next(node for node in plan.cluster.members if node.host == job.host)


def dhcp(plan: Plan, job: Job) -> DhcpArguments:
    cluster, networks = plan.cluster, plan.cluster.networks
    options = cluster.sections["dhcp"].options
    nodes = {reservation.node.name: reservation.node for reservation in plan.reservations}
    return DhcpArguments(
        interface=text_or_none(options.get("interface")),
        next_server=text_or_none(options.get("next_server")),
        boot_file=cluster.boot_file,
        subnets=subnets(cluster),
        reservations=[{"name": node.name, "mac": node.mac, "addresses": texts(node.ips)} for node in nodes.values()],
        nameservers=texts(networks.nameservers),
        search=list(networks.search),
        ntp=ntp_addresses(cluster),
        mtu=networks.mtu,
        pool=texts(options.get("pool", ())),
    )


def dhcp_server(plan: Plan, job: Job) -> DhcpServerArguments:
    return {**dhcp(plan, job), "boot_files": dict(plan.cluster.boot_files) or None}


def records(plan: Plan, job: Job) -> RecordsArguments:
    is_reverse_ours = not plan.cluster.requests_pointers
    wanted = [record for record in all_records(plan) if record["type"] != "PTR" or is_reverse_ours]
    return RecordsArguments(records=wanted, ttl=plan.cluster.ttl)


def all_records(plan: Plan) -> list[RecordArgument]:
    section = plan.cluster.sections["dns"]
    planned = [
        RecordArgument(name=record.name, type=record.type, value=record.value, optional=record.optional)
        for record in plan.records
        if record.view in (None, section.options.get("view", section.descriptor.usual_view))
    ]
    return [*planned, *_pointers_to_come(plan)]


def zone_records(plan: Plan, job: Job) -> ZoneRecordsArguments:
    return {**records(plan, job), "resolvers": texts(plan.cluster.networks.nameservers)}


def _pointers_to_come(plan: Plan) -> Iterator[RecordArgument]:
    """Stand-ins for the PTRs of addresses that are not assigned yet, so that a preview has them and their zone."""
    first_of_family = {cidr.version: cidr for cidr in reversed(plan.cluster.networks.machine_ranges)}
    for node in (entry.node for entry in plan.reservations if entry.ip is None):
        for cidr in first_of_family.values():
            parent = cidr.network_address.reverse_pointer.partition(".")[2]
            label = f"address-of-{node.name.partition('.')[0][:50]}"
            yield RecordArgument(name=f"{label}.{parent}", type="PTR", value=None, optional=False)


def _dns_clients(plan: Plan) -> Iterator[object]:
    """Yield who may query. The modules ignore a /0, so one that `extra_flows` asks for goes as its two halves."""
    for cidr in plan.dns_clients:
        yield from cidr.subnets() if cidr.prefixlen == 0 else [cidr]


def resolver(plan: Plan, job: Job) -> ResolverArguments:
    cluster, networks = plan.cluster, plan.cluster.networks
    return {
        **records(plan, job),
        "networks": machine_ranges(cluster),
        "clients": texts(_dns_clients(plan)),
        "addresses": texts(networks.nameservers),
        "forwarders": texts(cluster.sections["dns"].options.get("forwarders", ())),
    }


def bonding(cluster: Cluster) -> dict[str, object]:
    options = cluster.sections["dhcp"].options
    stated = {key.removeprefix("bonding."): value for key, value in options.items() if key.startswith("bonding.")}
    return {**USUAL_BONDING, **stated}


def static_network(cluster: Cluster) -> StaticNetwork:
    nameservers, mtu = texts(cluster.networks.nameservers), cluster.networks.mtu
    return StaticNetwork(subnets=subnets(cluster), nameservers=nameservers, mtu=mtu, bonding=bonding(cluster))


def link(node: Node, cluster: Cluster) -> Link:
    return Link(
        bond_macs=list(node.bond_macs),
        node_vlan=next((entry.node_vlan for entry in cluster.networks.of(node) if entry.node_vlan), None),
        vlan_parent=node.vlan_parent or cluster.sections["dhcp"].options.get("vlan_parent"),
    )


def own_network(node: Node, cluster: Cluster) -> str | None:
    """On the platform, where the node's machine network names one."""
    return next((entry.network for entry in cluster.networks.of(node) if entry.network), None)


def vms(nodes: Iterable[Node]) -> list[VmArgument]:
    return [
        VmArgument(name=node.name, role=node.role, vm=node.vm, nic=node.nic, mac=node.mac, addresses=texts(node.ips))
        for node in nodes
    ]


def served_nodes(cluster: Cluster) -> list[Node]:
    """A services host is usually listed for its records alone, and need not be a VM here."""
    return [node for node in cluster.nodes if node.role != "other" or node.mac or node.vm != node.name]


def served_vms(cluster: Cluster) -> list[VmArgument]:
    return vms(served_nodes(cluster))


def vm_connection(cluster: Cluster, job: Job) -> Arguments:
    """For a platform's `nics` module. Where nothing needs the VMs, missing credentials are no fault."""
    dhcp_is_ours = cluster.sections["dhcp"].is_ours
    lacks_macs = dhcp_is_ours and not all(node.mac or node.static for node in cluster.members)
    is_needed = lacks_macs or any(section.descriptor.needs_vms for section in cluster.sections.values())
    return {**platform_keys("address", "port", "validate_certs", "ca_path")(cluster, job), "optional": not is_needed}

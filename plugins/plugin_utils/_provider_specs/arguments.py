"""Turns the plan into the arguments that several modules share. A spec in builtin/ adds those of its own module."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import cast

from ...module_utils._core.addresses import as_address
from ...module_utils._core.kernel_arguments import USUAL_BONDING, Link, StaticNetwork
from ...module_utils._core.options import RuleArgument, SubnetArgument, VmArgument
from ...module_utils._dhcp.options import BootFilesArgument, DhcpArguments, DhcpServerArguments
from ...module_utils._dns.options import (
    RecordArgument,
    RecordsArguments,
    RecordType,
    ResolverArguments,
    ZoneRecordsArguments,
)
from .._jobs.job import Arguments, Job
from .._model.cluster import Cluster
from .._model.node import Node
from .._model.plan import Flow, Plan
from .spec import API_KEYS, TLS_KEYS

# The keys of the description that the functions below act on, for a spec's `takes`.
DHCP_SERVER_KEYS = ("host", "interface", "pool", "next_server", "boot_file")
RECORD_KEYS = ("view", "reverse")
RESOLVER_KEYS = ("host", "forwarders", "ttl", *RECORD_KEYS)


def texts(values: Iterable[object]) -> list[str]:
    return [str(value) for value in values]


def text_or_none(value: object) -> str | None:
    return None if value is None else str(value)


# Connections


def section_keys(*keys: str) -> Callable[[Cluster, Job], Arguments]:
    """Return a module's `connection` that passes on these keys of the job's own section."""
    return lambda cluster, job: {key: cluster.sections[job.section].options.get(key) for key in keys}


def platform_keys(*keys: str) -> Callable[[Cluster, Job], Arguments]:
    """Return a module's `connection` that passes on these keys of `platform`."""
    return lambda cluster, job: {key: cluster.platform.options.get(key) for key in keys}


def router_resolver(cluster: Cluster, job: Job) -> Arguments:
    """Return the connection to a router's API, with the IP addresses at which to check that its resolver works."""
    return {**section_keys(*API_KEYS)(cluster, job), "addresses": texts(cluster.networks.nameservers)}


def vm_connection(cluster: Cluster, job: Job) -> Arguments:
    """Return the connection of a platform's `nics` module. If nothing needs the VMs, the credentials are optional."""
    lacks_macs = cluster.sections["dhcp"].is_ours and not all(node.mac or node.static for node in cluster.members)
    is_needed = lacks_macs or any(section.capabilities.needs_vms for section in cluster.sections.values())
    return {**platform_keys("address", "port", *TLS_KEYS)(cluster, job), "optional": not is_needed}


# Networks


def machine_ranges(cluster: Cluster) -> list[str]:
    return texts(cluster.networks.machine_ranges)


def subnets(cluster: Cluster) -> list[SubnetArgument]:
    return [
        SubnetArgument(cidr=str(network.cidr), gateway=text_or_none(network.gateway))
        for network in cluster.networks.machine
    ]


def ntp_addresses(cluster: Cluster) -> list[str]:
    """Return the time servers that are given by IP address. DHCP cannot carry the others."""
    return [server for server in cluster.networks.ntp if as_address(server)]


def kept_free(cluster: Cluster) -> list[str]:
    """Return the IP addresses, beside the nodes', that a range which the platform hands out must not contain."""
    addresses = list(cluster.endpoints.addresses)
    for pool in cluster.networks.service_pools:
        addresses += pool.addresses or (pool.first, pool.last)  # a large pool is known by its two ends
    return texts(addresses)


# Firewalls


def addresses_by_role(cluster: Cluster) -> dict[str, list[str]]:
    addresses: dict[str, list[str]] = {role: [] for role in cluster.roles}
    for node in cluster.members:
        for role in node.roles:
            addresses[role] += texts(node.ips)
    return addresses


def rule_for(flow: Flow, sources: list[str], destinations: list[str]) -> RuleArgument:
    """Return a firewall rule with a flow's protocol, ports and reason."""
    ports = list(flow.ports) if flow.ports else None
    return RuleArgument(
        protocol=flow.protocol, ports=ports, sources=sources, destinations=destinations, reason=flow.reason
    )


def rules(plan: Plan) -> list[RuleArgument]:
    """Return a rule for each flow into the nodes. A named party becomes its ranges, and a host name is left out."""
    cluster = plan.cluster
    section = cluster.sections["security_groups"]
    # A firewall in front of the node also sees what goes to its pods, except with Kuryr, whose pods have own ports.
    sees_pod_traffic = section.is_ours and not section.capabilities.runs_on_nodes and cluster.cni != "kuryr"
    pod_ranges = set(texts(cluster.networks.pod_ranges))
    inbound = []
    for flow in plan.flows:
        goes_to_pods = sees_pod_traffic and not pod_ranges.isdisjoint(flow.destinations)
        receivers = cluster.node_roles if goes_to_pods else flow.destinations
        destinations = [role for role in cluster.roles if role in receivers]
        sources = [
            end for end in plan.expand_parties(flow.sources) if end in cluster.roles or "/" in end or as_address(end)
        ]
        if sources and destinations:
            inbound.append(rule_for(flow, sources, destinations))
    return inbound


def node_of(plan: Plan, job: Job) -> Node:
    """Return the node that a job runs on."""
    return next(node for node in plan.cluster.members if node.host == job.host)


# DHCP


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
    """Return the DHCP arguments for a server that can offer each kind of firmware its own boot file."""
    boot_files = cast(BootFilesArgument, plan.cluster.boot_files)  # the module's validation fills in the other keys
    return {**dhcp(plan, job), "boot_files": boot_files or None}


# DNS


def records(plan: Plan, job: Job) -> RecordsArguments:
    """Return the records that we write, which leaves out the PTRs if those are requested from another team."""
    wanted = all_records(plan)
    if plan.cluster.requests_ptr_records:
        wanted = [record for record in wanted if record["type"] != "PTR"]
    return RecordsArguments(records=wanted, ttl=plan.cluster.ttl)


def all_records(plan: Plan) -> list[RecordArgument]:
    """Return the records of the view that the DNS provider serves."""
    section = plan.cluster.sections["dns"]
    view = section.options.get("view", section.capabilities.usual_view)
    planned = [
        RecordArgument(
            name=record.name, type=cast(RecordType, record.type), value=record.value, optional=record.optional
        )
        for record in plan.records
        if record.view in (None, view)
    ]
    return [*planned, *_placeholder_ptr_records(plan)]


def _placeholder_ptr_records(plan: Plan) -> Iterator[RecordArgument]:
    """Yield a PTR for each IP address that is not assigned yet, so that a preview shows it and its zone."""
    first_of_family = {cidr.version: cidr for cidr in reversed(plan.cluster.networks.machine_ranges)}
    unassigned = [reservation.node for reservation in plan.reservations if reservation.ip is None]
    for node in unassigned:
        for cidr in first_of_family.values():
            parent = cidr.network_address.reverse_pointer.partition(".")[2]
            label = f"address-of-{node.name.partition('.')[0][:50]}"
            yield RecordArgument(name=f"{label}.{parent}", type="PTR", value=None, optional=False)


def zone_records(plan: Plan, job: Job) -> ZoneRecordsArguments:
    """Return the arguments for an authoritative server."""
    return {**records(plan, job), "resolvers": texts(plan.cluster.networks.nameservers)}


def resolver(plan: Plan, job: Job) -> ResolverArguments:
    """Return the arguments for a DNS server on a host, which is also the nodes' resolver."""
    cluster = plan.cluster
    return {
        **records(plan, job),
        "networks": machine_ranges(cluster),
        "clients": texts(_dns_clients(plan)),
        "addresses": texts(cluster.networks.nameservers),
        "forwarders": texts(cluster.sections["dns"].options.get("forwarders", ())),
    }


def _dns_clients(plan: Plan) -> Iterator[object]:
    """Yield who may query. The modules ignore a /0, so one that `extra_flows` asks for goes as its two halves."""
    for cidr in plan.dns_clients:
        if cidr.prefixlen == 0:
            yield from cidr.subnets()
        else:
            yield cidr


# Fixed addresses


def bonding(cluster: Cluster) -> dict[str, object]:
    """Return the kernel's options for the nodes' bonds, with the defaults filled in."""
    options = cluster.sections["dhcp"].options
    stated = {key.removeprefix("bonding."): value for key, value in options.items() if key.startswith("bonding.")}
    return {**USUAL_BONDING, **stated}


def static_network(cluster: Cluster) -> StaticNetwork:
    """Return the settings that all nodes with fixed addresses share."""
    return StaticNetwork(
        subnets=subnets(cluster),
        nameservers=texts(cluster.networks.nameservers),
        mtu=cluster.networks.mtu,
        bonding=bonding(cluster),
    )


def link(node: Node, cluster: Cluster) -> Link:
    """Return the bond and the VLAN that lie between a node's NICs and its IP addresses."""
    vlans = [network.node_vlan for network in cluster.networks.of(node) if network.node_vlan]
    return Link(
        bond_macs=list(node.bond_macs),
        node_vlan=vlans[0] if vlans else None,
        vlan_parent=node.vlan_parent or cluster.sections["dhcp"].options.get("vlan_parent"),
    )


# VMs


def platform_network(node: Node, cluster: Cluster) -> str | None:
    """Return the bridge or port group that the node's machine network names, if it names one."""
    return next((network.network for network in cluster.networks.of(node) if network.network), None)


def vm(node: Node) -> VmArgument:
    return VmArgument(name=node.name, role=node.role, vm=node.vm, nic=node.nic, mac=node.mac, addresses=texts(node.ips))


def nodes_with_vms(cluster: Cluster) -> list[Node]:
    """Return the nodes that should be VMs here. A services host is usually listed for its records alone."""
    return [node for node in cluster.nodes if node.role != "other" or node.mac or node.vm != node.name]

"""Turns the plan's flows into the IP ranges that may use the load balancer or the DNS server."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, collapse_addresses, ip_network, summarize_address_range

from .._model.addresses import Network
from .._model.cluster import Cluster
from .._model.plan import Flow
from .._provider_specs.registry import platform_spec


def ranges_of_unlisted_nodes(cluster: Cluster) -> list[Network]:
    """Return the ranges in which nodes can appear that the description does not list."""
    has_machine_api = bool(cluster.infra_id or cluster.awaits_infra_id) and platform_spec(cluster).nodes_call_api
    if cluster.install_method == "ipi" or has_machine_api:
        return list(cluster.networks.machine_ranges)
    pool = cluster.sections["dhcp"].options.get("pool")
    if pool and pool[0].version == pool[-1].version and pool[0] <= pool[-1]:
        return list(summarize_address_range(pool[0], pool[-1]))
    return []


def senders_to(party: str, protocol: str, port: int, flows: Iterable[Flow]) -> tuple[str, ...]:
    """Return the roles, ranges and named parties that the flows allow to reach one port of a named party."""
    senders: list[str] = []
    for flow in flows:
        if party in flow.destinations and flow.includes(protocol, port):
            senders += flow.sources
    return tuple(dict.fromkeys(senders))


def ranges_of(senders: Iterable[str], cluster: Cluster, parties: Mapping[str, tuple[str, ...]]) -> tuple[Network, ...]:
    """Return the fewest ranges that hold exactly these senders. A party that is known only by name adds none."""
    ranges: list[Network] = []
    for sender in senders:
        if sender in cluster.roles:
            ranges += _ranges_of_role(sender, cluster)
            continue
        for address in parties.get(sender, (sender,)):
            with suppress(ValueError):
                ranges.append(ip_network(address))
    ipv4 = collapse_addresses(cidr for cidr in ranges if isinstance(cidr, IPv4Network))
    ipv6 = collapse_addresses(cidr for cidr in ranges if isinstance(cidr, IPv6Network))
    return (*ipv4, *ipv6)


def _ranges_of_role(role: str, cluster: Cluster) -> Iterator[Network]:
    """Yield each node's address. A node whose address is not known can be anywhere on the machine network."""
    if not cluster.members:
        yield from cluster.networks.machine_ranges
    for node in cluster.members:
        if role in node.roles:
            yield from map(ip_network, node.ips)
            known_families = {ip.version for ip in node.ips}
            yield from (cidr for cidr in cluster.networks.machine_ranges if cidr.version not in known_families)

"""Checks the IP addresses that the cluster hands to LoadBalancer Services, and announces even if they are in use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ....module_utils._core.checks import input_addresses
from ....module_utils._core.findings import Finding
from ..._model.addresses import Address, Span
from ..._model.cluster import Cluster
from ..values import as_address
from .addresses import announces_by_bgp


def are_clear(cluster: Cluster) -> Iterator[Finding]:
    """Report a service pool that overlaps anything else in the description."""
    if not cluster.networks.service_pools:
        return
    in_use = _spans_in_use(cluster)
    for pool in cluster.networks.service_pools:
        overlapping = [name for name, span in in_use.items() if pool.overlaps(span)]
        if overlapping:
            yield input_addresses.SERVICE_POOL_OVERLAPS.about(pool, others=overlapping)
        in_use[f"the service pool {pool}"] = pool


def _spans_in_use(cluster: Cluster) -> dict[str, Span]:
    """Return the described IP addresses and ranges, by a name such as `the gateway 10.0.0.1`."""
    networks, endpoints = cluster.networks, cluster.endpoints
    addresses_by_owner: dict[str, Iterable[Address]] = {
        "the gateway": networks.gateways,
        "the DNS server": networks.nameservers,
        "the NTP server": [address for address in map(as_address, networks.ntp) if address],
        "the API's address": (*endpoints.api, *endpoints.api_int),
        "the load balancer's address": endpoints.held_by("load_balancer"),
        **{f"the {name} host": section.addresses for name, section in cluster.sections.items()},
        **{node.name: node.ips for node in cluster.nodes},
    }
    spans = {}
    for owner, addresses in addresses_by_owner.items():
        for address in addresses:
            spans[f"{owner} {address}"] = Span(address, address)
    for kind, ranges in (("pod", networks.pod_ranges), ("service", networks.service)):
        for cidr in ranges:
            spans[f"the {kind} network {cidr}"] = Span(cidr[0], cidr[-1])
    for pool in (cluster.sections["dhcp"].options.get("pool"), cluster.installer.closed_pool):
        if pool:
            spans[f"the DHCP pool {pool[0]}-{pool[-1]}"] = Span(pool[0], pool[-1])
    return spans


def are_reachable(cluster: Cluster) -> Iterator[Finding]:
    """Report a service pool with IP addresses that the nodes cannot announce on the machine network."""
    if not cluster.networks.machine:
        return
    for pool in cluster.networks.service_pools:
        network = cluster.networks.holding(pool.first)
        if network is None or pool.last not in network.cidr:
            if not announces_by_bgp(cluster):
                yield input_addresses.SERVICE_POOL_OUTSIDE.about(pool)
        elif network.cidr.version == 4:
            unusable = [address for address in (network.cidr[0], network.cidr[-1]) if pool.holds(address)]
            if unusable:
                yield input_addresses.SERVICE_POOL_NOT_FOR_HOSTS.about(pool, addresses=unusable)

"""The addresses that the cluster hands to its LoadBalancer Services. It announces them whoever else has them."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, fault, format_list, warning
from ..model import Cluster
from ..values import Span, as_address
from .addresses import speaks_bgp

CHECK = "vip.pool"


def are_clear(cluster: Cluster) -> Iterator[Finding]:
    pools = cluster.networks.service_pools
    taken = list(_taken(cluster)) if pools else []
    for index, pool in enumerate(pools):
        others = [*taken, *((f"the service pool {other}", other) for other in pools[:index])]
        if clashes := [what for what, span in others if pool.overlaps(span)]:
            message = f"it overlaps {format_list(dict.fromkeys(clashes))}, so a Service could take such an address"
            yield fault(CHECK, f"service pool {pool}", message, "move the pool clear of them")


def _taken(cluster: Cluster) -> Iterator[tuple[str, Span]]:
    networks, ends = cluster.networks, cluster.endpoints
    single = {
        "the gateway": networks.gateways,
        "the nameserver": networks.nameservers,
        "the NTP server": filter(None, map(as_address, networks.ntp)),
        "the API's address": (*ends.api, *ends.api_int),
        "the balancer's address": ends.held_by("load_balancer"),
        **{f"the {name} host": section.addresses for name, section in cluster.sections.items()},
        **{node.name: node.ips for node in cluster.nodes},
    }
    yield from ((f"{what} {ip}", Span(ip, ip)) for what, addresses in single.items() for ip in addresses)
    for what, ranges in (("pod", networks.pod_ranges), ("service", networks.service)):
        yield from ((f"the {what} network {cidr}", Span(cidr[0], cidr[-1])) for cidr in ranges)
    for pool in filter(None, (cluster.sections["dhcp"].options.get("pool"), cluster.installer.closed_pool)):
        yield f"the DHCP pool {pool[0]}-{pool[-1]}", Span(pool[0], pool[-1])


def are_reachable(cluster: Cluster) -> Iterator[Finding]:
    networks = cluster.networks
    for pool in networks.service_pools if networks.machine else ():
        subject, home = f"service pool {pool}", networks.holding(pool.first)
        if home is None or pool.last not in home.cidr:
            if not speaks_bgp(cluster):
                message = "it is not within one machine network, so the nodes cannot announce it there by ARP"
                yield warning(CHECK, subject, message, "move it there, or add the feature `metallb-bgp`")
        elif edges := [ip for ip in (home.cidr[0], home.cidr[-1]) if pool.holds(ip) and ip.version == 4]:
            message = f"it holds {format_list(edges)}, the network's own or its broadcast address"
            yield warning(CHECK, subject, message, "leave that out, by writing the pool as `first-last`")

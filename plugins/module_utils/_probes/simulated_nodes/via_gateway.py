"""Sends the simulated nodes' traffic through their gateway.

Frames among simulated nodes and their host stay inside that host. Through the gateway, they cross the switch too.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from ..._core import wire
from ..._core.addresses import family
from ..._core.concurrency import concurrently
from ..machine import ConnectionTest
from ..measurements import Peer, PeerTraffic
from ..source import ProbeSource
from .namespace import LINK
from .node import SimulatedNode

USUAL_MTU = 1500  # a router need not pass jumbo frames


def measure_via_gateway(direct_traffic: Mapping[SimulatedNode, PeerTraffic], host: ProbeSource) -> None:
    """Add to each node's measurements what it loses through the gateway, and did not lose directly."""
    routed = [node for node in direct_traffic if _has_ipv4_gateway(node)]
    ipv4_peers = [Peer(**{**node.peer, "addresses": node.addresses[:1]}) for node in routed]

    def measure(position: int) -> None:
        node = routed[position]
        direct, indirect = direct_traffic[node], node.test_flows(ipv4_peers)
        if not indirect["is_mtu_measured"]:
            return  # the gateway sends nothing back, and that proves nothing
        already_blocked = {(flow["peer"], flow["service"]) for flow in direct["blocked"]}
        blocked = [
            flow["service"]
            for flow in indirect["blocked"]
            if not flow["is_optional"] and (flow["peer"], flow["service"]) not in already_blocked
        ]
        # DHCP's ports are tried only once, because a switch may limit their rate.
        host_services = _services_of_host(node, host, with_dhcp=position == 0)
        blocked += _blocked_between(node, routed[position - 1], host_services)
        direct["blocked_via_gateway"] = list(dict.fromkeys(blocked))
        is_mtu_small = any(size < USUAL_MTU for size in indirect["small_path_mtus"].values())
        direct["is_mtu_small_via_gateway"] = is_mtu_small and not direct["small_path_mtus"]

    concurrently(partial(_change_routes, "add", ipv4_peers), routed)
    concurrently(measure, range(len(routed)))
    concurrently(partial(_change_routes, "delete", ipv4_peers), routed)


def _has_ipv4_gateway(node: SimulatedNode) -> bool:
    gateways = node.settings["gateways"]
    return bool(gateways) and family(gateways[0]) == 4 and family(node.addresses[0]) == 4


def _change_routes(verb: str, peers: Sequence[Peer], node: SimulatedNode) -> None:
    gateway = node.settings["gateways"][0]
    addresses = [peer["addresses"][0] for peer in peers if peer["name"] != node.name]
    node.namespace.ip(*(f"route {verb} {address} via {gateway} dev {LINK}" for address in addresses))


def _services_of_host(node: SimulatedNode, host: ProbeSource, *, with_dhcp: bool) -> list[str]:
    """Return the services that the probe host gives this node. The load balancer's ports are among the flows."""
    services = []
    if any(map(host.is_own, node.settings["resolvers"])):
        services += ["udp/53", "tcp/53"]
    if any(map(host.is_own, node.settings["ntp"])):
        services.append("udp/123")
    if with_dhcp and any(map(host.is_own, node.settings["offered_by"])):
        services += ["udp/67", "udp/68"]
    return services


def _blocked_between(sender: SimulatedNode, receiver: SimulatedNode, services: Sequence[str]) -> list[str]:
    """Open the services on the receiver for a moment, and return those that the sender does not reach."""
    tests = {}
    for service in services:
        if receiver.open_port(service):
            protocol, __, port = service.partition("/")
            tests[service] = ConnectionTest(receiver.addresses[0], protocol, int(port))
    results = sender.namespace.call(lambda: sender.machine.test_connections(list(tests.values())))
    for service in tests:
        receiver.shut_port(service)
    return [service for service, test in tests.items() if results[test].state != wire.OPEN]

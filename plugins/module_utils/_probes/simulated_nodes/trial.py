"""Tries out whether simulated nodes work on an interface, so that what a platform forbids is not blamed on the site."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from ..._core import wire
from ..._core.addresses import as_address, of_family, within
from ..._host import network
from ..arguments import ExpectedNode, RehearsalArguments
from ..machine import ConnectionTest, ProbeMachine
from ..measurements import SkipReason
from ..segment import NetworkSegment
from ..source import ProbeSource
from .namespace import LINK
from .node import mac_of, with_prefix
from .wiring import AttachError, Wiring

MOST_NEIGHBOURS = 4


class TrialFailure(NamedTuple):
    reason: SkipReason
    details: list[str]


class WiringTrial:
    def __init__(self, source: ProbeSource, wiring: Wiring, arguments: RehearsalArguments) -> None:
        self.source = source
        self.wiring = wiring
        self.arguments = arguments
        self.machine = ProbeMachine(arguments["timeouts"])
        self.segments = [segment for segment in source.segments if segment.interface == wiring.interface]

    def run(self, nodes: Sequence[ExpectedNode]) -> TrialFailure | None:
        """Set `wiring.keeps_macs`, or return why nodes cannot be simulated. Their MACs and addresses must be free."""
        wiring = self.wiring
        known_addresses = self._known_addresses(nodes[0])
        if wiring.tc_error and self._host_serves_cluster(known_addresses):
            return TrialFailure("no_tc", [wiring.tc_error])
        may_be_cut_off = wiring.follows_other_filters and self._host_serves_cluster(known_addresses)
        if may_be_cut_off and not self._reaches_host(nodes[0]):
            return TrialFailure("host_filters", [wiring.interface])
        neighbours = self._find_neighbours(known_addresses)
        failure = TrialFailure("port_security", [])
        mac_choices = [True] if wiring.tc_error else [True, False]  # sharing the host's MAC needs `tc`
        for keeps_macs in mac_choices:
            wiring.keeps_macs = keeps_macs
            try:
                if any(self._reaches_neighbours(node, neighbours) for node in nodes[:2]):
                    return None
            except AttachError as error:
                failure = TrialFailure("cannot_attach", [str(error)])
        return failure

    def _known_addresses(self, node: ExpectedNode) -> list[str]:
        arguments = self.arguments
        addresses = [*node["gateways"], *arguments["nameservers"], *filter(as_address, arguments["ntp"])]
        for endpoint in arguments["endpoints"]:
            addresses += endpoint["addresses"]
        for peer in arguments["peers"]:
            addresses += peer["addresses"]
        return addresses

    def _host_serves_cluster(self, known_addresses: Sequence[str]) -> bool:
        """Return True if the nodes must talk to the probe host itself: it is the controller, or their server."""
        is_controller = network.controller_session() is None
        return (
            is_controller or any(map(self.source.is_own, known_addresses)) or bool(network.listening_sockets("udp", 67))
        )

    def _reaches_host(self, node: ExpectedNode) -> bool:
        host_addresses = [segment.address for segment in self.segments]
        with suppress(AttachError), closing(self.wiring.attach(mac_of(node))) as namespace:
            return not host_addresses or bool(namespace.call(lambda: NetworkSegment(LINK).arp(host_addresses)))
        return True  # the next trial meets that error too, and reports it

    def _find_neighbours(self, known_addresses: Sequence[str]) -> dict[str, bool]:
        """Return other machines on the segment that answer the host, each with whether it also answers ping."""
        interfaces = self.source.machine_interfaces
        networks = [str(own.network) for own, name in interfaces.items() if name == self.wiring.interface]
        candidates = [
            address
            for address in dict.fromkeys([*known_addresses, *network.neighbours()])
            if any(within(address, cidr) for cidr in networks) and not self.source.is_own(address)
        ]
        candidates = candidates[: 4 * MOST_NEIGHBOURS]
        if self.segments:
            candidates = list(self.segments[0].arp(of_family(candidates, 4)))
        pings = [ConnectionTest(address, "icmp") for address in candidates[:MOST_NEIGHBOURS]]
        neighbours = {}
        for test, result in self.machine.test_connections(pings).items():
            answers_ping = result.state == wire.OPEN
            if answers_ping or self.segments:  # with a segment, it has answered ARP
                neighbours[test.address] = answers_ping
        return neighbours

    def _reaches_neighbours(self, node: ExpectedNode, neighbours: dict[str, bool]) -> bool:
        is_ipv6 = bool(of_family(neighbours, 6))
        address = next(iter(of_family(node["addresses"], 6 if is_ipv6 else 4)), None)
        if not self.wiring.keeps_macs and (address is None or is_ipv6):
            return False
        with closing(self.wiring.attach(mac_of(node))) as namespace:
            if not neighbours:
                return True  # nothing answers the host either, so the simulated nodes will see no more than is true
            if address:
                self.wiring.deliver(address, namespace)
                options = "nodad" if is_ipv6 else ""
                namespace.ip(f"address add {with_prefix(address, self.arguments['machine'])} dev {LINK} {options}")
            segment = NetworkSegment(LINK, address or "0.0.0.0")
            if not is_ipv6 and not namespace.call(lambda: segment.arp(neighbours) or segment.arp(neighbours)):
                return False
            pings = [ConnectionTest(other, "icmp") for other, answers_ping in neighbours.items() if answers_ping]
            if not address or not pings:
                return True
            results = namespace.call(lambda: self.machine.test_connections(pings))
            return any(result.state == wire.OPEN for result in results.values())

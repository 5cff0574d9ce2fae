"""Finds out whether stand-ins can be plugged in, and how, so that what the platform forbids is never blamed on the
network."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing, suppress

from ..._core import wire
from ..._core.addresses import as_address, of_family, within
from ..._core.findings import Finding, skipped
from ..._host import system
from ..machine import Call, Machine
from ..questions import ExpectedNode, Rehearse
from ..segment import Segment
from ..vantage import WALKERS, Vantage
from .namespace import LINK
from .node import mac_of, with_prefix
from .wiring import CannotPlug, Wiring

CHECK = "node.stand_in"
MOST_WITNESSES = 4


def no_stand_in(why: str, fix: str) -> Finding:
    return skipped(CHECK, WALKERS, f"it got no stand-in: {why}", fix)


def admit(vantage: Vantage, wiring: Wiring, nodes: Sequence[ExpectedNode], asked: Rehearse) -> Finding | None:
    """Sets `wiring.keeps_macs`, or says why there can be no stand-ins. The nodes' MACs and addresses must be free."""
    named = [*nodes[0]["gateways"], *asked["nameservers"], *filter(as_address, asked["ntp"])]
    named += [address for endpoint in asked["endpoints"] for address in endpoint["addresses"]]
    named += [address for peer in asked["peers"] for address in peer["addresses"]]
    if wiring.why_no_filters and _has_a_part(vantage, named):
        why = f"stand-ins could not talk to the probe host itself, since {wiring.why_no_filters}"
        return no_stand_in(why, "install `tc` (iproute-tc), or probe from a host that serves the cluster nothing")
    if wiring.follows_other_filters and _has_a_part(vantage, named) and not _hears_the_host(vantage, wiring, nodes[0]):
        why = f"the probe host's own `tc` filters on {wiring.interface} keep stand-ins from talking to it"
        return no_stand_in(why, "probe from a host that serves the cluster nothing")
    witnesses = _witnesses(vantage, wiring, named)
    why = "the probe host's port drops frames from other MACs and other addresses than its own"
    for keeps_macs in (True,) if wiring.why_no_filters else (True, False):
        wiring.keeps_macs = keeps_macs
        try:
            if any(_gets_through(wiring, node, witnesses, asked) for node in nodes[:2]):
                return None
        except CannotPlug as error:
            why = f"the probe host cannot make one: {error}"
    return no_stand_in(why, asked["admit_stand_ins"])


def _has_a_part(vantage: Vantage, named: Sequence[str]) -> bool:
    is_the_controller = system.controller_session() is None
    return is_the_controller or any(map(vantage.is_own, named)) or bool(system.sockets("udp", 67))


def _hears_the_host(vantage: Vantage, wiring: Wiring, node: ExpectedNode) -> bool:
    own = [segment.address for segment in vantage.segments if segment.interface == wiring.interface]
    with suppress(CannotPlug), closing(wiring.plug(mac_of(node))) as namespace:
        return not own or bool(namespace.call(lambda: Segment(LINK).holders(own)))
    return True  # the next trial meets that error too, and reports it


def _witnesses(vantage: Vantage, wiring: Wiring, named: Sequence[str]) -> dict[str, bool]:
    """Other machines on the segment that answer the host, each with whether it answers ping as well."""
    networks = [str(own.network) for own, name in vantage.inside.items() if name == wiring.interface]
    near = [ip for ip in (*named, *system.neighbours()) if any(within(ip, cidr) for cidr in networks)]
    near = [address for address in dict.fromkeys(near) if not vantage.is_own(address)][: 4 * MOST_WITNESSES]
    segments = [segment for segment in vantage.segments if segment.interface == wiring.interface]
    if segments:
        near = list(segments[0].holders(of_family(near, 4)))
    pings = vantage.machine.call_all([Call(address, "icmp") for address in near[:MOST_WITNESSES]])
    return {
        call.address: echo.state == wire.OPEN for call, echo in pings.items() if segments or echo.state == wire.OPEN
    }


def _gets_through(wiring: Wiring, node: ExpectedNode, witnesses: dict[str, bool], asked: Rehearse) -> bool:
    is_ipv6 = any(":" in witness for witness in witnesses)
    address = next((ip for ip in node["addresses"] if (":" in ip) == is_ipv6), None)
    if not wiring.keeps_macs and (address is None or is_ipv6):
        return False
    with closing(wiring.plug(mac_of(node))) as namespace:
        if not witnesses:
            return True  # nothing answers the host either, so the stand-ins will see no more than is true
        if address:
            wiring.deliver(address, namespace)
            namespace.ip(f"address add {with_prefix(address, asked['machine'])} dev {LINK} {'nodad' * is_ipv6}")
        segment = Segment(LINK, address or "0.0.0.0")
        if not is_ipv6 and not namespace.call(lambda: segment.holders(witnesses) or segment.holders(witnesses)):
            return False
        pings = [Call(witness, "icmp") for witness, answers in witnesses.items() if answers and address]
        echoes = namespace.call(lambda: Machine().call_all(pings))
        return not pings or any(echo.state == wire.OPEN for echo in echoes.values())

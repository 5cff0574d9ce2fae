"""Frames among stand-ins and their host stay inside that host. Sent round by the gateway, they cross the switch too."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from ..._core import wire
from ..._core.concurrency import concurrently
from ..._core.results import Dialled, Peer
from ..machine import Call, Machine
from ..vantage import Vantage
from .namespace import LINK
from .node import StandIn

USUAL_MTU = 1500  # a router need not pass jumbo frames


def round_by_the_gateway(direct: Mapping[StandIn, Dialled], vantage: Vantage) -> dict[StandIn, list[str]]:
    """What each one loses that way, and did not lose directly."""
    routed = [each for each in direct if _has_an_ipv4_gateway(each)]
    among = [Peer(**{**each.peer, "addresses": each.addresses[:1]}) for each in routed]

    def go_round(each: StandIn) -> list[str]:
        dialled = each.dial(among)
        if not dialled["is_measured"]:
            return []  # the gateway sends nothing back, and that says nothing
        already = {(call["peer"], call["service"]) for call in direct[each]["blocked"]}
        needed = (call for call in dialled["blocked"] if not call["is_optional"])
        lost = [call["service"] for call in needed if (call["peer"], call["service"]) not in already]
        if any(size < USUAL_MTU for size in dialled["narrow"].values()) and not direct[each]["narrow"]:
            lost.append("a full-size packet")
        place = routed.index(each)
        lost += _lost_between(each, routed[place - 1], _given_by_the_host(each, vantage, with_dhcp=place == 0))
        return list(dict.fromkeys(lost))

    concurrently(partial(_route, "add", among), routed)
    found = concurrently(go_round, routed)
    concurrently(partial(_route, "delete", among), routed)
    return found


def _has_an_ipv4_gateway(each: StandIn) -> bool:
    return bool(each.settings.gateways) and ":" not in each.settings.gateways[0] + each.addresses[0]


def _route(verb: str, among: Sequence[Peer], each: StandIn) -> None:
    others = (peer["addresses"][0] for peer in among if peer["name"] != each.name)
    each.namespace.ip(*(f"route {verb} {address} via {each.settings.gateways[0]} dev {LINK}" for address in others))


def _given_by_the_host(each: StandIn, vantage: Vantage, *, with_dhcp: bool) -> list[str]:
    """The balancer's ports are among the flows. DHCP's are tried once, since a switch may limit their rate."""
    servers = {
        ("udp/53", "tcp/53"): each.settings.resolvers,
        ("udp/123",): each.settings.ntp,
        ("udp/67", "udp/68"): [offer.server for offer in each.offers if with_dhcp],
    }
    return [service for services, at in servers.items() if any(map(vantage.is_own, at)) for service in services]


def _lost_between(caller: StandIn, called: StandIn, services: Sequence[str]) -> list[str]:
    if not (listener := called.listener):
        return []
    opened = [service for service in services if called.namespace.call(partial(listener.open, service))]
    calls = {service: Call(called.addresses[0], service[:3], int(service[4:]), greets=True) for service in opened}
    echoes = caller.namespace.call(lambda: Machine().call_all(list(calls.values())))
    for service in opened:
        listener.shut(service)
    return [service for service, call in calls.items() if echoes[call].state != wire.OPEN]

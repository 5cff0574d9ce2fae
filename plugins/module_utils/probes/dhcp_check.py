"""Rehearses each node's first boot."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ..addresses import of_family
from ..findings import Finding, fault, listed, skipped
from .questions import Expectations, ExpectedNode
from .segment import Offer
from .vantage import MOVE, Vantage, by_cause, verdict

CHECK = "dhcp.offer"
SHORTEST_LEASE = 3600  # a master can wait this long for its Ignition


def rehearse(vantage: Vantage) -> tuple[list[Finding], list[Offer]]:
    cluster = vantage.cluster
    nodes = [node for node in cluster["nodes"] if node["uses_dhcp"] and of_family(node["addresses"], 4)]
    if not nodes:
        return [], []
    if vantage.segment is None:
        return [skipped(CHECK, "DHCP", f"not rehearsed: {vantage.why_no_segment}", MOVE + ", with root")], []
    passed_over = [(node["name"], *why) for node in nodes if (why := _why_not(node, vantage))]
    findings = by_cause(CHECK, passed_over, skipped)
    nodes = [node for node in nodes if not _why_not(node, vantage)]
    offers = vantage.segment.offers(node["mac"] for node in nodes if node["mac"]) if nodes else {}
    everything = [offer for found in offers.values() for offer in found]
    if nodes and not everything and (cluster["filters_its_segment"] or not vantage.holders):
        message = "no offer came, but nothing shows that this host's broadcasts get through"
        findings.append(skipped(CHECK, "DHCP", message, "probe from a port without port security"))
    elif nodes:
        causes = [(node["name"], *cause) for node in nodes for cause in _causes(node, offers, cluster)]
        names = listed(node["name"] for node in nodes)
        findings += verdict(CHECK, names, by_cause(CHECK, causes, fault), "one server offers each its reservation")
    return findings, everything


def _why_not(node: ExpectedNode, vantage: Vantage) -> tuple[str, str] | None:
    address = of_family(node["addresses"], 4)[0]
    if not node["mac"]:
        return "not rehearsed: its MAC is not known", "give its `mac`"
    if not vantage.is_local(address):
        return "not rehearsed: it is on another segment", "probe from there too"
    if address in vantage.holders or any(str(own.ip) == address for own in vantage.own):
        return "not rehearsed: it is running", "verify before it boots"
    return None


def _causes(
    node: ExpectedNode, offers: Mapping[tuple[str, bool], set[Offer]], cluster: Expectations
) -> Iterator[tuple[str, str]]:
    address = of_family(node["addresses"], 4)[0]
    mac = node["mac"] or ""
    plain, identified = offers[mac, False], offers[mac, True]
    everything = sorted(plain | identified)
    right = [offer for offer in everything if offer.address == address]
    servers = sorted({offer.server for offer in everything})
    if len(servers) > 1:
        rogues = [server for server in servers if not right or server != right[0].server]
        yield f"several servers answer: {listed(servers)}", f"stop {listed(rogues)} from answering these MACs"
    elif not everything:
        yield "no DHCP server makes an offer for its MAC", "add its reservation, or start the server"
    elif not right:
        yield f"{servers[0]} offers another address than the node's", "correct the reservation, or the node's `mac`"
    elif {offer.address for offer in plain} != {offer.address for offer in identified}:
        yield (
            f"{servers[0]} gives the reserved address only for some client identifiers",
            "match reservations by MAC alone",
        )
    if right:
        yield from _wrong_options(right[0], node, cluster)


def _wrong_options(offer: Offer, node: ExpectedNode, cluster: Expectations) -> Iterator[tuple[str, str]]:
    resolvers = of_family(cluster["nameservers"], 4)
    options = {
        "router": (
            offer.routers,
            offer.routers and node["gateway"] in (None, offer.routers[0]),
            node["gateway"] or "one",
        ),
        "resolver": (
            offer.resolvers,
            offer.resolvers and set(offer.resolvers) <= set(resolvers or offer.resolvers),
            listed(resolvers) or "one",
        ),
        "MTU": ([offer.mtu or 1500], cluster["mtu"] in (None, offer.mtu or 1500), cluster["mtu"]),
    }
    for name, (given, is_right, wanted) in options.items():
        if not is_right:
            yield f"{offer.server} offers the {name} {listed(given) or 'none'}", f"have it offer {wanted}"
    if offer.host_name and offer.host_name.partition(".")[0] != node["name"].partition(".")[0]:
        yield f"{offer.server} offers another node's host name", "correct the reservation"
    if offer.lease < SHORTEST_LEASE:
        yield (
            f"{offer.server} offers a lease of {offer.lease} s, which can run out during the install",
            "lengthen it to a day or more",
        )

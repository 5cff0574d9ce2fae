"""Who holds the nodes' addresses and the VIPs, and who has the cluster's VRRP ids."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from .._core.addresses import of_family, within
from .._core.concurrency import concurrently
from .._core.findings import Finding, fault, format_list, passed, skipped
from .questions import ExpectedNode
from .vantage import MOVE, WALKERS, Vantage, verdict

TAKEN, SHARED = "node.address_taken", "network.shared_address"


def find(vantage: Vantage, addresses: list[str]) -> dict[str, set[str]]:
    """The other machines' MACs that answer for each IPv4 address on one of this host's segments."""
    asked = of_family(addresses, 4)
    found = concurrently(lambda on: on.holders(ip for ip in asked if within(ip, on.network)), vantage.segments)
    others = {address: macs - vantage.own_macs for holders in found.values() for address, macs in holders.items()}
    return {address: macs for address, macs in others.items() if macs}


def of_node(vantage: Vantage, node: ExpectedNode) -> Iterator[Finding]:
    for address in filter(vantage.is_local, of_family(node["addresses"], 4)):
        others = vantage.holders.get(address, set()) - set(node["macs"])
        if vantage.is_own(address) and vantage.own_macs.isdisjoint(node["macs"]):
            others.add("the probe host")
        if node["macs"] and others:
            message = f"{address} is in use by {format_list(sorted(others))}"
            yield fault(TAKEN, WALKERS, message, "move that machine, or correct the node's `mac`")
        else:
            yield passed(TAKEN, WALKERS, "no other machine answers for its IPv4 address")


def shared(vantage: Vantage, addresses: Iterable[str]) -> Iterator[Finding]:
    for address in addresses:
        macs, is_own = vantage.holders.get(address, set()), vantage.is_own(address)
        if len(macs) + is_own < 2:
            continue
        who = format_list([*sorted(macs), *(["the probe host"] if is_own else [])])
        if is_own or _answer_for_different_addresses(vantage, macs):
            message = f"more than one machine has it, so which of them a node gets is chance: {who}"
            yield fault(SHARED, address, message, "take it off the wrong machine")
        else:
            message = f"more than one card answers for it, so which of them a node gets is chance: {who}"
            fix = "take it off the wrong machine; if the cards are in one, set net.ipv4.conf.all.arp_ignore=1 there"
            yield skipped(SHARED, address, message, fix)


def _answer_for_different_addresses(vantage: Vantage, macs: set[str]) -> bool:
    """Two cards of one machine each answer for all of its addresses."""
    everyone = find(vantage, [address for segment in vantage.segments for address in segment.sweep()])
    return any(macs & found and not macs <= found for found in everyone.values())


def of_vips(vantage: Vantage) -> Iterator[Finding]:
    cluster = vantage.cluster
    if cluster["vips"] and cluster["phase"] == "install":
        yield from _of_floating(vantage, "vip.free", cluster["vips"], "choose a free address")


def of_pools(vantage: Vantage) -> Iterator[Finding]:
    """At any time the cluster may hand one of them to a Service, and take it from its holder."""
    addresses = of_family(vantage.cluster["pooled"], 4)
    near = [address for address in addresses if vantage.is_local(address)]
    if near:
        yield from _of_floating(vantage, "vip.pool", near, "move the pool clear of it")
    if far := [address for address in addresses if address not in near]:
        yield skipped("vip.pool", format_list(far), "their holders were not looked for from their own segment", MOVE)


def _of_floating(vantage: Vantage, check: str, addresses: Sequence[str], fix: str) -> Iterator[Finding]:
    """Addresses that only the nodes may hold."""
    nodes = vantage.cluster["nodes"]
    if not vantage.segments:
        message = f"their holders were not looked for: {vantage.why_no_segment}"
        yield skipped(check, format_list(addresses), message, MOVE)
        return
    macs = {mac for node in nodes for mac in node["macs"]}
    unnamed = [address for node in nodes if not node["macs"] for address in node["addresses"]]
    macs.update(mac for address in unnamed for mac in vantage.holders.get(address, ()))
    problems = [
        fault(check, address, f"it already belongs to {format_list(sorted(others))}", fix)
        for address in addresses
        if (others := vantage.holders.get(address, set()) - macs)
    ]
    yield from verdict(check, format_list(addresses), problems, "no other machine answers ARP for them")


def router_ids(name: str) -> dict[str, int]:
    """As OpenShift's baremetal-runtimecfg derives them from the cluster's name."""

    def fletcher(text: str) -> int:
        low = high = 0
        for byte in text.encode():
            low = (low + byte) % 15
            high = (high + low) % 15
        return high << 4 | low

    api, ingress = fletcher(f"{name}-api") + 1, fletcher(f"{name}-ingress") + 1
    return {"API": api, "ingress": ingress + 1 if ingress == api else ingress}


def vrrp(vantage: Vantage) -> Iterator[Finding]:
    cluster = vantage.cluster
    if not cluster["vrrp_name"] or not vantage.segments:
        return
    ours, adverts = router_ids(cluster["vrrp_name"]), vantage.segments[0].adverts()
    nodes = {address for node in cluster["nodes"] for address in node["addresses"]}
    problems = [
        fault(
            "vip.vrrp",
            f"the {what} VIP",
            f"{sender} already advertises VRRP id {number}",
            "rename the cluster, since its name decides the id",
        )
        for what, number in ours.items()
        for advertised, sender in sorted(adverts)
        if advertised == number and sender not in nodes and (nodes or cluster["phase"] == "install")
    ]
    yield from verdict("vip.vrrp", "the VIPs", problems, f"no multicast advert has id {format_list(ours.values())}")

"""The load balancer's front ends, the VIPs, and who holds the nodes' addresses."""

from __future__ import annotations

from collections.abc import Iterator

from .. import sockets, wire
from ..concurrency import concurrently
from ..findings import Finding, fault, listed, passed, skipped, warning
from .vantage import MOVE, Vantage, verdict


def front_ends(vantage: Vantage) -> Iterator[Finding]:
    listeners = vantage.cluster["listeners"]
    reachable = [
        (ip, entry["port"])
        for entry in listeners
        for ip in entry["addresses"]
        if vantage.is_on_machine_network or not entry["inside_only"]
    ]
    states = concurrently(lambda target: wire.connect(*target), reachable)
    for address in dict.fromkeys(address for address, __ in states):
        ports = {port: state for (at, port), state in states.items() if at == address}
        if not (closed := [port for port, state in ports.items() if state != wire.OPEN]):
            yield passed("load_balancer.frontend", address, f"it accepts on {listed(ports)}")
            continue
        message, fix = (
            f"it does not accept on tcp/{listed(closed)}",
            "add those front ends, and check its firewall and SELinux",
        )
        if len(closed) < len(ports):
            yield fault("load_balancer.frontend", address, f"{message}: {ports[closed[0]]}", fix)
        else:
            yield vantage.no_answer("load_balancer.frontend", address, address, ports[closed[0]], message, fix)
    if not vantage.is_on_machine_network and (inner := [entry["port"] for entry in listeners if entry["inside_only"]]):
        yield skipped("load_balancer.frontend", f"tcp/{listed(inner)}", "it is for the machine network only", MOVE)


def ignition_exposure(vantage: Vantage) -> Iterator[Finding]:
    """Run on the controller, which is the one host that may be an outsider."""
    cluster, check = vantage.cluster, "load_balancer.ignition"
    outside = [
        ip
        for ip in cluster["ignition_addresses"]
        if (source := sockets.source_address(ip)) and not vantage.is_inside(source)
    ]
    if cluster["ignition_addresses"] and not outside:
        yield skipped(
            check,
            "tcp/22623",
            "the controller is no outsider, so its exposure was not tested",
            "verify from outside too",
        )
    for address, state in concurrently(lambda ip: wire.connect(ip, 22623), outside).items():
        fix = "admit the machine network only"
        if state == wire.OPEN and wire.https_status(address, 22623):
            yield fault(
                check, address, "it serves Ignition, and the cluster's secrets, to an outsider on tcp/22623", fix
            )
        elif state == wire.OPEN and not cluster["balancer_is_ours"]:
            yield warning(
                check, address, "it accepts an outsider on tcp/22623, and may serve it once a master is up", fix
            )
        elif wire.connect(address, cluster["api_port"]) == wire.OPEN:
            yield passed(check, address, "an outsider reaches the API's port there, and gets no Ignition")
        else:
            yield skipped(check, address, "the controller reaches nothing there", "verify from a client's network")


def readiness(vantage: Vantage) -> Iterator[Finding]:
    cluster = vantage.cluster
    asked = cluster["api"] if cluster["phase"] == "running" else ()
    for address, status in concurrently(
        lambda ip: wire.https_status(ip, cluster["api_port"], "/readyz"), asked
    ).items():
        fix = "check the API servers, and the balancer's pool"
        if status in (200, 401, 403):  # some distributions refuse anonymous calls
            yield passed("load_balancer.readyz", address, f"/readyz answers with {status}")
        elif status:
            yield fault("load_balancer.readyz", address, f"/readyz answers with {status}", fix)
        else:
            yield vantage.no_answer(
                "load_balancer.readyz", address, address, "no TLS answer", "the API does not answer", fix
            )


def address_holders(vantage: Vantage) -> Iterator[Finding]:
    cluster = vantage.cluster
    if vantage.segment is None:
        yield skipped(
            "vip.free",
            "addresses",
            f"their holders were not looked for: {vantage.why_no_segment}",
            MOVE + ", with root",
        )
        return
    macs = {mac for node in cluster["nodes"] for mac in node["macs"]}
    macs |= {
        mac
        for node in cluster["nodes"]
        if not node["macs"]
        for ip in node["addresses"]
        for mac in vantage.holders.get(ip, ())
    }
    problems = [
        fault(
            "node.address_taken",
            node["name"],
            f"{address} is in use by {listed(sorted(others))}",
            "move that machine, or correct the node's `mac`",
        )
        for node in cluster["nodes"]
        for address in node["addresses"]
        if node["macs"] and (others := vantage.holders.get(address, set()) - set(node["macs"]))
    ]
    if cluster["nodes"]:
        yield from verdict(
            "node.address_taken", "nodes", problems, "no other machine answers for a node's IPv4 address"
        )
    if cluster["vips"] and cluster["phase"] == "install":
        problems = [
            fault("vip.free", vip, f"it already belongs to {listed(sorted(others))}", "choose a free address")
            for vip in cluster["vips"]
            if (others := vantage.holders.get(vip, set()) - macs)
        ]
        yield from verdict("vip.free", listed(cluster["vips"]), problems, "no other machine answers ARP for them")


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
    if not cluster["vrrp_name"] or vantage.segment is None:
        return
    ours, adverts = router_ids(cluster["vrrp_name"]), vantage.segment.adverts()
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
    yield from verdict("vip.vrrp", "the VIPs", problems, f"no multicast advert has id {listed(ours.values())}")

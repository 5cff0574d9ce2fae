"""What the cluster depends on outside itself: time, the platform's API, the proxy and the mirror."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .. import sockets, wire
from ..addresses import as_address, within
from ..concurrency import concurrently
from ..findings import Finding, fault, fault_if, listed, passed, skipped
from ..lookup import resolve
from .questions import Service
from .vantage import Vantage

CLOCK_WARNING, CLOCK_FAULT = 5, 240  # seconds; the installers refuse clocks four minutes apart


def _locate(vantage: Vantage, host: str, as_node: bool) -> list[str]:
    if as_address(host):
        return [host]
    resolvers = vantage.cluster["nameservers"]
    if as_node and resolvers and (found := resolve(resolvers[0], host, "A").values):
        return list(found)
    return sockets.addresses_of(host)


def _overlap(vantage: Vantage, what: str, addresses: Sequence[str]) -> Iterator[Finding]:
    for name, cidr in vantage.cluster["inner_ranges"]:
        if inside := [address for address in addresses if within(address, cidr)]:
            message = f"{listed(inside)} lies in the {name} network {cidr}, so the nodes cannot reach it"
            yield fault("network.overlap", what, message, f"move the {name} network")


def own_addresses(vantage: Vantage) -> Iterator[Finding]:
    """Only the address that leads to the cluster counts: a laptop's container bridges are no matter."""
    targets = [*vantage.cluster["api"], *(ip for node in vantage.cluster["nodes"][:1] for ip in node["addresses"])]
    return _overlap(
        vantage, "the controller", sorted({source for ip in targets if (source := sockets.source_address(ip))})
    )


def services(vantage: Vantage, wanted: Sequence[Service], *, as_node: bool) -> list[Finding]:
    found = concurrently(lambda index: list(_service(vantage, wanted[index], as_node)), range(len(wanted)))
    return [finding for findings in found.values() for finding in findings]


def _service(vantage: Vantage, service: Service, as_node: bool) -> Iterator[Finding]:
    check, host, port = service["check"], service["host"], service["port"]
    subject, addresses = f"{service['what']} {host}", _locate(vantage, host, as_node)
    if not addresses:
        make = fault if vantage.is_on_machine_network or not as_node else skipped
        yield make(check, subject, "its name does not resolve here", "correct the name, or DNS")
        return
    yield from _overlap(vantage, subject, addresses)
    if check == "time.server":
        yield _time(vantage, subject, addresses[0])
    elif (state := wire.connect(addresses[0], port)) != wire.OPEN:
        message, fix = f"tcp/{port} cannot be reached", "open that port to the installer's host and the nodes"
        # The controller is where the installer runs, so for it any failure is real.
        yield (
            vantage.no_answer(check, subject, addresses[0], state, message, fix)
            if as_node
            else fault(check, subject, f"{message}: {state}", fix)
        )
    elif check == "network.mirror" and (
        problem := wire.certificate_problem(addresses[0], port, host, vantage.cluster["trust_bundle"])
    ):
        yield fault(
            check, subject, f"its certificate is not trusted ({problem})", "put its CA in `additionalTrustBundle`"
        )
    elif check == "proxy.reach" and (status := wire.proxy_status(addresses[0], port, "quay.io:443")) not in (200, 407):
        yield fault_if(
            not vantage.cluster["has_mirror"],
            check,
            subject,
            f"it does not pass a connection to quay.io ({status})",
            "allow the registries there",
        )
    else:
        yield passed(check, subject, f"it answers on tcp/{port}")


def _time(vantage: Vantage, subject: str, address: str) -> Finding:
    try:
        offset = abs(wire.clock_offset(address))
    except OSError as error:
        return vantage.no_answer(
            "time.server", subject, address, wire.state_after(error), "it gives no time", "start it, or open udp/123"
        )
    if offset < CLOCK_WARNING:
        return passed("time.server", subject, "it answers, and agrees with this host")
    message = f"it and this host differ by {offset:.0f} s, so new certificates can look not yet valid"
    return fault_if(offset > CLOCK_FAULT, "time.offset", subject, message, "set both from the same source")

"""What the nodes depend on outside the cluster: time, images, the proxy and the platform's API."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator, Sequence

from .._core import wire
from .._core.addresses import within
from .._core.concurrency import concurrently
from .._core.findings import Finding, fault, fault_if, format_list, passed, rewritten, skipped, warning
from . import web
from .machine import Call
from .questions import Service
from .vantage import AFTER_DNS, MOVE, Settings, Vantage

CLOCK_WARNING, CLOCK_FAULT = 5, 240  # seconds; the installers refuse clocks four minutes apart
NTP_QUERY, NTP_EPOCH = b"\x23" + bytes(39) + b"\x01" * 8, 2_208_988_800
Locate = Callable[[str], Sequence[str]]


def overlap(vantage: Vantage, what: str, addresses: Sequence[str]) -> Iterator[Finding]:
    for name, cidr in vantage.cluster["inner_ranges"]:
        if inside := [address for address in addresses if within(address, cidr)]:
            message = f"{format_list(inside)} lies in the {name} network {cidr}, so the nodes cannot reach it"
            yield fault("network.overlap", what, message, f"move the {name} network")


def _unresolved(vantage: Vantage, check: str, subject: str) -> Finding:
    if vantage.is_on_machine_network:
        return fault(check, subject, "its name does not resolve here", "correct the name, or DNS")
    return skipped(check, subject, "its name does not resolve here", MOVE)


def time_sources(vantage: Vantage, settings: Settings, locate: Locate) -> list[Finding]:
    """One good source is enough. Without any, most installs still work if the machines' clocks happen to agree."""
    cluster = vantage.cluster
    hosts = settings.ntp or ([cluster["default_ntp"]] if cluster["checks_dns"] else [])
    found = [f for found in concurrently(lambda h: list(_time(vantage, h, locate)), hosts).values() for f in found]
    if any(finding.code == "time.server" and finding.status == "pass" for finding in found):
        return [_as_spare(finding) for finding in found]
    if settings.ntp or (found and cluster["needs_ntp"]):
        return found
    message = (
        "none is described or came with its lease, and no public one answers, so nothing keeps the clocks together"
    )
    return [skipped("time.server", "an NTP server", message, "set `networks.ntp`, or offer one by DHCP")]


def _as_spare(finding: Finding) -> Finding:
    return rewritten(finding, status="warn") if (finding.code, finding.status) == ("time.server", "fail") else finding


def _time(vantage: Vantage, host: str, locate: Locate) -> Iterator[Finding]:
    subject, addresses = f"the NTP server {host}", locate(host)
    if not addresses:
        yield _unresolved(vantage, "time.server", subject)
        return
    yield from overlap(vantage, subject, addresses)
    try:
        offset = abs(_clock_offset(vantage, addresses[0]))
    except OSError as error:
        fix = "start it, or open udp/123"
        yield vantage.no_answer("time.server", subject, wire.state_after(error), "it gives no time", fix, addresses[0])
        return
    yield passed("time.server", subject, "it gives the time")
    yield from vantage.uncrossed(addresses[0])
    if offset >= CLOCK_WARNING:
        message = f"it and this host differ by {offset:.0f} s, so new certificates can look not yet valid"
        yield fault_if(offset > CLOCK_FAULT, "time.offset", subject, message, "set both from the same source")


def _clock_offset(vantage: Vantage, server: str) -> float:
    answer = vantage.machine.exchange(server, 123, NTP_QUERY)
    if len(answer) < 48 or answer[0] >> 6 == 3 or answer[1] == 0:
        raise ConnectionRefusedError("it is not synchronised")
    seconds, fraction = struct.unpack("!II", answer[40:48])
    return float((seconds - NTP_EPOCH) % 2**32 + fraction / 2**32 - vantage.machine.clock())


def reach(vantage: Vantage, service: Service, locate: Locate) -> Iterator[Finding]:
    cluster, proxy = vantage.cluster, vantage.cluster["proxy"] if service["is_proxied"] else None
    check, subject, (host, port) = service["check"], _subject(service), (service["host"], service["port"])
    if proxy:
        check, subject, (host, port) = "proxy.reach", f"the proxy {proxy[0]}", proxy
    if service["check"] == "network.registry" and not (proxy or cluster["checks_dns"]):
        yield skipped(check, subject, "the section `dns` is `none`, so it was not looked up", "set it to `external`")
        return
    if not (addresses := locate(host)):
        if service["step"] == "images" and not proxy and cluster["checks_dns"]:  # the step `names` has the fault
            yield skipped(check, subject, "its name does not resolve, so it was not called", AFTER_DNS)
        else:
            yield _unresolved(vantage, check, subject)
        return
    yield from overlap(vantage, subject, addresses)
    trusted = (cluster["trust_bundle"] or "") if service["step"] == "images" else None
    request = web.Request(addresses[0], service["port"], service["host"], "/v2/", True, trusted)
    if service["step"] != "images" and not proxy:
        call = Call(addresses[0], "tcp", port, greets=False)
        reply = web.Reply(vantage.machine.call_all([call])[call].state, 200)
    else:
        reply = vantage.machine.fetch(request._replace(proxy=web.Proxy(addresses[0], port) if proxy else None))
    if reply.state != wire.OPEN:
        fix = "open that port to the nodes, and check their route there"
        yield vantage.no_answer(check, subject, reply.state, f"tcp/{port} cannot be reached", fix, addresses[0])
    else:
        yield _judge(vantage, service, reply, check, subject)
        yield from vantage.uncrossed(addresses[0])


def _subject(service: Service) -> str:
    return f"{service['what']} {service['host']}"


def _judge(vantage: Vantage, service: Service, reply: web.Reply, check: str, subject: str) -> Finding:
    if reply.proxy_status == 407:
        message = f"it wants a password, which no probe carries, so {service['host']} was not called"
        return skipped(check, subject, message, f"try `curl --proxy <its URL> https://{service['host']}/` there")
    if service["is_proxied"] and reply.proxy_status != 200:
        message = f"it does not pass a connection to {service['host']} ({reply.proxy_status})"
        return fault(check, subject, message, "allow that host there")
    if reply.untrusted:
        return _untrusted(vantage, service, reply.untrusted)
    if not reply.is_served:
        message = "it accepts a connection, and then gives no answer over TLS"
        fix = "check that server, and the MTU and any inspection on the way"
        return fault(service["check"], _subject(service), message, fix)
    return passed(check, subject, f"{service['host']} answers on tcp/{service['port']}")


def _untrusted(vantage: Vantage, service: Service, why: str) -> Finding:
    """CoreOS trusts the public CAs and the install-config's. What other nodes will trust, only they can tell."""
    check, subject, message = service["check"], _subject(service), f"its certificate is not trusted ({why})"
    if check == "network.registry" and vantage.machine.has_python and not web.has_public_authorities():
        return skipped(check, subject, f"{message} on a host without public CAs", "install `ca-certificates` there")
    if vantage.cluster["is_openshift"]:
        return fault(check, subject, message, "put its CA in `additionalTrustBundle`")
    return fault_if(
        check == "network.mirror", check, subject, message, "have the nodes, and the probe host, trust its CA"
    )


def boot_file(vantage: Vantage, server: str, file: str, locate: Locate) -> Finding:
    check, fix = "dhcp.boot_file", "serve that file there, or correct `dhcp.next_server` and `dhcp.boot_file`"
    if "${" in file:
        return warning(
            check, file, "iPXE fills it in as it boots, so it was not fetched", "try it with a node's values"
        )
    scheme, __, rest = file.rpartition("://")
    if scheme in ("http", "https"):
        place, __, path = rest.partition("/")
        host, __, port = place.partition(":")
        number = int(port) if port.isdigit() else 443 if scheme == "https" else 80
        requests = (web.Request(ip, number, host, f"/{path}", scheme == "https") for ip in locate(host)[:1])
        is_served = any((vantage.machine.fetch(request).status or 500) < 400 for request in requests)
    else:
        is_served = wire.serves_by_tftp(server, file)
    return passed(check, file, "it is served") if is_served else fault(check, file, "it cannot be fetched", fix)

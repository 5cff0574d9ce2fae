"""Judges what the nodes need from outside the cluster: time, images, the proxy and the platform's API."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...module_utils._core import wire
from ...module_utils._core.addresses import within
from ...module_utils._core.checks import verify_services as checks
from ...module_utils._core.findings import Finding
from ...module_utils._probes import web
from ...module_utils._probes.arguments import Expectations, ExternalService
from ...module_utils._probes.measurements import HttpReply, PathMeasurements, ServiceMeasurement, TimeServerMeasurement
from ...module_utils._probes.services import can_be_located, proxy_of
from .source import JudgedSource

CLOCK_WARNING, CLOCK_ERROR = 5, 240  # seconds. The installers refuse clocks that are four minutes apart


def inner_range_overlaps(host: str, addresses: Sequence[str], expected: Expectations) -> Iterator[Finding]:
    """Yield an error if a server's address lies in the pod or service network."""
    for kind, cidr in expected["inner_ranges"]:
        inside = [address for address in addresses if within(address, cidr)]
        if inside:
            yield checks.SERVER_IN_INNER_RANGE.about(host, addresses=inside, kind=kind, cidr=cidr)


def judge_time_servers(path: PathMeasurements, source: JudgedSource) -> Iterator[Finding]:
    """Judge the NTP servers. One that works is enough. Without any, most installs work while the clocks agree."""
    servers = path["time_servers"]
    has_working_server = any(server["state"] == wire.OPEN for server in servers)
    needs_server = bool(path["settings"]["ntp"]) or (bool(servers) and source.expected["needs_ntp"])
    if not has_working_server and not needs_server:
        yield checks.NO_NTP_SERVER.about(path["nodes"])
        return
    for server in servers:
        yield from inner_range_overlaps(server["host"], server["addresses"], source.expected)
        yield from _judge_time_server(server, source, is_spare=has_working_server)


def _judge_time_server(measured: TimeServerMeasurement, source: JudgedSource, *, is_spare: bool) -> Iterator[Finding]:
    host, server, offset = measured["host"], measured["server"], abs(measured["offset"])
    if not server and not source.is_on_machine_network:
        yield checks.NTP_UNRESOLVED_FROM_OUTSIDE.about(host)
    elif not server:
        unresolved = checks.SPARE_NTP_UNRESOLVED if is_spare else checks.NTP_UNRESOLVED
        yield unresolved.about(host)
    elif measured["state"] != wire.OPEN:
        check = source.no_answer(checks.NTP_NO_ANSWER, server, measured["state"])
        if is_spare and check is checks.NTP_NO_ANSWER.error:
            check = checks.SPARE_NTP_NO_ANSWER
        yield check.about(host, state=measured["state"])
    else:
        yield checks.NTP_ANSWERS.about(host)
        yield from source.doubts_about(server)
        if offset >= CLOCK_WARNING:
            differs = checks.NTP_OFFSET if offset > CLOCK_ERROR else checks.SMALL_NTP_OFFSET
            yield differs.about(host, seconds=round(offset))


def judge_service(service: ExternalService, measured: ServiceMeasurement, source: JudgedSource) -> Iterator[Finding]:
    """Judge a node's connection to a registry, a mirror or the platform's API, through the proxy if there is one."""
    proxy = proxy_of(service, source.expected)
    host, port = proxy or (service["host"], service["port"])
    connection = checks.CONNECTIONS["proxy" if proxy else service["kind"]]
    server, reply = measured["server"], measured["reply"]
    if not can_be_located(service, source.expected):
        yield checks.REGISTRY_NOT_LOOKED_UP.about(host)
    elif server and reply:
        yield from inner_range_overlaps(host, measured["addresses"], source.expected)
        if reply["state"] == wire.UNTRIED:
            yield connection.untried.about(host)
        elif reply["state"] != wire.OPEN:
            check = source.no_answer(connection.no_answer, server, reply["state"])
            yield check.about(host, port=port, state=reply["state"])
        else:
            problem = _problem_in(reply, service, measured, source.expected)
            yield problem or connection.answers.about(host, port=port)
            yield from source.doubts_about(server)
    elif service["step"] == "images" and not proxy and source.expected["checks_dns"]:
        yield checks.WAITS_FOR_DNS[service["kind"]].about(host)  # the step `names` has the error
    elif source.is_on_machine_network:
        yield connection.unresolved.about(host)
    else:
        yield connection.unresolved_from_outside.about(host)


def _problem_in(
    reply: HttpReply, service: ExternalService, measured: ServiceMeasurement, expected: Expectations
) -> Finding | None:
    proxy = proxy_of(service, expected)
    if proxy and reply["proxy_status"] == 407:
        return checks.PROXY_WANTS_PASSWORD.about(proxy[0], host=service["host"])
    if proxy and reply["proxy_status"] != 200:
        return checks.PROXY_REFUSES.about(proxy[0], host=service["host"], status=reply["proxy_status"] or "none")
    if reply["certificate_error"]:
        return _untrusted(service, reply["certificate_error"], measured["lacks_public_cas"], expected)
    made_request = service["step"] == "images" or proxy is not None
    if made_request and not web.is_served(reply):
        return checks.NO_TLS_ANSWER[service["kind"]].about(service["host"], port=service["port"])
    return None


def _untrusted(service: ExternalService, reason: str, lacks_public_cas: bool, expected: Expectations) -> Finding:
    if service["kind"] == "mirror":
        check = checks.MIRROR_UNTRUSTED_ON_OPENSHIFT if expected["is_openshift"] else checks.MIRROR_UNTRUSTED
    elif lacks_public_cas:
        check = checks.NO_PUBLIC_CAS
    else:
        check = checks.REGISTRY_UNTRUSTED_ON_OPENSHIFT if expected["is_openshift"] else checks.REGISTRY_UNTRUSTED
    return check.about(service["host"], reason=reason)

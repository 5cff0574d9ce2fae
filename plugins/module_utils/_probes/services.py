"""Measures what the nodes need from outside the cluster: time, images, the proxy, the platform's API and boot files."""

from __future__ import annotations

import struct
from collections.abc import Callable

from .._core import wire
from .._core.concurrency import concurrently
from . import web
from .arguments import Expectations, ExternalService
from .machine import ProbeMachine
from .measurements import BootFileFetch, NetworkSettings, ServiceMeasurement, TimeServerMeasurement

NTP_QUERY = b"\x23" + bytes(39) + b"\x01" * 8
NTP_EPOCH = 2_208_988_800
Locate = Callable[[str], list[str]]  # from a host's name to its addresses


def measure_time_servers(
    machine: ProbeMachine, settings: NetworkSettings, expected: Expectations, locate: Locate
) -> list[TimeServerMeasurement]:
    """Ask each of the node's NTP servers for the time. If it has none, ask the distribution's default."""
    hosts = settings["ntp"]
    if not hosts and expected["checks_dns"]:
        hosts = [expected["default_ntp"]]
    return list(concurrently(lambda host: _measure_time_server(machine, host, locate(host)), hosts).values())


def _measure_time_server(machine: ProbeMachine, host: str, addresses: list[str]) -> TimeServerMeasurement:
    measured = TimeServerMeasurement(host=host, addresses=addresses, server=None, state=wire.UNTRIED, offset=0)
    if addresses:
        measured["server"] = machine.destination(addresses[0])
        try:
            measured["offset"] = _clock_offset(machine, addresses[0])
            measured["state"] = wire.OPEN
        except OSError as error:
            measured["state"] = wire.state_after(error)
    return measured


def _clock_offset(machine: ProbeMachine, server: str) -> float:
    reply = machine.exchange(server, 123, NTP_QUERY)
    if len(reply) < 48 or reply[0] >> 6 == 3 or reply[1] == 0:
        raise ConnectionRefusedError("the server is not synchronised")
    seconds, fraction = struct.unpack("!II", reply[40:48])
    return float((seconds - NTP_EPOCH) % 2**32 + fraction / 2**32 - machine.clock())


def proxy_of(service: ExternalService, expected: Expectations) -> tuple[str, int] | None:
    """Return the host and the port of the proxy through which the nodes reach a service."""
    return expected["proxy"] if service["is_proxied"] else None


def can_be_located(service: ExternalService, expected: Expectations) -> bool:
    """Return False for a public registry that would need DNS, when the description turns DNS checks off."""
    return service["kind"] != "registry" or expected["checks_dns"] or proxy_of(service, expected) is not None


def measure_service(
    machine: ProbeMachine, service: ExternalService, expected: Expectations, locate: Locate
) -> ServiceMeasurement:
    """Connect to a service as a node would. A registry is also asked for `/v2/`, and its certificate is checked."""
    proxy = proxy_of(service, expected)
    host, port = proxy or (service["host"], service["port"])
    addresses = locate(host) if can_be_located(service, expected) else []
    if not addresses:
        return ServiceMeasurement(addresses=[], server=None, reply=None, lacks_public_cas=False)
    serves_images = service["step"] == "images"
    if serves_images or proxy:
        request = web.HttpRequest(
            addresses[0],
            service["port"],
            service["host"],
            "/v2/",
            trusted_cas=(expected["trust_bundle"] or "") if serves_images else None,
            proxy=web.HttpProxy(addresses[0], port) if proxy else None,
        )
        reply = machine.fetch(request)
    else:
        reply = web.reply_without_response(machine.tcp_state(addresses[0], port))
    return ServiceMeasurement(
        addresses=addresses,
        server=machine.destination(addresses[0]),
        reply=reply,
        lacks_public_cas=machine.has_python and not web.has_public_cas(),
    )


def fetch_boot_file(machine: ProbeMachine, server: str, file: str, locate: Locate) -> BootFileFetch:
    """Start to fetch a boot file: from its URL if it is one, and otherwise from the TFTP server."""
    if "${" in file:
        return BootFileFetch(file=file, is_served=None)
    scheme, __, rest = file.rpartition("://")
    if scheme not in ("http", "https"):
        return BootFileFetch(file=file, is_served=wire.serves_by_tftp(server, file))
    authority, __, path = rest.partition("/")
    host, __, written_port = authority.partition(":")
    default_port = 443 if scheme == "https" else 80
    port = int(written_port) if written_port.isdigit() else default_port
    addresses = locate(host)
    if not addresses:
        return BootFileFetch(file=file, is_served=False)
    status = machine.fetch(web.HttpRequest(addresses[0], port, host, f"/{path}", scheme == "https"))["status"]
    return BootFileFetch(file=file, is_served=status is not None and status < 400)

"""The basic operations that probes do on the machine where they run. A node without Python gets a subclass."""

from __future__ import annotations

import json
import os
import socket
import struct
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from .._core import sockets, wire
from .._core.addresses import family
from .._core.concurrency import concurrently
from .._core.protocols import protocol_number
from .._core.waiting import wait_until
from .._dns import lookup
from .._host import commands, network
from . import web
from .arguments import Expectations, ProbeTimeouts
from .measurements import Destination, DnsReply, HttpReply, SourceKind, SourceMeasurements
from .source import ProbeSource

GREETING = b"day0\n"  # our listeners answer it with `day0 <the sender's address>`
RAW_HEAD = bytes(8)  # before a greeting in a protocol without ports, so that nothing takes it for a real packet
DO_NOT_FRAGMENT = {4: (socket.IPPROTO_IP, 10), 6: (socket.IPPROTO_IPV6, 23)}  # IP_MTU_DISCOVER, IPV6_MTU_DISCOVER
HEADER_SIZES = {4: 28, 6: 48}  # of IP, with UDP or ICMP
SOCKET_FAMILIES = {4: socket.AF_INET, 6: socket.AF_INET6}


class ConnectionTest(NamedTuple):
    address: str
    protocol: str
    port: int = 0
    sends_greeting: bool = True  # False where a real server has the port


class ConnectionResult(NamedTuple):
    state: str
    seen_source: str = ""  # our address, as the listener saw it


class ProbeMachine:
    has_python = True

    def __init__(self, timeouts: ProbeTimeouts) -> None:
        self.timeouts = timeouts

    def run(self, *command: str) -> str:
        """Run a command, and return what it prints, whether or not it fails."""
        return commands.attempt(*command).output

    def clock(self) -> float:
        return time.time()

    def addresses_of(self, name: str) -> list[str]:
        """Look a name up with the machine's own resolver."""
        return sockets.addresses_of(name)

    def destination(self, address: str) -> Destination:
        """Find out which of its addresses the machine uses towards this one."""
        return Destination(address=address, source_address=sockets.source_address(address))

    def exchange(self, address: str, port: int, message: bytes) -> bytes:
        """Send a UDP datagram, and return the reply."""
        return wire.exchange(address, port, message, self.timeouts["connect"])

    def send_dns_query(self, server: str, query: bytes, tcp: bool) -> bytes:
        return lookup.send(server, query, tcp, self.timeouts["dns"])

    def fetch(self, request: web.HttpRequest) -> HttpReply:
        return web.fetch(request, self.timeouts)

    def test_connections(self, tests: Sequence[ConnectionTest]) -> dict[ConnectionTest, ConnectionResult]:
        return concurrently(lambda test: _test_connection(test, self.timeouts), tests, at_most=100)

    def passes_unfragmented(self, address: str, port: int, size: int, seconds: float) -> bool:
        """Return True if a packet of this size reaches our UDP listener in one piece. Without a port, use ping."""
        if not port:
            return _answers_ping(address, size, seconds)
        with sockets.datagram_socket(address, port) as channel:
            channel.setsockopt(*DO_NOT_FRAGMENT[family(address)], 2)
            channel.settimeout(seconds)
            for __ in range(2):
                with suppress(OSError):
                    channel.send(bytes(size - HEADER_SIZES[family(address)]))
                    return bool(channel.recv(64))
            return False

    def send_any_packet(self, address: str) -> None:
        """Make the kernel look for the MAC of this address."""
        with suppress(OSError), sockets.datagram_socket(address, 9) as channel:
            channel.send(b"")

    # The methods below use only those above, so they also work on a node without Python.

    def as_source(self, expected: Expectations, kind: SourceKind) -> ProbeSource:
        """Read the machine's interfaces."""
        listing = self.run("ip", "-json", "address") or "[]"
        measurements = SourceMeasurements(
            kind=kind,
            has_python=self.has_python,
            is_root=self.has_python and is_network_root(),
            interfaces={str(address): name for address, name in network.addresses_in(listing).items()},
            macs=[link["address"] for link in json.loads(listing) if "address" in link],
        )
        return ProbeSource(expected, measurements)

    def resolve(self, server: str, name: str, record_type: str, tcp: bool = False) -> DnsReply:
        """Ask one DNS server for a record."""
        answer = lookup.resolve(server, name, record_type, tcp=tcp, via=self.send_dns_query)
        return DnsReply(values=list(answer.values), status=answer.status, answered=answer.answered)

    def tcp_state(self, address: str, port: int) -> str:
        """Connect to a real server's port, and send nothing."""
        test = ConnectionTest(address, "tcp", port, sends_greeting=False)
        return self.test_connections([test])[test].state

    def is_neighbour(self, address: str) -> bool:
        """Return True if a machine on the segment has this address. A router need not answer ping."""
        scoped_address = address
        if address.startswith("fe80:"):
            for route in self.default_routes(6)[:1]:
                scoped_address = f"{address}%{route['dev']}"
        self.send_any_packet(scoped_address)
        return wait_until(
            lambda: "lladdr" in self.run("ip", "neighbour", "show", "to", address), self.timeouts["neighbour"], 0.2
        )

    def default_routes(self, version: int) -> list[dict[str, str]]:
        """Return the default routes of one IP family, the best first."""
        hops = []
        for route in json.loads(self.run("ip", f"-{version}", "-json", "route", "show", "default") or "[]"):
            hops += [{**route, **hop} for hop in route.get("nexthops", [{}])]
        return sorted((hop for hop in hops if "dev" in hop), key=lambda hop: hop.get("metric", 0))


def read_greeting(reply: bytes) -> ConnectionResult:
    """Parse a listener's reply to our greeting. Any other reply also shows that the port is open."""
    words = reply.decode(errors="replace").split()
    if len(words) == 2 and words[0] == "day0":
        return ConnectionResult(wire.OPEN, words[1].strip("[]"))
    return ConnectionResult(wire.OPEN)


def is_network_root() -> bool:
    """Return True for a root that may open raw sockets. The root of a container can lack that right."""
    try:
        socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, 0).close()
    except OSError:
        return False
    return os.geteuid() == 0


def _test_connection(test: ConnectionTest, timeouts: ProbeTimeouts) -> ConnectionResult:
    try:
        if test.protocol == "tcp":
            return _test_tcp(test, timeouts["connect"])
        if test.protocol == "udp":
            return read_greeting(wire.exchange(test.address, test.port, GREETING, timeouts["connect"]))
        if not is_network_root():
            return ConnectionResult(wire.UNTRIED)
        return _test_protocol_without_ports(test, timeouts["packet"])
    except OSError as error:
        return ConnectionResult(wire.state_after(error))


def _test_tcp(test: ConnectionTest, seconds: float) -> ConnectionResult:
    with socket.create_connection((test.address, test.port), seconds) as connection, suppress(OSError):
        if test.sends_greeting:
            connection.sendall(GREETING)
            return read_greeting(connection.recv(200))
    return ConnectionResult(wire.OPEN)


def _test_protocol_without_ports(test: ConnectionTest, seconds: float) -> ConnectionResult:
    version, nonce = family(test.address), os.urandom(8)
    if test.protocol == "icmp":
        message, awaited = _echo_request(version, nonce), nonce
    else:
        message, awaited = RAW_HEAD + GREETING + nonce, RAW_HEAD + nonce
    with socket.socket(SOCKET_FAMILIES[version], socket.SOCK_RAW, protocol_number(test.protocol, version)) as channel:
        channel.connect((test.address, 0))
        for __ in range(3):
            channel.send(message)
            if _receives(channel, awaited, seconds):
                return ConnectionResult(wire.OPEN)
    return ConnectionResult(wire.SILENT)


def _answers_ping(address: str, size: int, seconds: float) -> bool:
    version, nonce = family(address), os.urandom(8)
    padding = bytes(size - HEADER_SIZES[version] - len(nonce))  # zeros leave the checksum as it is
    with socket.socket(SOCKET_FAMILIES[version], socket.SOCK_RAW, protocol_number("icmp", version)) as channel:
        channel.setsockopt(*DO_NOT_FRAGMENT[version], 2)
        channel.connect((address, 0))
        for __ in range(2):
            with suppress(OSError):
                channel.send(_echo_request(version, nonce) + padding)
                if _receives(channel, nonce, seconds):
                    return True
    return False


def _receives(channel: socket.socket, awaited: bytes, seconds: float) -> bool:
    """Return True if a packet with these bytes arrives in time. A raw socket also gets unrelated packets."""
    deadline = time.monotonic() + seconds
    remaining = seconds
    while remaining > 0:
        channel.settimeout(remaining)
        with suppress(socket.timeout):
            if awaited in channel.recv(200):
                return True
        remaining = deadline - time.monotonic()
    return False


def _echo_request(version: int, payload: bytes) -> bytes:
    if version == 6:
        return bytes([128]) + bytes(7) + payload  # the kernel adds the checksum of ICMPv6
    total = 0x0800 + sum(struct.unpack("!4H", payload))
    return struct.pack("!BBH4x", 8, 0, 0xFFFF - total % 0xFFFF) + payload

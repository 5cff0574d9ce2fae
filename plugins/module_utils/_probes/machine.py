"""The few things that a walk does on the machine where it stands. A node without Python gets a subclass."""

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
from .._dns import lookup
from .._host import system
from . import web

DNS_SECONDS = 5  # as long as glibc waits
GREETING = b"day0\n"  # our listeners answer it with `day0 <the caller's address>`
RAW_HEAD = bytes(8)  # before a greeting in a protocol without ports, so that nothing takes it for a real packet
UNTRIED = "not tried"
DO_NOT_FRAGMENT = {4: (socket.IPPROTO_IP, 10), 6: (socket.IPPROTO_IPV6, 23)}  # IP_MTU_DISCOVER, IPV6_MTU_DISCOVER
HEADERS = {4: 28, 6: 48}
FAMILIES = {4: socket.AF_INET, 6: socket.AF_INET6}


class Call(NamedTuple):
    address: str
    protocol: str
    port: int = 0
    greets: bool = True  # false where a real server holds the port


class Echo(NamedTuple):
    state: str
    seen_as: str = ""


class Machine:
    has_python = True

    def run(self, *command: str) -> str:
        """What it prints, whether or not it fails."""
        return system.attempt(*command).output

    def clock(self) -> float:
        return time.time()

    def addresses_of(self, name: str) -> list[str]:
        """By the machine's own resolver."""
        return sockets.addresses_of(name)

    def exchange(self, address: str, port: int, message: bytes) -> bytes:
        return wire.exchange(address, port, message, 2 * wire.TIMEOUT)

    def send_query(self, server: str, query: bytes, tcp: bool) -> bytes:
        return lookup.send(server, query, tcp, DNS_SECONDS)

    def fetch(self, request: web.Request) -> web.Reply:
        return web.fetch(request)

    def call_all(self, calls: Sequence[Call]) -> dict[Call, Echo]:
        return concurrently(_call, calls, at_most=100)

    def carries(self, address: str, port: int, size: int, seconds: float) -> bool:
        """Whether a packet of this size reaches our UDP listener in one piece. Without a port it is a ping."""
        if not port:
            return _answers_ping(address, size, seconds)
        with sockets.datagram_socket(address, port) as channel:
            channel.setsockopt(*DO_NOT_FRAGMENT[family(address)], 2)
            channel.settimeout(seconds)
            for __ in range(2):
                with suppress(OSError):
                    channel.send(bytes(size - HEADERS[family(address)]))
                    return bool(channel.recv(64))
            return False

    def resolve(self, server: str, name: str, kind: str, tcp: bool = False) -> lookup.Answer:
        return lookup.resolve(server, name, kind, tcp=tcp, via=self.send_query)

    def is_neighbour(self, address: str) -> bool:
        """Whether something on the segment answers for this address. A router need not answer ping."""
        scoped = address
        if address.startswith("fe80:") and (routes := self.routes(6)):
            scoped = f"{address}%{routes[0]['dev']}"
        self.poke(scoped)
        for __ in range(15):
            if "lladdr" in self.run("ip", "neighbour", "show", "to", address):
                return True
            time.sleep(0.2)
        return False

    def poke(self, address: str) -> None:
        with suppress(OSError), sockets.datagram_socket(address, 9) as channel:
            channel.send(b"")

    def routes(self, version: int) -> list[dict[str, str]]:
        """The default ones, best first."""
        found = json.loads(self.run("ip", f"-{version}", "-json", "route", "show", "default") or "[]")
        hops = [{**route, **hop} for route in found for hop in route.get("nexthops", [{}])]
        return sorted((hop for hop in hops if "dev" in hop), key=lambda hop: hop.get("metric", 0))


def echo_from(answer: bytes) -> Echo:
    words = answer.decode(errors="replace").split()
    return Echo(wire.OPEN, words[1].strip("[]") if len(words) == 2 and words[0] == "day0" else "")


def _call(call: Call) -> Echo:
    try:
        if call.protocol == "tcp":
            return _call_by_tcp(call)
        if call.protocol == "udp":
            return echo_from(wire.exchange(call.address, call.port, GREETING, 2 * wire.TIMEOUT))
        return _call_without_ports(call) if os.geteuid() == 0 else Echo(UNTRIED)
    except OSError as error:
        return Echo(wire.state_after(error))


def _call_by_tcp(call: Call) -> Echo:
    with socket.create_connection((call.address, call.port), 2 * wire.TIMEOUT) as connection, suppress(OSError):
        if call.greets:
            connection.sendall(GREETING)
            return echo_from(connection.recv(200))
    return Echo(wire.OPEN)


def _call_without_ports(call: Call) -> Echo:
    version, nonce = family(call.address), os.urandom(8)
    message, awaited = RAW_HEAD + GREETING + nonce, RAW_HEAD + nonce
    if call.protocol == "icmp":
        message, awaited = _ping(version, nonce), nonce
    with socket.socket(FAMILIES[version], socket.SOCK_RAW, protocol_number(call.protocol, version)) as channel:
        channel.connect((call.address, 0))
        for __ in range(3):
            channel.send(message)
            deadline = time.monotonic() + 1
            while (left := deadline - time.monotonic()) > 0:
                channel.settimeout(left)
                with suppress(socket.timeout):
                    if channel.recv(200).endswith(awaited):
                        return Echo(wire.OPEN)
    return Echo(wire.SILENT)


def _answers_ping(address: str, size: int, seconds: float) -> bool:
    version, nonce = family(address), os.urandom(8)
    padding = bytes(size - HEADERS[version] - len(nonce))  # zeros leave the checksum as it is
    with socket.socket(FAMILIES[version], socket.SOCK_RAW, protocol_number("icmp", version)) as channel:
        channel.setsockopt(*DO_NOT_FRAGMENT[version], 2)
        channel.connect((address, 0))
        channel.settimeout(seconds)
        for __ in range(2):
            with suppress(OSError):
                channel.send(_ping(version, nonce) + padding)
                deadline = time.monotonic() + seconds
                while time.monotonic() < deadline:
                    if nonce in channel.recv(200):
                        return True
    return False


def _ping(version: int, payload: bytes) -> bytes:
    if version == 6:
        return bytes([128]) + bytes(7) + payload  # the kernel adds this one's checksum
    total = 0x0800 + sum(struct.unpack("!4H", payload))
    return struct.pack("!BBH4x", 8, 0, 0xFFFF - total % 0xFFFF) + payload

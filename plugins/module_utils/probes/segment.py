"""What only root on the nodes' own segment can see: who holds an address, who offers leases, and VRRP adverts."""

from __future__ import annotations

import os
import socket
import struct
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ..lookup import read_name

EVERY_PROTOCOL, IPV4, ARP = 0x0003, 0x0800, 0x0806
COOKIE = b"\x63\x82\x53\x63"
ROUTER, RESOLVERS, HOST_NAME, DOMAIN, MTU, LEASE, KIND, SERVER, SEARCH = 3, 6, 12, 15, 26, 51, 53, 54, 119


class Offer(NamedTuple):
    mac: str
    server: str
    address: str
    routers: tuple[str, ...]
    resolvers: tuple[str, ...]
    search: tuple[str, ...]
    host_name: str
    mtu: int
    lease: int


def _raw(mac: str) -> bytes:
    return bytes.fromhex(mac.replace(":", ""))


class Segment:
    def __init__(self, interface: str, address: str) -> None:
        self.interface, self.address = interface, address

    def _sniff(self, seconds: float, send: Callable[[socket.socket], None]) -> Iterator[tuple[int, bytes, bytes]]:
        """Each frame's type, sender and payload. `send` is called at the start and again halfway."""
        with socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(EVERY_PROTOCOL)) as tap:
            tap.bind((self.interface, 0))
            tap.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
            for __ in range(2):
                send(tap)
                deadline = time.monotonic() + seconds / 2
                while (left := deadline - time.monotonic()) > 0:
                    tap.settimeout(left)
                    with suppress(socket.timeout):
                        payload, origin = tap.recvfrom(2000)
                        yield origin[1], origin[4], payload

    def holders(self, addresses: Iterable[str]) -> dict[str, set[str]]:
        """The MACs that answer ARP for each address."""
        asked, found = set(addresses), dict[str, set[str]]()

        def ask(tap: socket.socket) -> None:
            head = struct.pack("!HHBBH", 1, IPV4, 6, 4, 1) + tap.getsockname()[4] + socket.inet_aton(self.address)
            for address in asked:
                tap.sendto(head + bytes(6) + socket.inet_aton(address), (self.interface, ARP, 0, 0, b"\xff" * 6))

        for kind, __, packet in self._sniff(0.6, ask):
            if kind == ARP and packet[6:8] == b"\0\2" and (sender := socket.inet_ntoa(packet[14:18])) in asked:
                found.setdefault(sender, set()).add(packet[8:14].hex(":"))
        return found

    def offers(self, macs: Iterable[str]) -> dict[tuple[str, bool], set[Offer]]:
        """By MAC, and by whether the DISCOVER had a client identifier. No offer is taken up, so no lease is made."""
        attempts = {os.urandom(4): (mac, identified) for mac in macs for identified in (False, True)}
        found: dict[tuple[str, bool], set[Offer]] = {attempt: set() for attempt in attempts.values()}

        def discover(__: socket.socket) -> None:
            # An ordinary socket, whose broadcasts also reach a server on this very host.
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
                for option, value in (
                    (socket.SO_BROADCAST, b"\1\0\0\0"),
                    (socket.SO_REUSEADDR, b"\1\0\0\0"),
                    (socket.SO_BINDTODEVICE, self.interface.encode()),
                ):
                    sender.setsockopt(socket.SOL_SOCKET, option, value)
                with suppress(OSError):
                    sender.bind(("", 68))
                for transaction, (mac, identified) in attempts.items():
                    sender.sendto(_discover(transaction, mac, identified), ("255.255.255.255", 67))
                    time.sleep(0.003)

        for kind, __, packet in self._sniff(2.4, discover):
            start = (packet[0] & 15) * 4 if kind == IPV4 and packet[9:10] == b"\x11" else len(packet)
            message = packet[start + 8 :]
            if message[:1] == b"\2" and message[4:8] in attempts and message[236:240] == COOKIE:
                with suppress(IndexError, ValueError, OSError):
                    found[attempts[message[4:8]]].add(_offer(message, socket.inet_ntoa(packet[12:16])))
        return found

    def adverts(self) -> set[tuple[int, str]]:
        """The router id and sender of each multicast VRRP advert. Unicast ones cannot be seen."""
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as member:
            group = socket.inet_aton("224.0.0.18") + socket.inet_aton(self.address)
            member.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, group)
            packets = (
                packet
                for kind, __, packet in self._sniff(2.4, lambda tap: None)
                if kind == IPV4 and packet[9:10] == b"\x70"
            )
            return {(packet[(packet[0] & 15) * 4 + 1], socket.inet_ntoa(packet[12:16])) for packet in packets}


def _discover(transaction: bytes, mac: str, identified: bool) -> bytes:
    options = bytes([KIND, 1, 1, 55, 7, 1, ROUTER, RESOLVERS, HOST_NAME, DOMAIN, MTU, SEARCH])
    if identified:  # a DUID, unlike whatever the node sent at its last boot
        options += bytes([61, 15, 255, 0, 0, 0, 1, 0, 3, 0, 1]) + _raw(mac)
    head = b"\1\1\6\0" + transaction + b"\0\0\x80\0" + bytes(16) + _raw(mac) + bytes(202)
    return (head + COOKIE + options + b"\xff").ljust(300, b"\0")


def _offer(message: bytes, sender: str) -> Offer:
    options, offset = dict[int, bytes](), 240
    while offset < len(message) and (code := message[offset]) != 255:
        size = message[offset + 1] if code else -1
        options[code] = options.get(code, b"") + message[offset + 2 : offset + 2 + size]
        offset += 2 + size

    def addresses(code: int) -> tuple[str, ...]:
        data = options.get(code, b"")
        return tuple(socket.inet_ntoa(data[start : start + 4]) for start in range(0, len(data), 4))

    def text(code: int) -> str:
        return options.get(code, b"").rstrip(b"\0").decode(errors="replace").lower()

    search, offset = text(DOMAIN).split(), 0
    while offset < len(options.get(SEARCH, b"")):
        name, offset = read_name(options[SEARCH], offset)
        search.append(name)
    numbers = [int.from_bytes(options.get(code, b""), "big") for code in (MTU, LEASE)]
    identity = (message[28:34].hex(":"), (*addresses(SERVER), sender)[0], socket.inet_ntoa(message[16:20]))
    return Offer(
        *identity, addresses(ROUTER), addresses(RESOLVERS), tuple(search), text(HOST_NAME), numbers[0], numbers[1]
    )

"""A DHCP client that can speak for any MAC."""

from __future__ import annotations

import os
import socket
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from .._core import sockets
from .._dhcp import firmware
from .._dns.lookup import read_name
from .segment import IPV4, Segment, frames

COOKIE = b"\x63\x82\x53\x63"
NETMASK, ROUTER, RESOLVERS, HOST_NAME, DOMAIN, MTU, NTP, ASKED, LEASE, KIND, SERVER = (
    1,
    3,
    6,
    12,
    15,
    26,
    42,
    50,
    51,
    53,
    54,
)
WANTED, VENDOR, CLIENT, BOOT_FILE, USER_CLASS, ARCHITECTURE, SEARCH, ROUTES = 55, 60, 61, 67, 77, 93, 119, 121
DISCOVER, REQUEST, ACK, RELEASE, INFORM = 1, 3, 5, 7, 8
NOBODY = "0.0.0.0"
ROUND = 1.2  # seconds between tries
QUIET = 4.5  # a server may first ping an address, for three


class Offer(NamedTuple):
    kind: int
    server: str
    address: str
    prefix: int | None
    routers: tuple[str, ...]
    routes: tuple[tuple[str, str], ...]  # a range, and its router
    resolvers: tuple[str, ...]
    search: tuple[str, ...]
    ntp: tuple[str, ...]
    host_name: str
    mtu: int
    lease: int
    boot_server: str
    boot_file: str
    vendor: str


class Asker(NamedTuple):
    mac: str
    is_identified: bool = False  # by a DUID, unlike whatever the node sent at its last boot
    firmware: str = ""  # that boots it from the network

    @property
    def options(self) -> dict[int, bytes]:
        if self.is_identified:
            return {CLIENT: bytes([255, 0, 0, 0, 1, 0, 3, 0, 1]) + _raw(self.mac)}
        if not self.firmware:
            return {}
        code = firmware.ARCHITECTURES.get(self.firmware, firmware.ARCHITECTURES["uefi"])[0]
        vendor = firmware.HTTP_VENDOR_CLASS if self.firmware == firmware.HTTP else "PXEClient"
        as_ipxe = {USER_CLASS: firmware.IPXE_USER_CLASS.encode()} if self.firmware == firmware.IPXE else {}
        return {ARCHITECTURE: code.to_bytes(2, "big"), VENDOR: f"{vendor}:Arch:{code:05}".encode(), **as_ipxe}


def offers(
    segment: Segment, askers: Iterable[Asker], patience: float = QUIET, *, has_their_mac: bool = False
) -> dict[Asker, set[Offer]]:
    """No offer is taken up, so no lease is made. It waits a little after the last one, for a second server's."""
    messages = {
        asker: _message(DISCOVER, asker.mac, asker.options, wants_broadcast=not has_their_mac) for asker in askers
    }
    return _converse(segment, messages, 2 * ROUND, patience)


def subnet_options(segment: Segment, mac: str) -> set[Offer]:
    """What a server tells a machine that has its address already."""
    return _converse(segment, {Asker(mac): _message(INFORM, mac, {}, segment.address)}, 0, 2 * ROUND)[Asker(mac)]


def take(segment: Segment, mac: str, offer: Offer) -> Offer | None:
    """The lease, unless the server refuses it or says nothing."""
    request = _message(REQUEST, mac, {ASKED: socket.inet_aton(offer.address), SERVER: socket.inet_aton(offer.server)})
    answers = _converse(segment, {Asker(mac): request}, 0, 4 * QUIET)[Asker(mac)]
    return next((answer for answer in answers if answer.kind == ACK), None)


def give_back(mac: str, address: str, server: str) -> None:
    """From the machine that has the address."""
    with suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as channel:
        channel.settimeout(sockets.DATAGRAM_TIMEOUT)
        channel.bind((address, 68))
        for __ in range(2):  # nothing answers it, and the first may have to wait for ARP
            channel.sendto(_message(RELEASE, mac, {SERVER: socket.inet_aton(server)}, address), (server, 67))
            time.sleep(0.15)


def _converse(
    segment: Segment, messages: Mapping[Asker, bytes], at_least: float, patience: float
) -> dict[Asker, set[Offer]]:
    """Repeats what is unanswered, until nothing new has come for `patience`."""
    by_transaction = {message[4:8]: asker for asker, message in messages.items()}
    found: dict[Asker, set[Offer]] = {asker: set() for asker in messages}
    started = progressed = time.monotonic()
    next_round = started
    with segment.tap() as tap:
        while (now := time.monotonic()) < started + at_least or (
            not all(found.values()) and now < progressed + patience
        ):
            if now >= next_round:
                _broadcast(segment, [message for asker, message in messages.items() if not found[asker]])
                next_round = time.monotonic() + ROUND
            for transaction, offer in _replies(tap):
                if (asker := by_transaction.get(transaction)) and offer not in found[asker]:
                    found[asker].add(offer)
                    progressed = time.monotonic()
    return found


def _broadcast(segment: Segment, messages: Iterable[bytes]) -> None:
    """From an ordinary socket, whose broadcasts also reach a server on this very host."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        sender.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        sender.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        sender.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, segment.interface.encode())
        with suppress(OSError):
            sender.bind(("", 68))
        for message in messages:
            with suppress(PermissionError):  # this host's own firewall
                sender.sendto(message, ("255.255.255.255", 67))
            time.sleep(0.002)


def _replies(tap: socket.socket) -> Iterator[tuple[bytes, Offer]]:
    for kind, __, packet in frames(tap, 0.2):
        start = (packet[0] & 15) * 4 if kind == IPV4 and packet[9:10] == b"\x11" else len(packet)
        message = packet[start + 8 :]
        if message[:1] == b"\2" and message[236:240] == COOKIE:
            with suppress(IndexError, ValueError, OSError):
                yield message[4:8], _offer(message, socket.inet_ntoa(packet[12:16]))


def _raw(mac: str) -> bytes:
    return bytes.fromhex(mac.replace(":", ""))


def _message(
    kind: int, mac: str, more: Mapping[int, bytes], own_address: str = NOBODY, *, wants_broadcast: bool = False
) -> bytes:
    """A node is answered at its own MAC, past other routes and filters than a broadcast meets."""
    wanted = bytes([NETMASK, ROUTES, ROUTER, RESOLVERS, HOST_NAME, DOMAIN, MTU, NTP, VENDOR, BOOT_FILE, SEARCH])
    options = {KIND: bytes([kind]), **more, **({} if kind == RELEASE else {WANTED: wanted})}
    flags = b"\x80\0" if wants_broadcast else b"\0\0"
    head = b"\1\1\6\0" + os.urandom(4) + bytes(2) + flags + socket.inet_aton(own_address) + bytes(12) + _raw(mac)
    tail = b"".join(bytes([code, len(value)]) + value for code, value in options.items())
    return (head + bytes(202) + COOKIE + tail + b"\xff").ljust(300, b"\0")


def _offer(message: bytes, sender: str) -> Offer:
    options, offset = dict[int, bytes](), 240
    while offset < len(message) and (code := message[offset]) != 255:
        size = message[offset + 1] if code else -1
        options[code] = options.get(code, b"") + message[offset + 2 : offset + 2 + size]
        offset += 2 + size

    def addresses(code: int) -> tuple[str, ...]:
        data = options.get(code, b"")
        return tuple(socket.inet_ntoa(data[start : start + 4]) for start in range(0, len(data), 4))

    def text(data: bytes) -> str:
        return data.partition(b"\0")[0].decode(errors="replace")

    def number(code: int) -> int:
        return int.from_bytes(options.get(code, b""), "big")

    search, offset = text(options.get(DOMAIN, b"")).lower().split(), 0
    while offset < len(options.get(SEARCH, b"")):
        name, offset = read_name(options[SEARCH], offset)
        search.append(name)
    routes = tuple(_routes(options.get(ROUTES, b"")))
    return Offer(
        kind=number(KIND),
        server=(*addresses(SERVER), sender)[0],
        address=socket.inet_ntoa(message[16:20]),
        prefix=bin(number(NETMASK)).count("1") if NETMASK in options else None,
        # RFC 3442: a client that is given routes ignores the routers.
        routers=tuple(router for cidr, router in routes if cidr.endswith("/0")) if routes else addresses(ROUTER),
        routes=routes,
        resolvers=addresses(RESOLVERS),
        search=tuple(domain.strip(".") for domain in search),
        ntp=addresses(NTP),
        host_name=text(options.get(HOST_NAME, b"")).lower(),
        mtu=number(MTU),
        lease=number(LEASE),
        boot_server=socket.inet_ntoa(message[20:24]),
        boot_file=text(options.get(BOOT_FILE, message[108:236])),
        vendor=text(options.get(VENDOR, b"")),
    )


def _routes(data: bytes) -> Iterator[tuple[str, str]]:
    while data:
        end = 1 + (data[0] + 7) // 8
        yield f"{socket.inet_ntoa(data[1:end].ljust(4, bytes(1)))}/{data[0]}", socket.inet_ntoa(data[end : end + 4])
        data = data[end + 4 :]

"""A DHCP client that can ask in the name of any MAC. It has its own wire format, because a host has no library."""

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
from .arguments import ProbeTimeouts
from .measurements import DhcpOffer
from .segment import IPV4, NetworkSegment, ipv4_header_length, receive_frames

MAGIC_COOKIE = b"\x63\x82\x53\x63"
BOOT_REPLY, UDP_PROTOCOL = b"\2", b"\x11"
NO_ADDRESS = "0.0.0.0"
DISCOVER, REQUEST, ACK, RELEASE, INFORM = 1, 3, 5, 7, 8

# Option codes.
PAD = 0
NETMASK = 1
ROUTER = 3
RESOLVERS = 6
HOST_NAME = 12
DOMAIN = 15
MTU = 26
NTP = 42
REQUESTED_ADDRESS = 50
LEASE_TIME = 51
MESSAGE_TYPE = 53
SERVER_ID = 54
PARAMETER_LIST = 55
VENDOR_CLASS = 60
CLIENT_ID = 61
BOOT_FILE = 67
USER_CLASS = 77
ARCHITECTURE = 93
SEARCH = 119
ROUTES = 121
END = 255
WANTED_OPTIONS = (NETMASK, ROUTES, ROUTER, RESOLVERS, HOST_NAME, DOMAIN, MTU, NTP, VENDOR_CLASS, BOOT_FILE, SEARCH)


class DhcpIdentity(NamedTuple):
    """How a machine presents itself to a DHCP server."""

    mac: str
    has_client_id: bool = False  # a DUID, which differs from whatever the node sent at its last boot
    firmware: str = ""  # that boots it from the network

    @property
    def options(self) -> dict[int, bytes]:
        if self.has_client_id:
            return {CLIENT_ID: bytes([255, 0, 0, 0, 1, 0, 3, 0, 1]) + _mac_bytes(self.mac)}
        if not self.firmware:
            return {}
        code = firmware.ARCHITECTURES.get(self.firmware, firmware.ARCHITECTURES["uefi"])[0]
        vendor = firmware.HTTP_VENDOR_CLASS if self.firmware == firmware.HTTP else "PXEClient"
        options = {ARCHITECTURE: code.to_bytes(2, "big"), VENDOR_CLASS: f"{vendor}:Arch:{code:05}".encode()}
        if self.firmware == firmware.IPXE:
            options[USER_CLASS] = firmware.IPXE_USER_CLASS.encode()
        return options


OffersByIdentity = dict[DhcpIdentity, list[DhcpOffer]]


class DhcpProbe:
    """Talks to the DHCP servers of one segment."""

    def __init__(self, segment: NetworkSegment, timeouts: ProbeTimeouts) -> None:
        self.segment = segment
        self.timeouts = timeouts

    def discover(self, identities: Iterable[DhcpIdentity], timeout: float, *, has_their_mac: bool) -> OffersByIdentity:
        """Collect offers, and accept none, so that no lease is made. Wait a little for a second server's offers."""
        messages = {
            identity: _message(DISCOVER, identity.mac, identity.options, wants_broadcast=not has_their_mac)
            for identity in identities
        }
        return self._exchange(messages, timeout, at_least=2 * self.timeouts["dhcp_retry"])

    def inform(self, mac: str) -> list[DhcpOffer]:
        """Return what the servers tell a machine that already has its address."""
        identity = DhcpIdentity(mac)
        message = _message(INFORM, mac, {}, self.segment.address)
        return self._exchange({identity: message}, 2 * self.timeouts["dhcp_retry"])[identity]

    def request(self, mac: str, offer: DhcpOffer) -> DhcpOffer | None:
        """Accept an offer, and return the lease. Return None if the server refuses it, or does not answer."""
        identity = DhcpIdentity(mac)
        options = {REQUESTED_ADDRESS: socket.inet_aton(offer["address"]), SERVER_ID: socket.inet_aton(offer["server"])}
        replies = self._exchange({identity: _message(REQUEST, mac, options)}, 4 * self.timeouts["dhcp_offer"])
        return next((reply for reply in replies[identity] if reply["message_type"] == ACK), None)

    def _exchange(
        self, messages: Mapping[DhcpIdentity, bytes], timeout: float, at_least: float = 0
    ) -> OffersByIdentity:
        """Repeat the messages that have no reply, until nothing new has come for `timeout` seconds."""
        by_transaction = {message[4:8]: identity for identity, message in messages.items()}
        replies: OffersByIdentity = {identity: [] for identity in messages}
        started = last_reply = next_try = time.monotonic()
        with self.segment.open_tap() as tap:
            while True:
                now = time.monotonic()
                unanswered = [message for identity, message in messages.items() if not replies[identity]]
                if now >= started + at_least and (not unanswered or now >= last_reply + timeout):
                    return replies
                if now >= next_try:
                    self._broadcast(unanswered)
                    next_try = time.monotonic() + self.timeouts["dhcp_retry"]
                for transaction, reply in _receive_replies(tap):
                    identity = by_transaction.get(transaction)
                    if identity and reply not in replies[identity]:
                        replies[identity].append(reply)
                        last_reply = time.monotonic()

    def _broadcast(self, messages: Iterable[bytes]) -> None:
        """Send from an ordinary socket, because its broadcasts also reach a server on this same host."""
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
            sender.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
            sender.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            sender.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, self.segment.interface.encode())
            with suppress(OSError):
                sender.bind(("", 68))
            for message in messages:
                with suppress(PermissionError):  # this host's own firewall
                    sender.sendto(message, ("255.255.255.255", 67))
                time.sleep(0.002)


def release(mac: str, address: str, server: str) -> None:
    """Give a lease back. Call this on the machine that has the address."""
    with suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as channel:
        channel.settimeout(sockets.DATAGRAM_TIMEOUT)
        channel.bind((address, 68))
        for __ in range(2):  # nothing answers it, and the first may have to wait for ARP
            channel.sendto(_message(RELEASE, mac, {SERVER_ID: socket.inet_aton(server)}, address), (server, 67))
            time.sleep(0.15)


def _receive_replies(tap: socket.socket) -> Iterator[tuple[bytes, DhcpOffer]]:
    """Yield each reply that arrives within a moment, with its transaction id."""
    for ether_type, __, packet in receive_frames(tap, 0.2):
        if ether_type != IPV4 or packet[9:10] != UDP_PROTOCOL:
            continue
        message = packet[ipv4_header_length(packet) + 8 :]
        if message[:1] == BOOT_REPLY and message[236:240] == MAGIC_COOKIE:
            with suppress(IndexError, ValueError, OSError):
                yield message[4:8], _parse_offer(message, socket.inet_ntoa(packet[12:16]))


def _mac_bytes(mac: str) -> bytes:
    return bytes.fromhex(mac.replace(":", ""))


def _message(
    message_type: int,
    mac: str,
    extra_options: Mapping[int, bytes],
    own_address: str = NO_ADDRESS,
    *,
    wants_broadcast: bool = False,
) -> bytes:
    """Build a message. A real node is answered at its own MAC, past other routes and filters than a broadcast."""
    options = {MESSAGE_TYPE: bytes([message_type]), **extra_options}
    if message_type != RELEASE:
        options[PARAMETER_LIST] = bytes(WANTED_OPTIONS)
    flags = b"\x80\0" if wants_broadcast else b"\0\0"
    head = b"\1\1\6\0" + os.urandom(4) + bytes(2) + flags + socket.inet_aton(own_address) + bytes(12) + _mac_bytes(mac)
    tail = b"".join(bytes([code, len(value)]) + value for code, value in options.items())
    return (head + bytes(202) + MAGIC_COOKIE + tail + bytes([END])).ljust(300, b"\0")


def _parse_offer(message: bytes, sender: str) -> DhcpOffer:
    options = _parse_options(message)

    def addresses(code: int) -> list[str]:
        data = options.get(code, b"")
        return [socket.inet_ntoa(data[start : start + 4]) for start in range(0, len(data), 4)]

    def number(code: int) -> int:
        return int.from_bytes(options.get(code, b""), "big")

    routes = _parse_routes(options.get(ROUTES, b""))
    routers = addresses(ROUTER)
    if routes:  # RFC 3442: a client that is given routes ignores the routers
        routers = [router for cidr, router in routes if cidr.endswith("/0")]
    return DhcpOffer(
        message_type=number(MESSAGE_TYPE),
        server=(*addresses(SERVER_ID), sender)[0],
        address=socket.inet_ntoa(message[16:20]),
        prefix=bin(number(NETMASK)).count("1") if NETMASK in options else None,
        routers=routers,
        routes=routes,
        resolvers=addresses(RESOLVERS),
        search=_parse_search_list(options),
        ntp=addresses(NTP),
        host_name=_text(options.get(HOST_NAME, b"")).lower(),
        mtu=number(MTU),
        lease=number(LEASE_TIME),
        boot_server=socket.inet_ntoa(message[20:24]),
        boot_file=_text(options.get(BOOT_FILE, message[108:236])),
        vendor=_text(options.get(VENDOR_CLASS, b"")),
    )


def _parse_options(message: bytes) -> dict[int, bytes]:
    """Return the options by code. The parts of an option that is repeated are joined (RFC 3396)."""
    options: dict[int, bytes] = {}
    offset = 240
    while offset < len(message) and message[offset] != END:
        code = message[offset]
        if code == PAD:
            offset += 1
            continue
        end = offset + 2 + message[offset + 1]
        options[code] = options.get(code, b"") + message[offset + 2 : end]
        offset = end
    return options


def _parse_search_list(options: Mapping[int, bytes]) -> list[str]:
    domains = _text(options.get(DOMAIN, b"")).lower().split()
    offset = 0
    while offset < len(options.get(SEARCH, b"")):
        name, offset = read_name(options[SEARCH], offset)
        domains.append(name)
    return [domain.strip(".") for domain in domains]


def _parse_routes(data: bytes) -> list[tuple[str, str]]:
    routes = []
    while data:
        prefix = data[0]
        end = 1 + (prefix + 7) // 8
        network = socket.inet_ntoa(data[1:end].ljust(4, bytes(1)))
        routes.append((f"{network}/{prefix}", socket.inet_ntoa(data[end : end + 4])))
        data = data[end + 4 :]
    return routes


def _text(data: bytes) -> str:
    return data.partition(b"\0")[0].decode(errors="replace")

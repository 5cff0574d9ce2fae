"""What only root on the nodes' own segment can see: who has an address or a MAC, and VRRP advertisements."""

from __future__ import annotations

import socket
import struct
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from ipaddress import ip_network
from typing import NamedTuple

from .._core.addresses import of_family, within
from .._core.concurrency import concurrently

EVERY_PROTOCOL, IPV4, ARP = 0x0003, 0x0800, 0x0806
ARP_REPLY = b"\0\2"
VRRP_PROTOCOL = b"\x70"
VRRP_GROUP = "224.0.0.18"
SO_RCVBUFFORCE = 33
RECEIVE_BUFFER = 1 << 24  # bytes
REQUESTS_AT_ONCE, PAUSE_SECONDS = 50, 0.01
LARGEST_SCANNED_SUBNET = 4096  # addresses
ARP_SECONDS, SCAN_SECONDS = 0.6, 0.8


class EthernetFrame(NamedTuple):
    ether_type: int
    sender: str
    payload: bytes


class NetworkSegment(NamedTuple):
    interface: str
    address: str = "0.0.0.0"
    network: str = "0.0.0.0/32"

    def open_tap(self) -> socket.socket:
        """Open a socket that receives every frame on the interface."""
        tap = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, 0)
        tap.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER)  # as far as net.core.rmem_max allows
        with suppress(PermissionError):  # the root of an unprivileged container may not go beyond that
            tap.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, RECEIVE_BUFFER)
        tap.bind((self.interface, EVERY_PROTOCOL))
        return tap

    def arp(self, addresses: Iterable[str]) -> dict[str, set[str]]:
        """Return the MACs that answer ARP for each address. An address that nobody has is left out."""
        asked = set(addresses)
        macs_by_address: dict[str, set[str]] = {}
        if not asked:
            return macs_by_address
        for ether_type, __, packet in self._capture(ARP_SECONDS, lambda tap: self._send_arp_requests(tap, asked)):
            if ether_type == ARP and packet[6:8] == ARP_REPLY:
                sender = socket.inet_ntoa(packet[14:18])
                if sender in asked:
                    macs_by_address.setdefault(sender, set()).add(packet[8:14].hex(":"))
        return macs_by_address

    def subnet_addresses(self) -> list[str]:
        """Return each address of the subnet, or none if there are too many to ask for."""
        network = ip_network(self.network)
        if network.num_addresses > LARGEST_SCANNED_SUBNET:
            return []
        return [str(address) for address in network.hosts()]

    def macs_in_use(self) -> set[str]:
        """Return the MACs on the segment. A machine may have any address, so ask for all, and ping all IPv6 nodes."""

        def ask(tap: socket.socket) -> Iterator[EthernetFrame]:
            yield from self._send_arp_requests(tap, self.subnet_addresses())
            with suppress(OSError), socket.socket(socket.AF_INET6, socket.SOCK_RAW, socket.IPPROTO_ICMPV6) as ping:
                ping.sendto(bytes([128]) + bytes(7), ("ff02::1", 0, 0, socket.if_nametoindex(self.interface)))

        return {frame.sender for frame in self._capture(SCAN_SECONDS, ask)}

    def vrrp_adverts(self, seconds: float) -> list[tuple[int, str]]:
        """Return the router id and the sender of each multicast advertisement. Unicast ones cannot be seen."""
        adverts = set()
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as member:
            group = socket.inet_aton(VRRP_GROUP) + socket.inet_aton(self.address)
            member.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, group)
            for ether_type, __, packet in self._capture(seconds, lambda tap: ()):
                if ether_type == IPV4 and packet[9:10] == VRRP_PROTOCOL:
                    adverts.add((packet[ipv4_header_length(packet) + 1], socket.inet_ntoa(packet[12:16])))
        return sorted(adverts)

    def _capture(
        self, seconds: float, send: Callable[[socket.socket], Iterable[EthernetFrame]]
    ) -> Iterator[EthernetFrame]:
        """Yield the frames that arrive. Call `send` at the start, and again halfway. It yields those meanwhile."""
        with self.open_tap() as tap:
            for __ in range(2):
                yield from send(tap)
                yield from receive_frames(tap, seconds / 2)

    def _send_arp_requests(self, tap: socket.socket, addresses: Iterable[str]) -> Iterator[EthernetFrame]:
        """Ask for each address, and yield the frames that arrive meanwhile. A small buffer could not hold them all."""
        head = struct.pack("!HHBBH", 1, IPV4, 6, 4, 1) + tap.getsockname()[4] + socket.inet_aton(self.address)
        for count, address in enumerate(addresses):
            with suppress(OSError):  # a filter may drop it as it leaves
                tap.sendto(head + bytes(6) + socket.inet_aton(address), (self.interface, ARP, 0, 0, b"\xff" * 6))
            if (count + 1) % REQUESTS_AT_ONCE == 0:
                yield from receive_frames(tap, PAUSE_SECONDS)


def other_machines_with(
    addresses: Iterable[str], segments: Sequence[NetworkSegment], own_macs: Iterable[str]
) -> dict[str, list[str]]:
    """Return the other machines' MACs that answer for each IPv4 address on one of the segments."""
    asked = of_family(addresses, 4)
    replies = concurrently(lambda segment: segment.arp(ip for ip in asked if within(ip, segment.network)), segments)
    found = {}
    for macs_by_address in replies.values():
        for address, macs in macs_by_address.items():
            others = macs.difference(own_macs)
            if others:
                found[address] = sorted(others)
    return found


def receive_frames(tap: socket.socket, seconds: float) -> Iterator[EthernetFrame]:
    """Yield the frames that arrive at a tap within this time."""
    deadline = time.monotonic() + seconds
    remaining = seconds
    while remaining > 0:
        tap.settimeout(remaining)
        with suppress(socket.timeout):
            payload, origin = tap.recvfrom(2000)
            yield EthernetFrame(origin[1], origin[4].hex(":"), payload)
        remaining = deadline - time.monotonic()


def ipv4_header_length(packet: bytes) -> int:
    return (packet[0] & 15) * 4

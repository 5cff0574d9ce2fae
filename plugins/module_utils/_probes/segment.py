"""What only root on the nodes' own segment can see: who holds an address or a MAC, and VRRP adverts."""

from __future__ import annotations

import socket
import struct
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from ipaddress import ip_network
from typing import NamedTuple

EVERY_PROTOCOL, IPV4, ARP = 0x0003, 0x0800, 0x0806
SO_RCVBUFFORCE = 33
LARGEST_SWEPT = 4096  # addresses


class Frame(NamedTuple):
    kind: int
    sender: str
    payload: bytes


class Segment(NamedTuple):
    interface: str
    address: str = "0.0.0.0"
    network: str = "0.0.0.0/32"

    def tap(self) -> socket.socket:
        tap = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, 0)
        tap.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 1 << 24)
        tap.bind((self.interface, EVERY_PROTOCOL))
        return tap

    def _sniff(self, seconds: float, send: Callable[[socket.socket], None]) -> Iterator[Frame]:
        """`send` is called at the start and again halfway."""
        with self.tap() as tap:
            for __ in range(2):
                send(tap)
                yield from frames(tap, seconds / 2)

    def _ask_for(self, tap: socket.socket, addresses: Iterable[str]) -> None:
        head = struct.pack("!HHBBH", 1, IPV4, 6, 4, 1) + tap.getsockname()[4] + socket.inet_aton(self.address)
        for count, address in enumerate(addresses):
            with suppress(OSError):  # a filter may drop it as it leaves
                tap.sendto(head + bytes(6) + socket.inet_aton(address), (self.interface, ARP, 0, 0, b"\xff" * 6))
            if count % 50 == 49:
                time.sleep(0.01)

    def holders(self, addresses: Iterable[str]) -> dict[str, set[str]]:
        """The MACs that answer ARP for each address."""
        asked, found = set(addresses), dict[str, set[str]]()
        for kind, __, packet in self._sniff(0.6, lambda tap: self._ask_for(tap, asked)) if asked else ():
            if kind == ARP and packet[6:8] == b"\0\2" and (sender := socket.inet_ntoa(packet[14:18])) in asked:
                found.setdefault(sender, set()).add(packet[8:14].hex(":"))
        return found

    def sweep(self) -> list[str]:
        """Each address of the subnet, unless there are too many to ask for."""
        network = ip_network(self.network)
        return [str(address) for address in network.hosts()] if network.num_addresses <= LARGEST_SWEPT else []

    def macs_in_use(self) -> set[str]:
        """A machine may be up at any address, so this asks for each of the subnet, and pings all that have IPv6."""

        def ask(tap: socket.socket) -> None:
            self._ask_for(tap, self.sweep())
            with suppress(OSError), socket.socket(socket.AF_INET6, socket.SOCK_RAW, socket.IPPROTO_ICMPV6) as ping:
                ping.sendto(bytes([128]) + bytes(7), ("ff02::1", 0, 0, socket.if_nametoindex(self.interface)))

        return {frame.sender for frame in self._sniff(0.8, ask)}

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


def frames(tap: socket.socket, seconds: float) -> Iterator[Frame]:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        tap.settimeout(left)
        with suppress(socket.timeout):
            payload, origin = tap.recvfrom(2000)
            yield Frame(origin[1], origin[4].hex(":"), payload)

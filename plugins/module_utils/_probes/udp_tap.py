"""Records our probes' datagrams to a UDP port that something else has, such as a running overlay's.

A raw socket gets a copy of each datagram that has passed the node's firewall. Nothing is answered: many CNIs keep
their port out of connection tracking, and an answer could then be dropped where the real traffic passes.
"""

from __future__ import annotations

import ctypes
import socket
import struct

from .._core.addresses import family
from .machine import GREETING, SOCKET_FAMILIES

SO_ATTACH_FILTER = 26
UDP_HEADER = 8
# Classic BPF. Only IPv4 gives a raw socket the IP header.
SKIP_IP_HEADER = {4: (0xB1, 0, 0, 0), 6: (0x01, 0, 0, 0)}  # X = its length; X = 0
ONLY_GREETINGS = (
    (0x40, 0, 0, UDP_HEADER),  # load the four bytes at X + 8
    (0x15, 0, 1, int.from_bytes(GREETING[:4], "big")),
    (0x06, 0, 0, 128),  # keep
    (0x06, 0, 0, 0),  # drop
)


def open_udp_tap(address: str) -> socket.socket:
    """Open a socket that gets only our greetings, because a busy overlay would flood it. This needs root."""
    program = (SKIP_IP_HEADER[family(address)], *ONLY_GREETINGS)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *instruction) for instruction in program))
    tap = socket.socket(SOCKET_FAMILIES[family(address)], socket.SOCK_RAW, socket.IPPROTO_UDP)
    try:
        tap.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, struct.pack("HP", len(program), ctypes.addressof(code)))
        tap.bind((address, 0))
    except OSError:
        tap.close()
        raise
    return tap


def greeted_service(datagram: bytes) -> str | None:
    """Return the service, such as `udp/8472`, to which a greeting was sent. Return None for any other datagram."""
    if not datagram[UDP_HEADER:].startswith(GREETING):
        return None
    return f"udp/{int.from_bytes(datagram[2:4], 'big')}"

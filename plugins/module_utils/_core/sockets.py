"""What this machine's own resolver and routes say about an address."""

from __future__ import annotations

import socket

DATAGRAM_TIMEOUT = 0.75


def datagram_socket(host: str, port: int) -> socket.socket:
    family, kind, *__, target = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)[0]
    channel = socket.socket(family, kind)
    try:
        channel.settimeout(DATAGRAM_TIMEOUT)
        channel.connect(target)
    except OSError:
        channel.close()
        raise
    return channel


def source_address(host: str) -> str | None:
    """The address that this host would use towards another. Sends nothing."""
    try:
        with datagram_socket(host, 9) as channel:
            return str(channel.getsockname()[0])
    except OSError:
        return None


def addresses_of(host: str) -> list[str]:
    try:
        return sorted({str(entry[4][0]) for entry in socket.getaddrinfo(host, None)})
    except OSError:
        return []

"""What this machine's own resolver and routes say about an address."""

from __future__ import annotations

import socket

DATAGRAM_TIMEOUT = 0.75


def datagram_socket(host: str, port: int) -> socket.socket:
    """Return a UDP socket that is connected to this host and port."""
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
    """Return the address that this host would use towards another, or None without a route. This sends nothing."""
    try:
        with datagram_socket(host, 9) as channel:
            return str(channel.getsockname()[0])
    except OSError:
        return None


def addresses_of(host: str) -> list[str]:
    """Look a host up with this machine's resolver. Return no address if that fails."""
    try:
        return sorted({str(found[4][0]) for found in socket.getaddrinfo(host, None)})
    except OSError:
        return []

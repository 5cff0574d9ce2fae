"""Single connections and datagrams, and the states in which they end. It needs nothing beyond Python."""

from __future__ import annotations

import errno
import socket
import ssl
from contextlib import suppress

from .sockets import DATAGRAM_TIMEOUT, datagram_socket

TIMEOUT = 1.5
SIMULATED_NODE = "day0.network stand-in"  # the common name in the certificate of our own listeners

# The states of a connection.
OPEN = "open"
REFUSED = "refused"
SILENT = "dropped"
REJECTED = "rejected by a firewall, or has no route"
UNTRIED = "not tried"  # the machine lacks the program or the privilege for it


def state_after(error: OSError) -> str:
    """Return the state of a connection that failed with this error."""
    if isinstance(error, ConnectionRefusedError):
        return REFUSED
    if error.errno in (errno.EHOSTUNREACH, errno.ENETUNREACH, errno.EACCES, errno.EPERM):
        return REJECTED
    return SILENT


def connect(host: str, port: int, seconds: float = TIMEOUT) -> str:
    """Open a TCP connection, close it again, and return its state."""
    try:
        socket.create_connection((host, port), seconds).close()
    except OSError as error:
        return state_after(error)
    return OPEN


def exchange(host: str, port: int, message: bytes, seconds: float = TIMEOUT) -> bytes:
    """Send a UDP datagram, again after each short timeout, and return the reply."""
    with datagram_socket(host, port) as channel:
        for __ in range(round(seconds / DATAGRAM_TIMEOUT) - 1):
            channel.send(message)
            with suppress(socket.timeout):
                return channel.recv(65535)
        channel.send(message)
        return channel.recv(65535)


def unverified_tls_context() -> ssl.SSLContext:
    """Return a context that accepts any certificate. Use it only where nothing secret is sent."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def speaks_tls(host: str, port: int, seconds: float) -> bool:
    """Return True if a real server completes a TLS handshake there.

    A load balancer with an empty pool accepts the connection, and then closes it. A simulated node that an interrupted
    rehearsal has left completes the handshake, and is known by its certificate.
    """
    try:
        with (
            socket.create_connection((host, port), seconds) as plain,
            unverified_tls_context().wrap_socket(plain) as secure,
        ):
            return SIMULATED_NODE.encode() not in (secure.getpeercert(binary_form=True) or b"")
    except OSError:
        return False


def serves_by_tftp(server: str, file: str) -> bool:
    """Return True if the server sends the file's first block. That comes from another port than the request went to."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as channel:
        channel.settimeout(TIMEOUT)
        for __ in range(2):
            with suppress(OSError):
                channel.sendto(b"\0\1" + file.encode() + b"\0octet\0", (server, 69))
                reply, sender = channel.recvfrom(1024)
                channel.sendto(b"\0\5\0\0\0", sender)  # an error ends the transfer
                return reply[:2] == b"\0\3"
    return False

"""Single questions to the network. It needs nothing beyond Python."""

from __future__ import annotations

import errno
import socket
import ssl
from contextlib import suppress

from .sockets import DATAGRAM_TIMEOUT, datagram_socket

TIMEOUT = 1.5
SIMULATED_NODE = "day0.network stand-in"  # the common name in the certificate of our own listeners
OPEN, REFUSED, SILENT, REJECTED = "open", "refused", "dropped", "rejected by a firewall, or has no route"


def state_after(error: OSError) -> str:
    if isinstance(error, ConnectionRefusedError):
        return REFUSED
    return REJECTED if error.errno in (errno.EHOSTUNREACH, errno.ENETUNREACH, errno.EACCES, errno.EPERM) else SILENT


def connect(host: str, port: int) -> str:
    try:
        socket.create_connection((host, port), TIMEOUT).close()
    except OSError as error:
        return state_after(error)
    return OPEN


def exchange(host: str, port: int, message: bytes, seconds: float = TIMEOUT) -> bytes:
    """By UDP, sent again after each spell of silence."""
    with datagram_socket(host, port) as channel:
        for __ in range(round(seconds / DATAGRAM_TIMEOUT) - 1):
            channel.send(message)
            with suppress(socket.timeout):
                return channel.recv(65535)
        channel.send(message)
        return channel.recv(65535)


def trusting() -> ssl.SSLContext:
    """Nothing secret is sent, so who answers is no matter."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def speaks_tls(host: str, port: int, seconds: float) -> bool:
    """Return True if a real server completes a TLS handshake there.

    A load balancer with an empty pool accepts the connection, and then closes it. A simulated node that an interrupted
    rehearsal has left completes the handshake, and is known by its certificate.
    """
    try:
        with socket.create_connection((host, port), seconds) as plain, trusting().wrap_socket(plain) as secure:
            return SIMULATED_NODE.encode() not in (secure.getpeercert(binary_form=True) or b"")
    except OSError:
        return False


def serves_by_tftp(server: str, file: str) -> bool:
    """Reads the first block only. It comes from another port than was asked."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as channel:
        channel.settimeout(TIMEOUT)
        for __ in range(2):
            with suppress(OSError):
                channel.sendto(b"\0\1" + file.encode() + b"\0octet\0", (server, 69))
                answer, sender = channel.recvfrom(1024)
                channel.sendto(b"\0\5\0\0\0", sender)  # an error ends the transfer
                return answer[:2] == b"\0\3"
    return False

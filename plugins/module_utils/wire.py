"""Single questions to the network. It needs nothing beyond Python."""

from __future__ import annotations

import errno
import socket
import ssl
import struct
import time

from . import tls
from .sockets import datagram_socket

TIMEOUT = 1.5
OPEN, REFUSED, SILENT, REJECTED = "open", "refused", "dropped", "rejected by a firewall, or has no route"
NTP_EPOCH = 2_208_988_800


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


def exchange(host: str, port: int, message: bytes) -> bytes:
    """By UDP, sent a second time after silence."""
    with datagram_socket(host, port) as channel:
        channel.send(message)
        try:
            return channel.recv(65535)
        except socket.timeout:
            channel.send(message)
            return channel.recv(65535)


def _trusting() -> ssl.SSLContext:
    """Nothing secret is sent, so who answers is no matter."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def https_status(host: str, port: int, path: str = "/") -> int | None:
    """None unless TLS and HTTP both answer."""
    try:
        with socket.create_connection((host, port), TIMEOUT) as plain, _trusting().wrap_socket(plain) as secure:
            return _status(secure, f"GET {path} HTTP/1.0")
    except OSError:
        return None


def speaks_tls(host: str, port: int, seconds: float) -> bool:
    """A balancer with an empty pool accepts, and then closes."""
    try:
        with socket.create_connection((host, port), seconds) as plain, _trusting().wrap_socket(plain):
            return True
    except OSError:
        return False


def proxy_status(proxy: str, port: int, target: str) -> int | None:
    try:
        with socket.create_connection((proxy, port), TIMEOUT * 2) as connection:
            return _status(connection, f"CONNECT {target} HTTP/1.0")
    except OSError:
        return None


def _status(connection: socket.socket, request: str) -> int | None:
    connection.sendall(request.encode() + b"\r\n\r\n")
    words = connection.recv(200).split()
    return int(words[1]) if len(words) > 1 and words[1].isdigit() else None


def certificate_problem(address: str, port: int, name: str, bundle: str | None) -> str | None:
    try:
        context = ssl.create_default_context()
        if bundle:
            tls.trust_as_named(context).load_verify_locations(cadata=bundle)
        with (
            socket.create_connection((address, port), TIMEOUT) as plain,
            context.wrap_socket(plain, server_hostname=name),
        ):
            return None
    except (OSError, ValueError) as error:
        return str(getattr(error, "verify_message", None) or getattr(error, "reason", None) or type(error).__name__)


def clock_offset(server: str) -> float:
    """Seconds by which an NTP server is ahead of this host."""
    answer = exchange(server, 123, b"\x23" + bytes(39) + b"\x01" * 8)
    if len(answer) < 48 or answer[0] >> 6 == 3 or answer[1] == 0:
        raise ConnectionRefusedError("it is not synchronised")
    seconds, fraction = struct.unpack("!II", answer[40:48])
    return float((seconds - NTP_EPOCH) % 2**32 + fraction / 2**32 - time.time())

"""One HTTP request, perhaps over TLS and through a proxy, with all that it shows of the way there."""

from __future__ import annotations

import hashlib
import os
import socket
import ssl
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from http.client import HTTPException, HTTPResponse
from typing import NamedTuple

from .._core import tls, wire
from .._core.addresses import as_address, within

SECONDS = 6  # a balancer may spend three on retries
OURS = "X-Day0"  # the header that marks our requests, and our listeners' answers
PADDING = "0" * 4000  # so that packets of full size go each way
NO_BACK_END = (None, 502, 503, 504)


class Proxy(NamedTuple):
    address: str
    port: int
    authorization: str = ""


class Request(NamedTuple):
    address: str
    port: int
    name: str
    path: str = "/"
    tls: bool = True
    trusted: str | None = None  # CAs beside the system's. None: the certificate is not checked
    proxy: Proxy | None = None


class Reply(NamedTuple):
    state: str  # of the first connection
    status: int | None = None
    listener: str = ""  # `<node>:<port>`, if one of ours answered
    is_intercepted: bool = False  # ours answered, and something on the way showed another certificate
    untrusted: str = ""
    proxy_status: int | None = None

    @property
    def is_served(self) -> bool:
        return self.status not in NO_BACK_END


def fetch(request: Request) -> Reply:
    with ExitStack() as stack:
        try:
            first_hop = (request.proxy or request)[:2]
            connection = stack.enter_context(socket.create_connection(first_hop, 2 * wire.TIMEOUT))
        except OSError as error:
            return Reply(wire.state_after(error))
        connection.settimeout(SECONDS)
        reply = Reply(wire.OPEN)
        try:
            if request.proxy:
                reply = reply._replace(proxy_status=_tunnel(connection, request, request.proxy))
                if reply.proxy_status != 200:
                    return reply
            shown = ""
            if request.tls:
                context = _context(request.trusted)
                connection = stack.enter_context(context.wrap_socket(connection, server_hostname=request.name))
                shown = fingerprint(connection.getpeercert(binary_form=True) or b"")
            head = f"GET {request.path} HTTP/1.1\r\nHost: {_bracketed(request.name)}\r\nConnection: close"
            answer = stack.enter_context(_ask(connection, f"{head}\r\n{OURS}: {PADDING}"))
            listener, __, own = answer.getheader(OURS, "").partition(" ")
            if listener:
                answer.read()
            return reply._replace(
                status=answer.status, listener=listener, is_intercepted=bool(listener) and request.tls and own != shown
            )
        except ssl.SSLCertVerificationError as error:
            return reply._replace(untrusted=error.verify_message)
        except (OSError, HTTPException, ValueError):
            return reply


def fingerprint(certificate: bytes) -> str:
    return hashlib.sha256(certificate).hexdigest()


def _context(trusted: str | None) -> ssl.SSLContext:
    if trusted is None:
        return wire.trusting()
    context = tls.trust_as_named(ssl.create_default_context())
    if trusted:
        context.load_verify_locations(cadata=trusted)
    return context


def has_public_authorities() -> bool:
    paths = ssl.get_default_verify_paths()
    return bool(paths.cafile and os.path.getsize(paths.cafile))


def _tunnel(connection: socket.socket, request: Request, proxy: Proxy) -> int:
    target = f"{_bracketed(request.name)}:{request.port}"
    login = f"\r\nProxy-Authorization: {proxy.authorization}" if proxy.authorization else ""
    with _ask(connection, f"CONNECT {target} HTTP/1.1\r\nHost: {target}{login}") as answer:
        return answer.status


def _ask(connection: socket.socket, head: str) -> HTTPResponse:
    connection.sendall(f"{head}\r\n\r\n".encode())
    answer = HTTPResponse(connection)
    answer.begin()
    return answer


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def bypasses_proxy(host: str, no_proxy: Iterable[str]) -> bool:
    """As Go reads NO_PROXY: a range counts only for a host that is written as an address."""
    for entry in (entry.strip().lower() for entry in no_proxy):
        domain = entry.removeprefix("*")
        if entry in ("*", host) or (domain and host.endswith("." + domain.removeprefix("."))):
            return True
        with suppress(ValueError):
            if as_address(host) and within(host, entry):
                return True
    return False

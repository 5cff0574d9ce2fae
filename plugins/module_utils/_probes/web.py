"""Makes one HTTP request, perhaps over TLS and through a proxy, and reports how far it got."""

from __future__ import annotations

import hashlib
import os
import re
import ssl
from collections.abc import Iterable
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from typing import NamedTuple

from .._core import tls, wire
from .._core.addresses import as_address, within
from .arguments import ProbeTimeouts
from .measurements import HttpReply

PROBE_HEADER = "X-Day0"  # it identifies our requests, and our listeners' responses
PADDING = "0" * 4000  # so that packets of full size go each way
STATUSES_WITHOUT_BACKEND = (None, 502, 503, 504)


class HttpProxy(NamedTuple):
    address: str
    port: int
    authorization: str = ""


class HttpRequest(NamedTuple):
    address: str
    port: int
    name: str
    path: str = "/"
    tls: bool = True
    trusted_cas: str | None = None  # in addition to the system's. None: the certificate is not checked
    proxy: HttpProxy | None = None


def reply_without_response(state: str) -> HttpReply:
    """Return the reply to a request that got no further than its connection."""
    return HttpReply(
        state=state, status=None, listener="", is_intercepted=False, certificate_error="", proxy_status=None
    )


def is_served(reply: HttpReply) -> bool:
    """Return True if a server answered, and not a load balancer without backends."""
    return reply["status"] not in STATUSES_WITHOUT_BACKEND


def fetch(request: HttpRequest, timeouts: ProbeTimeouts) -> HttpReply:
    """Send a GET request. Every failure is part of the reply, so this raises nothing."""
    with closing(_connection_for(request, timeouts)) as connection:
        reply = _connect(connection, uses_proxy=request.proxy is not None)
        if reply["state"] != wire.OPEN or (request.proxy and reply["proxy_status"] != 200):
            return reply
        connection.sock.settimeout(timeouts["http"])
        try:
            _get(connection, request, reply)
        except ssl.SSLCertVerificationError as error:
            reply["certificate_error"] = error.verify_message
        except (OSError, HTTPException, ValueError):
            pass  # the reply has no status, which says that the server accepted and did not answer
        return reply


def _connection_for(request: HttpRequest, timeouts: ProbeTimeouts) -> HTTPConnection:
    proxy = request.proxy
    if not proxy:
        return HTTPConnection(request.address, request.port, timeouts["connect"])
    connection = HTTPConnection(proxy.address, proxy.port, timeouts["http"])
    headers = {"Proxy-Authorization": proxy.authorization} if proxy.authorization else {}
    connection.set_tunnel(bracketed(request.name), request.port, headers)
    return connection


def _connect(connection: HTTPConnection, *, uses_proxy: bool) -> HttpReply:
    reply = reply_without_response(wire.OPEN)
    try:
        connection.connect()
    except (OSError, HTTPException, ValueError) as error:
        # http.client gives the proxy's status only as text.
        refused_tunnel = re.match(r"Tunnel connection failed: (\d+)", str(error))
        if refused_tunnel:
            reply["proxy_status"] = int(refused_tunnel[1])
        elif isinstance(error, OSError) and connection.sock is None:
            reply["state"] = wire.state_after(error)
        return reply
    if uses_proxy:
        reply["proxy_status"] = 200
    return reply


def _get(connection: HTTPConnection, request: HttpRequest, reply: HttpReply) -> None:
    """Send the request on an open connection, and add the response to `reply`."""
    shown_fingerprint = ""
    if request.tls:
        # HTTPSConnection would check the certificate against the IP address that it connects to, and not the name.
        connection.sock = _tls_context(request.trusted_cas).wrap_socket(connection.sock, server_hostname=request.name)
        shown_fingerprint = fingerprint(connection.sock.getpeercert(binary_form=True) or b"")
    headers = {"Host": bracketed(request.name), "Connection": "close", PROBE_HEADER: PADDING}
    connection.request("GET", request.path, headers=headers)
    with connection.getresponse() as response:
        listener, __, listener_fingerprint = response.getheader(PROBE_HEADER, "").partition(" ")
        if listener:
            response.read()
        reply["status"] = response.status
        reply["listener"] = listener
        reply["is_intercepted"] = bool(listener) and request.tls and listener_fingerprint != shown_fingerprint


def _tls_context(trusted_cas: str | None) -> ssl.SSLContext:
    if trusted_cas is None:
        return wire.unverified_tls_context()
    context = tls.trust_as_named(ssl.create_default_context())
    if trusted_cas:
        context.load_verify_locations(cadata=trusted_cas)
    return context


def fingerprint(certificate: bytes) -> str:
    return hashlib.sha256(certificate).hexdigest()


def has_public_cas() -> bool:
    """Return True if this machine has a bundle of the public certificate authorities."""
    paths = ssl.get_default_verify_paths()
    return bool(paths.cafile and os.path.getsize(paths.cafile))


def bracketed(host: str) -> str:
    """Put an IPv6 address in brackets, as a URL needs."""
    return f"[{host}]" if ":" in host else host


def bypasses_proxy(host: str, no_proxy: Iterable[str]) -> bool:
    """Apply NO_PROXY as Go does: a range counts only for a host that is written as an IP address."""
    for written in no_proxy:
        pattern = written.strip().lower()
        domain = pattern.removeprefix("*")
        if pattern in ("*", host) or (domain and host.endswith("." + domain.removeprefix("."))):
            return True
        with suppress(ValueError):
            if as_address(host) and within(host, pattern):
                return True
    return False

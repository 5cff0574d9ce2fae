"""Listens on a node's planned ports. It answers our probes and a balancer's health checks, and serves nothing else."""

from __future__ import annotations

import os
import select
import socket
import ssl
import struct
import threading
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial

from .._core.addresses import family
from .._core.protocols import protocol_number
from .._core.results import Heard
from . import overhearing, web
from .machine import FAMILIES, GREETING, RAW_HEAD
from .questions import Listen

HEALTH_PATHS = (
    "/readyz",
    "/healthz",
    "/livez",
    "/healthz/ready",
    "/version",
    "/ping",
    "/_______internal_router_healthz",
)
TLS_HANDSHAKE = b"\x16"
PROXY_HEADERS = (b"PROXY", b"\r\n\r\n\0")  # how its two versions begin
SYN, SYN_AND_ACK = 0x02, 0x12
SECONDS = 5


class Listener:
    """It belongs to the network namespace of the thread that makes it, and that opens each port."""

    def __init__(self, name: str, addresses: Sequence[str], asked: Listen) -> None:
        self.name, self.addresses = name, addresses
        self.wants_tls = {endpoint["port"]: endpoint["tls"] for endpoint in asked["endpoints"]}
        self.context = _server_context(asked["certificate"])
        certificate = asked["certificate"][asked["certificate"].index(ssl.PEM_HEADER) :]
        self.fingerprint = web.fingerprint(ssl.PEM_cert_to_DER_cert(certificate))
        self.sockets: dict[str, list[socket.socket]] = {}
        self.handlers: dict[int, Callable[[], None]] = {}
        self.knocks: set[tuple[str, int, int]] = set()  # the caller's address and port, and our port
        self.probes: set[tuple[str, int, int]] = set()  # those that were our own
        self.complaints: dict[str, str] = {}
        self.greetings: set[tuple[str, str]] = set()  # the service, and the caller's address
        self.events, self.is_closed = select.epoll(), False
        threading.Thread(target=self._serve, daemon=True).start()

    def open(self, service: str) -> bool:
        """As `tcp/443` or `vrrp`. False if something else has it, or if it needs root."""
        protocol, __, port = service.partition("/")
        try:
            for address in self.addresses:
                if protocol == "tcp":
                    server = socket.create_server((address, int(port)), family=FAMILIES[family(address)], backlog=256)
                    self._watch(service, server, self._accept)
                elif protocol == "udp":
                    self._watch(service, _bound(address, socket.SOCK_DGRAM, 0, int(port)), _echo)
                else:
                    number = protocol_number(protocol, family(address))
                    self._watch(service, _bound(address, socket.SOCK_RAW, number), _echo_without_ports)
        except OSError:
            self.shut(service)
            return False
        return True

    def note_knocks(self) -> None:
        """A health check may reset its connection before it is accepted, or come to a port that is closed."""
        for address in self.addresses if os.geteuid() == 0 else ():
            with suppress(OSError):
                self._watch("knocks", _bound(address, socket.SOCK_RAW, socket.IPPROTO_TCP), self._note_knock)

    def overhear(self) -> bool:
        """False if it needs root."""
        try:
            for address in self.addresses:
                self._watch("greetings", overhearing.tap_on(address), self._note_greeting)
        except OSError:
            return False
        return True

    def shut(self, service: str) -> None:
        for server in self.sockets.pop(service, ()):
            del self.handlers[server.fileno()]
            server.close()

    def close(self) -> None:
        self.is_closed = True
        for service in list(self.sockets):
            self.shut(service)

    def heard(self, ignored: Collection[str] = ()) -> Heard:
        ports = (str(port) for caller, __, port in set(self.knocks) - set(self.probes) if caller not in ignored)
        return Heard(checks=dict(Counter(ports)), complaints=dict(self.complaints), greetings=sorted(self.greetings))

    def _watch(self, service: str, server: socket.socket, handle: Callable[[socket.socket], None]) -> None:
        server.setblocking(False)
        self.sockets.setdefault(service, []).append(server)
        self.handlers[server.fileno()] = partial(handle, server)
        self.events.register(server, select.EPOLLIN)

    def _serve(self) -> None:
        with self.events:
            while not self.is_closed:
                for descriptor, __ in self.events.poll(0.2):
                    with suppress(OSError, KeyError):  # it may just have been shut
                        self.handlers[descriptor]()

    def _note_knock(self, tap: socket.socket) -> None:
        segment, caller = _payload(tap)
        if len(segment) >= 14 and segment[13] & SYN_AND_ACK == SYN:
            theirs, ours = struct.unpack("!HH", segment[:4])
            self.knocks.add((caller, theirs, ours))

    def _note_greeting(self, tap: socket.socket) -> None:
        datagram, caller = _payload(tap)
        if service := overhearing.service_greeted(datagram):
            self.greetings.add((service, caller))

    def _accept(self, server: socket.socket) -> None:
        connection, caller = server.accept()
        knock = (caller[0], caller[1], server.getsockname()[1])
        self.knocks.add(knock)
        threading.Thread(target=self._answer, args=(connection, knock), daemon=True).start()

    def _answer(self, plain: socket.socket, knock: tuple[str, int, int]) -> None:
        with suppress(OSError), plain:
            plain.settimeout(SECONDS)
            first = plain.recv(len(GREETING), socket.MSG_PEEK)
            if first == GREETING:
                self.probes.add(knock)
                plain.recv(len(GREETING))
                plain.sendall(_greeting_for(knock[0]))
            elif first in PROXY_HEADERS:
                self.complaints[str(knock[2])] = "it sends a PROXY header"
            elif first.startswith(TLS_HANDSHAKE):
                with self.context.wrap_socket(plain, server_side=True) as secure:
                    self._answer_request(secure, knock, is_tls=True)
            elif first:
                self._answer_request(plain, knock, is_tls=False)

    def _answer_request(self, connection: socket.socket, knock: tuple[str, int, int], is_tls: bool) -> None:
        with connection.makefile("rb") as stream:
            lines = list(iter(lambda: stream.readline(8192).decode(errors="replace").strip(), ""))
        if not lines:
            return
        port, path = knock[2], (*lines[0].split(), "", "")[1].partition("?")[0]
        is_ours = any(line.lower().startswith(web.OURS.lower()) for line in lines)
        if is_ours:
            self.probes.add(knock)
        status, more, body = "200 OK", "", "ok"
        if is_tls != self.wants_tls.get(port, is_tls):
            self.complaints[str(port)], status = f"it comes {'with' if is_tls else 'without'} TLS", "400 Bad Request"
        elif is_ours:
            more, body = f"{web.OURS}: {self.name}:{port} {self.fingerprint}\r\n", web.PADDING * 5
        elif path not in HEALTH_PATHS:
            self.complaints[str(port)], status, body = f"it asks for {path[:60]}", "503 Service Unavailable", ""
        head = f"HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {len(body)}\r\n{more}\r\n"
        connection.sendall((head + body).encode())


def _server_context(certificate: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with open(os.memfd_create("day0"), "w") as file:
        file.write(certificate)
        file.flush()
        context.load_cert_chain(f"/proc/self/fd/{file.fileno()}")
    return context


def _bound(address: str, kind: int, protocol: int, port: int = 0) -> socket.socket:
    server = socket.socket(FAMILIES[family(address)], kind, protocol)
    try:
        server.bind((address, port))
    except OSError:
        server.close()
        raise
    return server


def _payload(tap: socket.socket) -> tuple[bytes, str]:
    """Only IPv4 gives a raw socket the IP header."""
    packet, caller = tap.recvfrom(200)
    return packet[(packet[0] & 15) * 4 :] if tap.family == socket.AF_INET else packet, caller[0]


def _greeting_for(caller: str) -> bytes:
    return f"day0 {caller}\n".encode()


def _echo(server: socket.socket) -> None:
    caller = server.recvfrom(65535)[1]
    server.sendto(_greeting_for(caller[0]), caller)


def _echo_without_ports(server: socket.socket) -> None:
    packet, caller = _payload(server)
    if packet.startswith(RAW_HEAD + GREETING):
        server.sendto(RAW_HEAD + packet[len(RAW_HEAD + GREETING) :], (caller, 0))

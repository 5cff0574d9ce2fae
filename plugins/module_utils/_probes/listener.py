"""Listens on a node's planned ports. It answers our probes and a load balancer's health checks, and nothing else."""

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
from typing import NamedTuple

from .._core.addresses import family
from .._core.protocols import protocol_number
from . import peers, udp_tap, web
from .arguments import ExpectedNode, ListenArguments
from .machine import GREETING, RAW_HEAD, SOCKET_FAMILIES
from .measurements import ListenerLog, ProblemKind, RequestProblem
from .segment import ipv4_header_length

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
PROXY_HEADERS = (b"PROXY", b"\r\n\r\n\0")  # how the two versions of that protocol begin
SYN, SYN_AND_ACK = 0x02, 0x12
CLIENT_TIMEOUT = 5


class IncomingConnection(NamedTuple):
    client_address: str
    client_port: int
    port: int


class PortListener:
    """Serves from a thread of its own. Each port belongs to the network namespace of the thread that opens it."""

    def __init__(self, name: str, addresses: Sequence[str], arguments: ListenArguments) -> None:
        self.name = name
        self.addresses = addresses
        self.tls_by_port = {endpoint["port"]: endpoint["tls"] for endpoint in arguments["endpoints"]}
        key_and_certificate = arguments["certificate"]
        self.tls_context = _server_context(key_and_certificate)
        certificate = key_and_certificate[key_and_certificate.index(ssl.PEM_HEADER) :]
        self.fingerprint = web.fingerprint(ssl.PEM_cert_to_DER_cert(certificate))
        self.sockets: dict[str, list[socket.socket]] = {}
        self.handlers: dict[int, Callable[[], None]] = {}
        self.connections: set[IncomingConnection] = set()
        self.probe_connections: set[IncomingConnection] = set()  # those that our own probes made
        self.problems: dict[str, RequestProblem] = {}
        self.greetings: set[tuple[str, str]] = set()  # the service, and the sender's address
        self.events = select.epoll()
        self.is_closed = False
        threading.Thread(target=self._serve, daemon=True).start()

    def open_planned_ports(self, node: ExpectedNode, arguments: ListenArguments) -> list[str]:
        """Listen on each of the node's services, and return those on which it does not.

        In a live cluster it stays out of the load balancer's pools: to answer a health check would draw real clients.
        """
        in_pools = [f"tcp/{endpoint['port']}" for endpoint in arguments["endpoints"] if endpoint["is_balanced"]]
        not_listening = []
        for service in peers.services_of(node, arguments):
            is_avoided = arguments["is_live"] and service in in_pools
            if is_avoided or not self.open(service):
                not_listening.append(service)
        return not_listening

    def open(self, service: str) -> bool:
        """Listen on a service such as `tcp/443` or `vrrp`. Return False if it is in use, or needs root."""
        protocol, __, port = service.partition("/")
        try:
            for address in self.addresses:
                if protocol == "tcp":
                    socket_family = SOCKET_FAMILIES[family(address)]
                    server = socket.create_server((address, int(port)), family=socket_family, backlog=256)
                    self._watch(service, server, self._accept)
                elif protocol == "udp":
                    self._watch(service, _bound_socket(address, socket.SOCK_DGRAM, 0, int(port)), _answer_datagram)
                else:
                    number = protocol_number(protocol, family(address))
                    self._watch(service, _bound_socket(address, socket.SOCK_RAW, number), _answer_raw_packet)
        except OSError:
            self.shut(service)
            return False
        return True

    def record_connection_attempts(self) -> None:
        """Record every SYN, as root. A health check may reset before it is accepted, or come to a closed port."""
        if os.geteuid() != 0:
            return
        for address in self.addresses:
            with suppress(OSError):
                self._watch("syn tap", _bound_socket(address, socket.SOCK_RAW, socket.IPPROTO_TCP), self._record_syn)

    def tap_udp(self) -> bool:
        """Record greetings to UDP ports that are in use. Return False without root."""
        try:
            for address in self.addresses:
                self._watch("udp tap", udp_tap.open_udp_tap(address), self._record_greeting)
        except OSError:
            return False
        return True

    def shut(self, service: str) -> None:
        """Stop listening on one service."""
        for server in self.sockets.pop(service, ()):
            del self.handlers[server.fileno()]
            server.close()

    def close(self) -> None:
        self.is_closed = True
        for service in list(self.sockets):
            self.shut(service)

    def log(self, ignored_clients: Collection[str] = ()) -> ListenerLog:
        """Return what has arrived so far."""
        from_others = set(self.connections) - set(self.probe_connections)
        ports = [str(connection.port) for connection in from_others if connection.client_address not in ignored_clients]
        return ListenerLog(
            health_checks=dict(Counter(ports)), problems=dict(self.problems), greetings=sorted(self.greetings)
        )

    def _watch(self, service: str, server: socket.socket, handle: Callable[[socket.socket], None]) -> None:
        server.setblocking(False)
        self.sockets.setdefault(service, []).append(server)
        self.handlers[server.fileno()] = partial(handle, server)
        self.events.register(server, select.EPOLLIN)

    def _serve(self) -> None:
        with self.events:
            while not self.is_closed:
                for file_number, __ in self.events.poll(0.2):
                    with suppress(OSError, KeyError):  # it may just have been shut
                        self.handlers[file_number]()

    def _record_syn(self, tap: socket.socket) -> None:
        segment, client_address = _receive_payload(tap)
        if len(segment) >= 14 and segment[13] & SYN_AND_ACK == SYN:
            client_port, port = struct.unpack("!HH", segment[:4])
            self.connections.add(IncomingConnection(client_address, client_port, port))

    def _record_greeting(self, tap: socket.socket) -> None:
        datagram, sender = _receive_payload(tap)
        service = udp_tap.greeted_service(datagram)
        if service:
            self.greetings.add((service, sender))

    def _record_problem(self, port: int, kind: ProblemKind, path: str = "") -> None:
        self.problems[str(port)] = RequestProblem(kind=kind, path=path[:60])

    def _accept(self, server: socket.socket) -> None:
        stream, client = server.accept()
        connection = IncomingConnection(client[0], client[1], server.getsockname()[1])
        self.connections.add(connection)
        threading.Thread(target=self._answer, args=(stream, connection), daemon=True).start()

    def _answer(self, plain: socket.socket, connection: IncomingConnection) -> None:
        with suppress(OSError), plain:
            plain.settimeout(CLIENT_TIMEOUT)
            first_bytes = plain.recv(len(GREETING), socket.MSG_PEEK)
            if first_bytes == GREETING:
                self.probe_connections.add(connection)
                plain.recv(len(GREETING))
                plain.sendall(_greeting_for(connection.client_address))
            elif first_bytes in PROXY_HEADERS:
                self._record_problem(connection.port, "proxy_header")
            elif first_bytes.startswith(TLS_HANDSHAKE):
                with self.tls_context.wrap_socket(plain, server_side=True) as secure:
                    self._answer_http(secure, connection, is_tls=True)
            elif first_bytes:
                self._answer_http(plain, connection, is_tls=False)

    def _answer_http(self, stream: socket.socket, connection: IncomingConnection, is_tls: bool) -> None:
        with stream.makefile("rb") as reader:
            lines = list(iter(lambda: reader.readline(8192).decode(errors="replace").strip(), ""))
        if not lines:
            return
        port, request_line = connection.port, lines[0].split()
        path = request_line[1].partition("?")[0] if len(request_line) > 1 else ""
        is_probe = any(line.lower().startswith(web.PROBE_HEADER.lower()) for line in lines)
        if is_probe:
            self.probe_connections.add(connection)
        if is_tls != self.tls_by_port.get(port, is_tls):
            self._record_problem(port, "unexpected_tls" if is_tls else "missing_tls")
            stream.sendall(_response("400 Bad Request", "ok"))
        elif is_probe:
            header = f"{web.PROBE_HEADER}: {self.name}:{port} {self.fingerprint}\r\n"
            stream.sendall(_response("200 OK", web.PADDING * 5, header))
        elif path in HEALTH_PATHS:
            stream.sendall(_response("200 OK", "ok"))
        else:
            self._record_problem(port, "unknown_path", path)
            stream.sendall(_response("503 Service Unavailable", ""))


def _response(status: str, body: str, header: str = "") -> bytes:
    return f"HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {len(body)}\r\n{header}\r\n{body}".encode()


def _server_context(key_and_certificate: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with open(os.memfd_create("day0"), "w") as file:
        file.write(key_and_certificate)
        file.flush()
        context.load_cert_chain(f"/proc/self/fd/{file.fileno()}")
    return context


def _bound_socket(address: str, socket_type: int, protocol: int, port: int = 0) -> socket.socket:
    server = socket.socket(SOCKET_FAMILIES[family(address)], socket_type, protocol)
    try:
        server.bind((address, port))
    except OSError:
        server.close()
        raise
    return server


def _receive_payload(raw_socket: socket.socket) -> tuple[bytes, str]:
    """Return the next packet without its IP header, and its sender. Only IPv4 gives a raw socket that header."""
    packet, sender = raw_socket.recvfrom(200)
    if raw_socket.family == socket.AF_INET:
        packet = packet[ipv4_header_length(packet) :]
    return packet, sender[0]


def _greeting_for(client_address: str) -> bytes:
    return f"day0 {client_address}\n".encode()


def _answer_datagram(server: socket.socket) -> None:
    client = server.recvfrom(65535)[1]
    server.sendto(_greeting_for(client[0]), client)


def _answer_raw_packet(server: socket.socket) -> None:
    packet, sender = _receive_payload(server)
    if packet.startswith(RAW_HEAD + GREETING):
        server.sendto(RAW_HEAD + packet[len(RAW_HEAD + GREETING) :], (sender, 0))

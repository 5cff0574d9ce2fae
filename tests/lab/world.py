"""What lies beyond a site: a time server, the public registries, and a resolver."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from pathlib import Path

from .machine import Controller, Machine
from .sandbox import WORLDS_CA, WORLDS_KEY
from .shell import STATE, run, spawn, wait_for

REGISTRIES = ("quay.io", "registry.k8s.io", "registry-1.docker.io", "ghcr.io")
SNTP = """
import contextlib, socket, sys, time
server = socket.socket(type=socket.SOCK_DGRAM)
server.bind((sys.argv[1], 123))
while True:
    request, client = server.recvfrom(100)
    now = int((time.time() + 2208988800 + int(sys.argv[2])) * 2**32).to_bytes(8, "big")
    with contextlib.suppress(OSError):  # a test may have taken its route away
        server.sendto(b"\\x24\\x02" + bytes(14) + now + request[40:48] + now + now, client)
"""
REGISTRY = """
import http.server, ssl, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(401 if self.path == "/v2/" else 200)
        self.end_headers()
        self.wfile.write(b"" if self.path == "/v2/" else bytes(100_000))
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(sys.argv[2])
http.server.HTTPServer.server_bind = http.server.socketserver.TCPServer.server_bind  # which looks up no name
http.server.HTTPServer.request_queue_size = 128
server = http.server.ThreadingHTTPServer((sys.argv[1], 443), Handler)
server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
server.serve_forever()
"""


def serve_time(machine: Machine, address: str, ahead: int = 0) -> None:
    """Start an SNTP server that is `ahead` seconds fast. chrony is not used, because it cannot be made wrong."""
    machine.detach("python3", "-Sc", SNTP, address, ahead)


def serve_images(machine: Machine, address: str) -> None:
    """Start a registry. Its certificate has many names, so that it fills several packets, as a real chain does."""
    pem = STATE / "registry.pem"
    if not pem.exists():
        names = ",".join(f"DNS:{name}" for name in (*REGISTRIES, *(f"cdn{number:02}.quay.io" for number in range(99))))
        key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", pem, "-out", pem)
        signed = ("-CA", WORLDS_CA, "-CAkey", WORLDS_KEY, "-addext", f"subjectAltName={names}")
        run("openssl", "req", "-x509", "-config", "/dev/null", "-subj", "/CN=registry", *key, *signed)
    machine.detach("python3", "-Sc", REGISTRY, address, pem)


def serve_names(addresses: Iterable[str], records: Iterable[tuple[str, str, str]]) -> None:
    """Start a resolver on the controller. Each record is a name, a type and a value as a zone file has it."""
    lines = "".join(f"{name}. 60 IN {kind} {value}\n" for name, kind, value in records)
    zone = STATE / "world.zone"
    zone.write_text(lines)
    for address in addresses:
        spawn("names", sys.executable, Path(__file__).with_name("names.py"), address, zone)
        wait_for("the world's resolver", lambda address=address: Controller().dig(address, "+tcp", REGISTRIES[0]))

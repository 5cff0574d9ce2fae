"""Runs on each of the oracle's machines. A line of JSON asks it to run a command, connect, or serve some ports."""

import contextlib
import http.server
import json
import select
import socket
import socketserver
import ssl
import subprocess
import sys
import threading

NAME, CERTIFICATE = sys.argv[1:]
GENEVE = 6081
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(CERTIFICATE)
servers = {}


class Handler(http.server.BaseHTTPRequestHandler):
    """Serves only a few paths, as the real servers do. An Ignition config fills many packets."""

    def do_GET(self):
        port = self.server.server_address[1]
        self.send_response(200 if self.path in ("/readyz", "/healthz", "/work") else 404)
        self.end_headers()
        self.wfile.write(f"served by {NAME}:{port}.".encode().ljust(20_000 if self.path == "/work" else 0))

    def log_message(self, *_):
        pass


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address, daemon_threads, block_on_close, request_queue_size, timeout = True, True, False, 128, 0

    def handle_error(self, *_):
        pass


def serve(ports):
    for port in set(servers) - set(ports):
        servers.pop(port).server_close()
    for port in set(ports) - set(servers):
        server = Server(("", port), Handler)
        if port != 80:
            server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        servers[port] = server


def answer_clients():
    with socket.socket(type=socket.SOCK_DGRAM) as tunnel:
        tunnel.bind(("", GENEVE))
        while True:
            with contextlib.suppress(OSError, ValueError):  # a server may just have been closed
                for ready in select.select([tunnel, *servers.values()], [], [], 0.05)[0]:
                    if ready is tunnel:
                        tunnel.sendto(*tunnel.recvfrom(65535))
                    else:
                        ready.handle_request()


def connects(address, port):
    with contextlib.suppress(OSError), socket.create_connection((address, port), 3):
        return True
    return False


def answers(address, port, first_byte, size):
    """Return True if one datagram, which may not be fragmented, gets a reply."""
    for _ in range(3):
        with contextlib.suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as channel:
            channel.setsockopt(socket.IPPROTO_IP, 10, 2)
            channel.settimeout(1)
            channel.connect((address, port))
            channel.send(bytes([first_byte]).ljust(size, b"\0"))
            return bool(channel.recv(65535))
    return False


def sh(script):
    return subprocess.run(script, shell=True, capture_output=True, text=True, stdin=subprocess.DEVNULL).stdout


threading.Thread(target=answer_clients, daemon=True).start()
for line in sys.stdin:
    work, *arguments = json.loads(line)
    print(
        json.dumps({"serve": serve, "connects": connects, "answers": answers, "sh": sh}[work](*arguments)), flush=True
    )

"""A proxy in front of an API that injects failures. HTTP APIs get HTTPS with a certificate that nobody trusts."""

import http.client
import json
import re
import socket
import socketserver
import ssl
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple
from urllib.parse import urlsplit

import dns.message
import dns.opcode
import dns.rcode
import dns.rdataclass

from doubles.server import certificate
from doubles.threads import ReusedThreadsMixIn

LOST, HUNG, EMPTY, EXPIRED = "lost", "hung", "empty", "expired"
LONGEST_HANG = 30
TRUSTING = ssl._create_unverified_context()
NOT_AUTHENTICATED = b"""<?xml version="1.0" encoding="UTF-8"?>
<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/"
 xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><soapenv:Body><soapenv:Fault>
<faultcode>ServerFaultCode</faultcode><faultstring>The session is not authenticated.</faultstring>
<detail><NotAuthenticatedFault xmlns="urn:vim25" xsi:type="NotAuthenticated"/></detail>
</soapenv:Fault></soapenv:Body></soapenv:Envelope>"""


class Call(NamedTuple):
    kind: str  # what it does, without names and ids
    writes: bool


class _Server(ReusedThreadsMixIn, socketserver.TCPServer):
    request_queue_size = 128  # a client that finds the queue full waits a second

    def handle_error(self, request, client_address):
        """Clients hang up at any moment."""


class Proxy:
    """Forwards each call, or fails it. `choose` gets each Call and returns its failure or None.

    A failure is an HTTP status, or one of the names above.
    Each connection calls it from a thread of its own, and under no lock, so it may sleep.
    """

    def __init__(self, upstream):
        self.upstream, self.choose, self.page_size = urlsplit(upstream), lambda call: None, None
        self.calls, self.abandoned = [], []  # the latter: for each hung call, whether the client gave up
        self._lock = threading.Lock()
        if self.upstream.scheme == "dns":
            self._server = _Server(("127.0.0.1", 0), _Dns)
        else:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate())
            context.num_tickets = 0  # no client here resumes a session
            self._server = _Server(("127.0.0.1", 0), _Http)
            self._server.socket = context.wrap_socket(self._server.socket, True, do_handshake_on_connect=False)
        self._server.proxy = self
        self.port, self.ca_path = self._server.server_address[1], certificate()[0]
        self.url = f"https://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def failure_for(self, call):
        self.calls.append(call)
        return self.choose(call)

    def hang(self, client):
        client.settimeout(LONGEST_HANG)
        with self._lock:
            position = len(self.abandoned)
            self.abandoned.append(True)
        with suppress(ConnectionError, ssl.SSLError):
            try:
                client.recv(1)
            except TimeoutError:
                self.abandoned[position] = False


class OncePerKind:
    """Injects one failure into a run, at the first call of a kind that has not failed yet."""

    def __init__(self, failure, fits=lambda call: True):
        self.failure, self.fits, self.hit, self.armed = failure, fits, set(), True
        self._lock = threading.Lock()

    def __call__(self, call):
        with self._lock:
            if self.armed and self.fits(call) and call.kind not in self.hit:
                self.hit.add(call.kind)
                self.armed = False
                return self.failure
        return None


class _Http(BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1
    disable_nagle_algorithm = True

    def handle(self):
        upstream = self.server.proxy.upstream
        if upstream.scheme == "https":
            self.upstream = http.client.HTTPSConnection(upstream.netloc, context=TRUSTING)
        else:
            self.upstream = http.client.HTTPConnection(upstream.netloc)
        with closing(self.upstream):
            super().handle()

    def log_message(self, *arguments):
        pass

    def _serve(self):
        proxy, body = self.server.proxy, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        failure = proxy.failure_for(self._call(body))
        if failure == HUNG:
            proxy.hang(self.connection)
        elif failure == EXPIRED and body.startswith(b"<?xml"):
            return self._answer(500, "Internal Server Error", [("Content-Type", "text/xml")], NOT_AUTHENTICATED)
        elif failure == EXPIRED or isinstance(failure, int):
            echo = json.dumps({"message": " ".join(self.headers.values())})  # as some gateways do
            return self._answer(401 if failure == EXPIRED else failure, "Injected", [], echo.encode())
        else:
            status, reason, headers, answer = self._forward(body)
            if failure != LOST:
                return self._answer(status, reason, headers, _emptied(answer) if failure == EMPTY else answer)
        self.close_connection = True
        return None

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _call(self, body):
        soap = re.search(rb"Body>\s*<(\w+)", body)
        if soap:
            return Call(soap[1].decode(), soap[1].startswith(b"Reconfig"))
        path = re.sub(r"/[^/]*\d[^/]*", "/*", urlsplit(self.path).path)
        if self.path.endswith("?async=trial"):  # of a pfSense privilege
            return Call(f"trial {self.command} {path}", False)
        return Call(f"{self.command} {path}", self.command != "GET" and not path.endswith("/ticket"))

    def _forward(self, body):
        proxy, path = self.server.proxy, self.path
        if proxy.page_size and self.command == "GET" and not re.search("quota|/status$", path):  # those are no lists
            path = re.sub(r"limit=\w+&?", "", path) + ("&" if "?" in path else "?") + f"limit={proxy.page_size}"
        self.upstream.request(self.command, path, body or None, {**self.headers, "Accept-Encoding": "identity"})
        response = self.upstream.getresponse()
        own = ("content-length", "transfer-encoding", "date", "server")
        headers = [(name, value) for name, value in response.getheaders() if name.lower() not in own]
        return response.status, response.reason, headers, response.read()

    def _answer(self, status, reason, headers, body):
        self.send_response(status, reason)
        for name, value in (*headers, ("Content-Length", len(body))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def _emptied(answer):
    """Return the response with nothing in its lists."""
    try:
        found = json.loads(answer)
    except ValueError:
        return re.sub(rb"(?s)<objects>.*</objects>", b"", answer)
    if isinstance(found, dict):
        return json.dumps({key: [] if isinstance(value, list) else value for key, value in found.items()}).encode()
    return b"[]"


class _Dns(socketserver.StreamRequestHandler):
    def handle(self):
        proxy = self.server.proxy
        with socket.create_connection((proxy.upstream.hostname, 53)) as server, server.makefile("rb") as answers:
            for wire in iter(lambda: _framed(self.rfile), b""):
                message = dns.message.from_wire(wire[2:], question_only=True)
                is_update = message.opcode() == dns.opcode.UPDATE
                writes = is_update and is_a_write(dns.message.from_wire(wire[2:], keyring=False))
                failure = proxy.failure_for(Call(f"{is_update} {writes} {message.sections[0][0].rdtype}", writes))
                if failure == HUNG:
                    return proxy.hang(self.connection)
                if failure not in (None, LOST, EMPTY):
                    response = dns.message.make_response(message)
                    response.set_rcode(dns.rcode.NOTAUTH if failure == EXPIRED else dns.rcode.SERVFAIL)
                    self.wfile.write(response.to_wire(prepend_length=True))
                    continue
                server.sendall(wire)
                answer = _framed(answers)
                if failure == LOST:
                    break
                self.wfile.write(answer)
        return None


def is_a_write(update):
    """Return False for an update that only deletes single values, as a trial does. The contract tests check that."""
    return any(rrset.deleting != dns.rdataclass.NONE for rrset in update.update)


def _framed(stream):
    """Read one DNS message from a TCP stream, with its length. Return no bytes at the end of the stream."""
    length = stream.read(2)
    return length and length + stream.read(int.from_bytes(length))

"""A stateful HTTPS server on loopback."""

import json
import re
import socketserver
import ssl
import tempfile
import threading
import traceback
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from fakepve.certs import make_cert

from .threads import ReusedThreadsMixIn

# For every server in the tests. Providers open many connections at once, and one that finds the queue full waits 1 s.
socketserver.TCPServer.request_queue_size = 128


@cache
def certificate():
    """Return the paths of a self-signed certificate for loopback, and of its key."""
    return make_cert(tempfile.mkdtemp(prefix="day0-double-"))[:2]


class Request(NamedTuple):
    method: str
    path: str
    values: dict  # from the query, or from a form
    body: object  # JSON
    headers: object


class Failure(Exception):
    def __init__(self, status, reason="", body=None):
        super().__init__(reason)
        self.status, self.reason, self.body = status, reason, body


class Double:
    """The base of the API test doubles.

    `routes` maps a pattern for `METHOD path` to the name of a method, which gets the request and the pattern's groups.
    """

    routes: dict[str, str]

    def __init__(self):
        self.requests = None  # a test that wants them sets a list. Kept always, they would slow each fork
        self.failures = []  # each (pattern, status, reason, whether the request takes effect first), used once
        self._lock, self._server = threading.Lock(), None

    def start(self, port=0, own_certificate=()):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*own_certificate or certificate())
        context.num_tickets = 0  # no client here resumes a session
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True, do_handshake_on_connect=False)
        self._server.double, self._server.handle_error = self, lambda *_: None
        self.port, self.ca_path = self._server.server_port, certificate()[0]
        self.url = f"https://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def connection(self):
        return {"url": self.url, "ca_path": self.ca_path}

    def admit(self, request):
        """Raise a Failure for a request that must not go on."""

    def wrap(self, answer):
        return answer

    def serve(self, request):
        """Return the status, the reason and the body of the response."""
        with self._lock:
            if self.requests is not None:
                self.requests.append(request)
            line = f"{request.method} {request.path}"
            injected = next((injected for injected in self.failures if re.search(injected[0], line)), None)
            try:
                if injected:
                    self.failures.remove(injected)
                    if injected[3]:
                        self._dispatch(request, line)
                    raise Failure(*injected[1:3])
                return 200, "OK", self.wrap(self._dispatch(request, line))
            except Failure as failure:
                return failure.status, failure.reason, failure.body or {"data": None, "message": failure.reason}
            except Exception:
                return 418, "The double broke", {"errors": traceback.format_exc()[-280:]}

    def _dispatch(self, request, line):
        self.admit(request)
        for pattern, name in self.routes.items():
            match = re.fullmatch(pattern, line)
            if match:
                return getattr(self, name)(request, *match.groups())
        raise Failure(501, f"Method '{line}' not implemented")


class _Server(ReusedThreadsMixIn, HTTPServer):
    pass


class _Handler(BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def _serve(self):
        url, text = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        is_json = self.headers.get("Content-Type") == "application/json"
        pairs = parse_qs(url.query if is_json or not text else text, keep_blank_values=True)
        values = {key: found[0] if len(found) == 1 else found for key, found in pairs.items()}
        request = Request(self.command, unquote(url.path), values, json.loads(text) if is_json else None, self.headers)
        status, reason, answer = self.server.double.serve(request)
        data = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        self.send_response(status, reason)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

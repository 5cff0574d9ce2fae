"""Credentials go only to the server that the user named, over a connection that is as safe as the user asked."""

import socket
import ssl
import sys
import threading
from collections import Counter
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from ansible_collections.day0.network.plugins.module_utils._core import transport
from ansible_collections.day0.network.plugins.module_utils._core.calls import make_provider
from ansible_collections.day0.network.plugins.module_utils._core.concurrency import concurrently
from ansible_collections.day0.network.plugins.module_utils._core.findings import FindingError
from ansible_collections.day0.network.plugins.module_utils._core.reconcile import reconcile
from ansible_collections.day0.network.plugins.module_utils._core.rest import Rest
from ansible_collections.day0.network.plugins.module_utils._providers.openstack.client import OpenStackCloud
from ansible_collections.day0.network.plugins.module_utils._providers.proxmox.client import ProxmoxClient
from ansible_collections.day0.network.plugins.plugin_utils._engine.calls import provider_class

from support import authority

STRICT, LAX = {"validate_certs": True, "ca_path": None}, {"validate_certs": False, "ca_path": None}
HANG_UP = 0


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.received.append(self.headers)
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        if status == HANG_UP:
            return
        self.send_response(status)
        self.send_header("Location", self.server.location)
        self.end_headers()
        self.wfile.write(b'{"data": {}}')

    do_POST = do_GET


class Server(ThreadingHTTPServer):
    """Answers with `statuses`, then with 200, and keeps each request's headers in `received`."""

    request_queue_size = 64

    def __init__(self, certificate):
        super().__init__(("127.0.0.1", 0), Handler)
        self.received, self.statuses, self.location = [], [], "/"
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def handle_error(self, request, client_address):
        """A client that distrusts the certificate hangs up."""


@pytest.fixture
def serve(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy", *transport.CA_VARIABLES):
        monkeypatch.delenv(name.lower(), raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setattr(transport, "PAUSES", (0, 0))
    with ExitStack() as stack:

        def start(certificate=None):
            server = stack.enter_context(Server(certificate))
            threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


@pytest.fixture(scope="module")
def authorities(tmp_path_factory):
    """Two private CAs: for each, its path and a certificate that it issued."""
    paths = [tmp_path_factory.mktemp("ca") / "ca.pem" for __ in range(2)]
    return [(str(path), authority.issue(path, "localhost")) for path in paths]


def rest(url, options):
    api = Rest("an API", url, options, {"Authorization": "Bearer CANARY"})
    return lambda: api.json("GET", "/")


def proxmox(url, options):
    login = {"user": "day0@pve", "password": None, "token_id": "id", "token_secret": "CANARY"}
    api = ProxmoxClient({"address": url, "port": None, **login, **options})
    return lambda: api.get("/version")


def openstack(url, options):
    pytest.importorskip("openstack")
    auth = {"auth_url": f"{url}/v3", "username": "u", "password": "CANARY", "project_id": "p", "user_domain_id": "d"}
    return lambda: OpenStackCloud({"cloud": None, "auth": auth, **options})


def result_of(call):
    try:
        call()
    except FindingError as error:
        finding = error.finding
    else:
        return "answered"
    assert "CANARY" not in str(finding)
    return finding.code


def test_one_providers_validate_certs_never_applies_to_another_that_runs_at_once(serve, authorities):
    server = serve(authorities[0][1])
    lanes = {"strict": STRICT, "lax": LAX}
    apis = {name: Rest(name, server.url, options, {"X-API-Key": name}) for name, options in lanes.items()}

    def read(job):
        return job[1], result_of(lambda: apis[job[1]].json("GET", "/"))

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        results = concurrently(read, [(number, name) for number in range(300) for name in lanes], 16)
    finally:
        sys.setswitchinterval(usual)
    assert Counter(results.values()) == {("strict", "platform.certificate"): 300, ("lax", "answered"): 300}
    assert {headers["X-API-Key"] for headers in server.received} == {"lax"}


@pytest.mark.parametrize("client", [rest, proxmox, openstack])
def test_the_environment_adds_to_the_systems_cas_and_never_to_ca_path(serve, authorities, monkeypatch, client):
    (right, certificate), (wrong, __) = authorities
    server = serve(certificate)

    def is_reached(options):
        server.received.clear()
        server.statuses = [400] * 3
        assert result_of(client(server.url, options)) != "answered"
        return bool(server.received)

    assert not is_reached(STRICT)
    monkeypatch.setenv("SSL_CERT_FILE", right)
    assert is_reached(STRICT)
    monkeypatch.delenv("SSL_CERT_FILE")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", right)
    assert is_reached(STRICT)
    assert not is_reached(STRICT | {"ca_path": wrong})
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", wrong)
    assert is_reached(STRICT | {"ca_path": right})
    assert is_reached(LAX)


@pytest.mark.parametrize("client", [rest, proxmox, openstack])
def test_a_trusted_certificate_for_another_name_is_refused(serve, authorities, monkeypatch, client):
    ca_path, certificate = authorities[0]
    server, resolve = serve(certificate), socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *more: resolve("127.0.0.1", *more))
    for host in ("other.example.com", "127.0.0.2"):
        url = server.url.replace("127.0.0.1", host)
        assert result_of(client(url, STRICT | {"ca_path": ca_path})) == "platform.certificate"
    assert server.received == []


def test_netrc_does_not_replace_the_credentials(serve, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login someone password else\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    server = serve()
    rest(server.url, STRICT)()
    assert server.received[0]["Authorization"] == "Bearer CANARY"


@pytest.mark.parametrize("client", [rest, proxmox, openstack])
def test_a_redirect_to_another_server_is_not_followed(serve, authorities, client):
    server, other = serve(authorities[0][1]), serve(authorities[0][1])
    server.statuses, server.location = [307], other.url
    assert result_of(client(server.url, LAX)) == "platform.redirect"
    assert (len(server.received), other.received) == (1, [])


@pytest.mark.parametrize(
    ("method", "statuses", "requests", "result"),
    [
        ("GET", [503, HANG_UP], 3, "answered"),
        ("GET", [503] * 9, 3, "platform.api"),
        ("GET", [302], 1, "platform.api"),
        ("POST", [429], 2, "answered"),
        ("POST", [503], 1, "platform.api"),
        ("POST", [HANG_UP], 1, "platform.unreachable"),
    ],
)
def test_only_a_request_that_is_safe_to_repeat_is_repeated(serve, method, statuses, requests, result):
    server = serve()
    server.statuses = list(statuses)
    assert result_of(lambda: Rest("an API", server.url, STRICT, {}).json(method, "/")) == result
    assert len(server.received) == requests


def test_a_key_with_a_line_break_is_refused_and_not_shown(serve):
    api = Rest("an API", serve().url, STRICT, {"X-API-Key": "CANARY\n"})
    assert result_of(lambda: api.json("GET", "/")) == "platform.credentials"


@pytest.fixture
def remote(serve, monkeypatch):
    """A plain HTTP server whose name does not say that it is on loopback. Every name resolves to it."""
    server, resolve = serve(), socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *more: resolve("127.0.0.1", server.server_port, *more[1:]))
    server.statuses = [400] * 9
    return server


URL = "http://api.invalid"
NSX, PFSENSE = {"url": URL, "username": "u", "password": "p"}, {"url": URL, "api_key": "k"}
KEYSTONE = {"auth_url": f"{URL}/v3", "username": "u", "password": "p", "project_id": "p", "user_domain_id": "d"}


@pytest.mark.parametrize(
    ("module", "arguments"),
    [
        ("powerdns_records", PFSENSE),
        ("pfsense_records", PFSENSE),
        ("pfsense_reservations", PFSENSE),
        ("opnsense_records", PFSENSE | {"api_secret": "s"}),
        ("opnsense_reservations", PFSENSE | {"api_secret": "s"}),
        ("nsx_firewall", NSX),
        ("nsx_reservations", NSX | {"segment": "s"}),
        ("assisted_cluster", {"url": URL, "cluster_id": "c", "token": "t"}),
        ("assisted_cluster", {"url": URL, "cluster_id": "c", "offline_token": "t", "token_url": URL}),
        ("openstack_security_groups", {"auth": KEYSTONE}),
        ("designate_records", {"auth": KEYSTONE}),
    ],
)
def test_plain_http_off_loopback_needs_validate_certs_false(remote, module, arguments):
    if "auth" in arguments:
        pytest.importorskip("openstack")

    def checks(**more):
        provider = make_provider(module, provider_class(module), {"cluster": "okd.example.com", **arguments, **more})
        return [finding["check"] for finding in reconcile(provider, check_mode=True)["findings"]]

    assert (checks(), remote.received) == (["platform.cleartext"], [])
    assert "platform.cleartext" not in checks(validate_certs=False)
    assert remote.received


def test_plain_http_to_loopback_is_refused_through_a_proxy_elsewhere(remote, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://proxy.invalid:3128")
    assert (result_of(rest(remote.url, STRICT)), remote.received) == ("platform.cleartext", [])
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert result_of(rest(remote.url, STRICT)) == "platform.api"

"""The clients look at the environment once, and still obey it."""

import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.concurrency import concurrently
from ansible_collections.day0.network.plugins.module_utils._core.findings import FindingError
from ansible_collections.day0.network.plugins.module_utils._core.rest import Rest
from ansible_collections.day0.network.plugins.module_utils._providers.proxmox.client import ProxmoxClient

from support.clusters import cluster

TRUST = {"validate_certs": True, "ca_path": None}


@pytest.fixture
def web_proxy(monkeypatch):
    """Start a proxy that refuses everything. Yield its port, and the request lines that it gets."""
    lines = []

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

        def do_GET(self):
            lines.append(f"{self.command} {self.path}")
            self.send_error(400)

        do_CONNECT = do_GET

    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server.server_port, lines
        server.shutdown()


@pytest.mark.parametrize("route", ["proxy", "exempt", "no proxy"])
def test_rest_obeys_the_proxy_variables(web_proxy, monkeypatch, route):
    port, lines = web_proxy
    url = f"http://127.0.0.1:{port}"
    if route != "no proxy":
        monkeypatch.setenv("http_proxy", url)
    if route == "exempt":
        monkeypatch.setenv("no_proxy", "127.0.0.1")
    with pytest.raises(FindingError):
        Rest("an API", url, TRUST, {}).json("GET", "/zones")
    assert lines == [f"GET {url}/zones" if route == "proxy" else "GET /zones"]


def test_proxmox_obeys_the_proxy_variables(web_proxy, monkeypatch):
    pytest.importorskip("proxmoxer")
    port, lines = web_proxy
    monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{port}")
    login = {"user": "day0@pve", "password": None, "token_id": "id", "token_secret": "secret"}
    with pytest.raises(FindingError):
        ProxmoxClient({"address": "127.0.0.1", "port": port, **login, **TRUST}).get("/version")
    assert lines == [f"CONNECT 127.0.0.1:{port}"]


def test_no_call_is_started_after_an_error():
    asked = []

    def fail(argument):
        asked.append(argument)
        raise OSError(argument)

    with pytest.raises(OSError, match=r"^\d+$"):
        concurrently(fail, range(500), 4)
    assert len(asked) <= 4


def test_a_credential_under_another_providers_key_is_named(driver):
    driver.credentials = {"rfc2136": {"username": "day0", "password": "CANARY"}}
    said = driver.refused(cluster(dns={"provider": "rfc2136", "address": "127.0.0.1"}))
    assert ("does not take: username" in said, "CANARY" in said) == (True, False)

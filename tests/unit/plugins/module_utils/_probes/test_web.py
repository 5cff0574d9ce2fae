"""What one HTTP request reports of a server or a proxy on loopback."""

import socket
import threading

import pytest
from ansible_collections.day0.network.plugins.module_utils._core import wire
from ansible_collections.day0.network.plugins.module_utils._probes import web
from ansible_collections.day0.network.plugins.module_utils._probes.arguments import DEFAULT_TIMEOUTS


@pytest.fixture
def server():
    """Return a function that starts a server with these responses, and returns its port and the requests it gets."""
    with socket.create_server(("127.0.0.1", 0)) as listening:
        requests = []

        def serve(responses):
            with listening.accept()[0] as connection, connection.makefile("rb") as stream:
                for response in responses:
                    requests.append(b"".join(iter(stream.readline, b"\r\n")).decode())
                    connection.sendall(response.encode())

        def start(*responses):
            threading.Thread(target=serve, args=[responses], daemon=True).start()
            return listening.getsockname()[1], requests

        yield start


def fetch_through_proxy(port, name="quay.example"):
    proxy = web.HttpProxy("127.0.0.1", port, "Basic abc")
    return web.fetch(web.HttpRequest(name, 8080, name, "/v2/", tls=False, proxy=proxy), DEFAULT_TIMEOUTS)


@pytest.mark.parametrize(("name", "written"), [("quay.example", "quay.example"), ("fd00::1", "[fd00::1]")])
def test_request_goes_through_the_proxys_tunnel(server, name, written):
    port, requests = server("HTTP/1.1 200 OK\r\n\r\n", "HTTP/1.1 401 No\r\nContent-Length: 0\r\n\r\n")
    reply = fetch_through_proxy(port, name)
    assert (reply["state"], reply["proxy_status"], reply["status"]) == (wire.OPEN, 200, 401)
    assert requests[0].startswith(f"CONNECT {written}:8080 ")
    assert "Proxy-Authorization: Basic abc" in requests[0]
    assert f"Host: {written}\r\n" in requests[1]
    assert "Basic abc" not in requests[1]


@pytest.mark.parametrize(
    ("response", "status"), [("HTTP/1.1 407 Who\r\n\r\n", 407), ("", None), ("nonsense\r\n", None)]
)
def test_proxy_that_opens_no_tunnel_has_still_accepted_the_connection(server, response, status):
    reply = fetch_through_proxy(server(response)[0])
    assert (reply["state"], reply["proxy_status"], reply["status"]) == (wire.OPEN, status, None)


def test_closed_port_is_refused():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert fetch_through_proxy(closed.getsockname()[1])["state"] == wire.REFUSED

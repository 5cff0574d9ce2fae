"""Sends requests to the API, Ignition and ingress as their clients do, through to a backend."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from .._core import wire
from .._core.addresses import family
from .._core.concurrency import concurrently
from .._core.waiting import wait_until
from . import web
from .arguments import Expectations, ExpectedEndpoint
from .machine import ProbeMachine
from .measurements import EndpointMeasurements, EndpointRequest, HttpReply, PublicApiMeasurement
from .services import Locate
from .source import ProbeSource

READY_STATUSES = (200, 401, 403)  # some distributions refuse anonymous requests
MOST_BACKENDS_ASKED = 12  # of one pool, directly


def request_to(endpoint: ExpectedEndpoint, address: str) -> web.HttpRequest:
    return web.HttpRequest(address, endpoint["port"], endpoint["name"], endpoint["path"], endpoint["tls"])


def reaches_backend(endpoint: ExpectedEndpoint, reply: HttpReply) -> bool:
    """Return True if the reply comes from a backend that is ready."""
    if endpoint["step"] == "api":
        return reply["status"] in READY_STATUSES
    return web.is_served(reply)


def api_endpoint(expected: Expectations) -> ExpectedEndpoint | None:
    return next((endpoint for endpoint in expected["endpoints"] if endpoint["step"] == "api"), None)


class EndpointProbe:
    """Sends one machine's requests to the endpoints. Those in `served_ports` are known to have a backend."""

    def __init__(
        self,
        machine: ProbeMachine,
        source: ProbeSource,
        served_ports: Collection[int],
        proxy: web.HttpProxy | None = None,
    ) -> None:
        self.machine = machine
        self.source = source
        self.expected = source.expected
        self.served_ports = served_ports
        self.proxy = proxy
        self.endpoints = {endpoint["port"]: endpoint for endpoint in self.expected["endpoints"]}

    def measure(self, addresses_by_port: Mapping[int, Sequence[str]]) -> EndpointMeasurements:
        """Send a request to each of these addresses."""
        targets = [(port, address) for port, addresses in addresses_by_port.items() for address in addresses]
        return EndpointMeasurements(
            served_ports=sorted(self.served_ports),
            uses_proxy=self.proxy is not None,
            requests=list(concurrently(lambda target: self._request(*target), targets).values()),
            ports_without_address=[],
            ports_out_of_reach=[],
            public_api=None,
        )

    def measure_as_node(self, locate: Locate) -> EndpointMeasurements:
        """Send a request to every endpoint that a node uses. Where the description has no address, DNS gives it."""
        families = {own.version for own in self.source.machine_interfaces} or {4, 6}
        addresses_by_port, without_address, out_of_reach = {}, [], []
        for port, endpoint in self.endpoints.items():
            addresses = endpoint["addresses"]
            if not addresses and self.expected["checks_dns"]:
                addresses = locate(endpoint["name"])
            if not addresses:
                without_address.append(port)
            elif endpoint["inside_only"] and not self.source.is_on_machine_network:
                out_of_reach.append(port)
            else:
                addresses_by_port[port] = [address for address in addresses if family(address) in families]
        measured = self.measure(addresses_by_port)
        measured["ports_without_address"] = without_address
        measured["ports_out_of_reach"] = out_of_reach
        measured["public_api"] = self._public_api_from_inside(measured["requests"], locate)
        return measured

    def _request(self, port: int, address: str) -> EndpointRequest:
        """Send a request. If a backend is known to be up, repeat it until the load balancer has noticed that."""
        endpoint, server = self.endpoints[port], self.machine.destination(address)
        timeouts = self.machine.timeouts
        timeout = timeouts["pool_change"] if self.source.is_probe_host else timeouts["backend"]
        is_unplanned = not self.proxy and self.source.unplanned_address(endpoint, server)
        if is_unplanned and self.expected["manages_load_balancer"]:
            timeout = 0  # waiting for a health check would not help
        replies = []

        def gets_final_reply() -> bool:
            reply = self.machine.fetch(request_to(endpoint, address)._replace(proxy=self.proxy))
            replies.append(reply)
            return reply["state"] != wire.OPEN or port not in self.served_ports or reaches_backend(endpoint, reply)

        wait_until(gets_final_reply, timeout, 0.5)
        return EndpointRequest(port=port, server=server, reply=replies[-1])

    def _public_api_from_inside(
        self, requests: Sequence[EndpointRequest], locate: Locate
    ) -> PublicApiMeasurement | None:
        """Connect to the API's public address. It leads nowhere until something answers at the inside address."""
        api, public_address = api_endpoint(self.expected), self.expected["api_public"]
        if not api or not public_address or not self.source.is_on_machine_network:
            return None
        inside_states = {request["reply"]["state"] for request in requests if request["port"] == api["port"]}
        if inside_states.isdisjoint({wire.OPEN, wire.REFUSED}):
            return None
        return PublicApiMeasurement(
            state=self.machine.fetch(request_to(api, public_address))["state"],
            is_in_dns=self.expected["checks_dns"] and public_address in locate(api["name"]),
        )


def ports_served_by_nodes(machine: ProbeMachine, expected: Expectations, in_use: Collection[str]) -> list[int]:
    """Ask the nodes directly, and return the ports on which one of them runs the real server."""
    endpoints = {endpoint["port"]: endpoint for endpoint in expected["endpoints"]}
    running = [node for node in expected["nodes"] if node["addresses"] and node["addresses"][0] in in_use]
    targets = []
    for port, endpoint in endpoints.items():
        backends = [node["addresses"][0] for node in running if node["role"] in endpoint["roles"]]
        targets += [(port, address) for address in backends[:MOST_BACKENDS_ASKED]]
    replies = concurrently(lambda target: machine.fetch(request_to(endpoints[target[0]], target[1])), targets)
    return sorted({port for (port, __), reply in replies.items() if reaches_backend(endpoints[port], reply)})

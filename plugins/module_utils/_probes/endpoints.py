"""Calls the API and ingress as their users do, through to a back end."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from .._core import sockets, wire
from .._core.addresses import family
from .._core.concurrency import concurrently
from .._core.findings import Finding, fault, fault_if, format_list, passed, skipped, warning
from .._core.results import Observation
from . import web
from .questions import Endpoint, Expectations
from .vantage import MOVE, REHEARSE, Vantage, at

FRONT, BACK = "load_balancer.frontend", "load_balancer.backend"
ONCE_HELD = "verify again once the cluster runs, and serves that address"
PATIENCE = 32  # seconds. OpenShift wants a member in or out of its pool within 30
READY = (200, 401, 403)  # some distributions refuse anonymous calls
MOST_ASKED = 12  # of a pool's members, directly
Target = tuple[int, str]  # a port and an address


def request_to(endpoint: Endpoint, address: str) -> web.Request:
    return web.Request(address, endpoint["port"], endpoint["name"], endpoint["path"], endpoint["tls"])


def is_healthy(endpoint: Endpoint, reply: web.Reply) -> bool:
    return reply.status in READY if endpoint["step"] == "api" else reply.is_served


def api_of(cluster: Expectations) -> Endpoint | None:
    return next((endpoint for endpoint in cluster["endpoints"] if endpoint["step"] == "api"), None)


class Calls:
    """One machine's calls to some endpoints. Those in `served_ports` are known to have something behind them."""

    def __init__(self, vantage: Vantage, served_ports: Collection[int], proxy: web.Proxy | None = None) -> None:
        self.vantage, self.served_ports, self.proxy = vantage, served_ports, proxy
        self.endpoints = {endpoint["port"]: endpoint for endpoint in vantage.cluster["endpoints"]}
        self.replies: dict[Target, web.Reply] = {}

    def make(self, addresses: Mapping[int, Sequence[str]], seconds: float = 3) -> Calls:
        targets = ((port, address) for port, found in addresses.items() for address in found)
        self.replies |= concurrently(lambda target: self._call(*target, seconds), targets)
        return self

    def _call(self, port: int, address: str, seconds: float) -> web.Reply:
        endpoint, deadline = self.endpoints[port], time.monotonic() + seconds
        if self.vantage.cluster["balancer_is_ours"] and self._unplanned_source(endpoint, address):
            deadline = time.monotonic()  # waiting for a health check would not help
        while True:
            reply = self.vantage.machine.fetch(request_to(endpoint, address)._replace(proxy=self.proxy))
            may_improve = reply.state == wire.OPEN and port in self.served_ports and not is_healthy(endpoint, reply)
            if not may_improve or time.monotonic() > deadline:
                return reply
            time.sleep(0.5)

    def _unplanned_source(self, endpoint: Endpoint, address: str) -> str | None:
        return None if self.proxy else self.vantage.unplanned_source(endpoint, address)

    def observations(self, who: Sequence[str]) -> Iterator[Observation]:
        for port, address in self.replies:
            findings = [*self._judge(port, address), *self.vantage.uncrossed(address)]
            yield from at(self.endpoints[port]["step"], findings, who)

    def _judge(self, port: int, address: str) -> Iterator[Finding]:
        endpoint, reply = self.endpoints[port], self.replies[port, address]
        must_answer = port in self.served_ports
        is_the_running_api = endpoint["step"] == "api" and self.vantage.cluster["phase"] == "running"
        source = self._unplanned_source(endpoint, address)
        would_be_an_error = must_answer or is_the_running_api or reply.state == wire.SILENT
        if source and would_be_an_error and self._may_be_filtered(reply):
            if not self.vantage.is_a_node:
                yield _not_tested_from(source, endpoint, address)
                return
            if self.vantage.cluster["balancer_is_ours"] and (must_answer or is_the_running_api):
                yield _rejected(source, endpoint, address)
                return
        if reply.state != wire.OPEN:
            yield self._closed(endpoint, address, reply.state, must_answer or is_the_running_api)
            return
        if self.proxy and reply.proxy_status != 200:
            message = f"the proxy in this machine's environment does not pass tcp/{port} there ({reply.proxy_status})"
            yield fault("proxy.installer", endpoint["name"], message, "add the cluster's domain to NO_PROXY")
            return
        if endpoint["is_balanced"]:
            yield passed(FRONT, address, f"it accepts on tcp/{format_list(self._ports(address, is_open=True))}")
        if reply.is_intercepted:
            yield ends_tls(address, port)
        elif is_the_running_api:
            yield _readiness(address, reply)
        elif is_healthy(endpoint, reply):
            yield passed(BACK, address, f"tcp/{port} leads to a back end")
        elif must_answer:
            message = f"a node answers on tcp/{port}, and a call through this address does not get to it"
            yield fault(BACK, address, message, "check the pool's members, their port and the health check")
        elif self.vantage.cluster["phase"] == "running":
            yield skipped(BACK, address, f"no node was seen to serve tcp/{port}", "verify again once one does")
        else:
            yield skipped(BACK, address, "it accepts, and nothing is behind it yet", REHEARSE)

    def _may_be_filtered(self, reply: web.Reply) -> bool:
        """Return True if a list of sources explains the reply. HAProxy accepts and closes, and Octavia is silent."""
        if reply.state == wire.OPEN:
            return reply.status is None
        return reply.state == wire.SILENT and self.vantage.cluster["balancer_is_ours"]

    def _ports(self, address: str, *, is_open: bool) -> list[int]:
        replies = self.replies.items()
        return [port for (port, at), reply in replies if at == address and (reply.state == wire.OPEN) == is_open]

    def _closed(self, endpoint: Endpoint, address: str, state: str, must_answer: bool) -> Finding:
        if self.proxy:
            message = f"the proxy in this machine's environment cannot be reached: {state}"
            return fault(
                "proxy.installer", "HTTPS_PROXY", message, "correct it, or add the cluster's domain to NO_PROXY"
            )
        if not endpoint["is_balanced"] and not must_answer:
            cluster = self.vantage.cluster
            is_announced = address in cluster["vips"] and not cluster["is_openshift"]
            return skipped(BACK, address, "no node serves it yet", ONCE_HELD if is_announced else REHEARSE)
        closed = self._ports(address, is_open=False)
        if not endpoint["is_balanced"]:
            closed = [endpoint["port"]]
        message, state = f"it does not accept on tcp/{format_list(closed)}", self.replies[closed[0], address].state
        fix = "add those front ends, and check its firewall and SELinux"
        if not endpoint["is_balanced"]:
            fix = "check the filters on the way, and that the node may use this address"
        return self.vantage.no_answer(FRONT if endpoint["is_balanced"] else BACK, address, state, message, fix, address)


def _not_tested_from(source: str, endpoint: Endpoint, address: str) -> Finding:
    message = (
        f"The plan does not allow the probe host ({source}) on tcp/{endpoint['port']},"
        " so getting no answer there says nothing about the nodes"
    )
    return skipped(BACK, address, message, f"{REHEARSE}, or set `probe.host` to the load balancer's host")


def _rejected(source: str, endpoint: Endpoint, address: str) -> Finding:
    message = f"The load balancer does not answer {source} on tcp/{endpoint['port']}, and the plan does not allow it"
    return fault(BACK, address, message, "add that address to `networks.admin` or `networks.clients`, and provision")


def ends_tls(address: str, port: int) -> Finding:
    message = f"on tcp/{port} it shows a certificate of its own, so it ends TLS and clients' certificates are lost"
    return fault(BACK, address, message, "pass TCP through as it is")


def _readiness(address: str, reply: web.Reply) -> Finding:
    message = f"/readyz answers with {reply.status}" if reply.status else "the API does not answer"
    if reply.status in READY:
        return passed("load_balancer.readyz", address, message)
    return fault("load_balancer.readyz", address, message, "check the API servers, and the balancer's pool")


def as_a_node(
    vantage: Vantage, served_ports: Collection[int], locate: Callable[[str], Sequence[str]], who: Sequence[str]
) -> list[Observation]:
    """Where the description has no address, DNS gives it."""
    cluster, found = vantage.cluster, list[Observation]()
    families = {own.version for own in vantage.inside} or {4, 6}
    addresses: dict[int, Sequence[str]] = {}
    for endpoint in cluster["endpoints"]:
        known = endpoint["addresses"] or (locate(endpoint["name"]) if cluster["checks_dns"] else [])
        if not known:
            message, fix = "its address is neither described nor in DNS", "set `endpoints`, or publish the name"
            found += at(endpoint["step"], [skipped(FRONT, endpoint["name"], message, fix)], who)
        elif endpoint["inside_only"] and not vantage.is_on_machine_network:
            message = "it is for the machine network only"
            found += at(endpoint["step"], [skipped(FRONT, f"tcp/{endpoint['port']}", message, MOVE)], who)
        else:
            addresses[endpoint["port"]] = [address for address in known if family(address) in families]
    calls = Calls(vantage, served_ports).make(addresses, PATIENCE if not vantage.is_a_node else 3)
    return [*found, *calls.observations(who), *at("api", _public_from_inside(calls, locate), who)]


def _public_from_inside(calls: Calls, locate: Callable[[str], Sequence[str]]) -> Iterator[Finding]:
    """The control is the inside address: until something answers there, the public one leads nowhere."""
    vantage, cluster = calls.vantage, calls.vantage.cluster
    api, public = api_of(cluster), cluster["api_public"]
    if not api or not public or not vantage.is_on_machine_network:
        return
    is_handed_out = cluster["checks_dns"] and public in locate(api["name"])
    inside = {reply.state for (port, __), reply in calls.replies.items() if port == api["port"]}
    if not inside & {wire.OPEN, wire.REFUSED}:
        return
    state = vantage.machine.fetch(request_to(api, public)).state
    if state == wire.OPEN or state in inside:
        yield passed("vip.public", public, "the API's public address can be reached from inside")
    else:
        message = f"from inside, tcp/{api['port']} on the API's public address is {state}"
        message += ", and the nodes' resolver gives that address for `api`" if is_handed_out else ""
        fix = "admit the router's own outside address to that port, or give the nodes the inside address in DNS"
        yield fault_if(is_handed_out or cluster["phase"] == "install", "vip.public", public, message, fix)


def served_by_members(vantage: Vantage, up: Collection[str]) -> list[int]:
    """The ports on which some node's real server is at work, asked directly."""
    asked = []
    for index, endpoint in enumerate(vantage.cluster["endpoints"]):
        members = (node for node in vantage.cluster["nodes"] if node["role"] in endpoint["roles"])
        asked += [(index, ip) for node in members for ip in node["addresses"][:1] if ip in up][:MOST_ASKED]
    endpoints = vantage.cluster["endpoints"]
    replies = concurrently(lambda case: vantage.machine.fetch(request_to(endpoints[case[0]], case[1])), asked)
    return sorted({endpoints[at]["port"] for (at, __), reply in replies.items() if is_healthy(endpoints[at], reply)})


def ignition_exposure(vantage: Vantage) -> Iterator[Finding]:
    """Run on the controller, which is the one host that may be an outsider."""
    cluster, check, api = vantage.cluster, "load_balancer.ignition", api_of(vantage.cluster)
    outside = [
        ip
        for ip in cluster["ignition_addresses"]
        if (source := sockets.source_address(ip)) and not vantage.is_inside(source)
    ]
    if cluster["ignition_addresses"] and not outside:
        message = "the controller is no outsider, so its exposure was not tested"
        yield skipped(check, "tcp/22623", message, "verify from outside too")
    for address, reply in concurrently(lambda ip: web.fetch(web.Request(ip, 22623, ip)), outside).items():
        fix = "allow only the nodes on that port"
        if reply.status:
            message = "it serves Ignition, and the cluster's secrets, to an outsider on tcp/22623"
            yield fault(check, address, message, fix)
        elif reply.state == wire.OPEN and not cluster["balancer_is_ours"]:
            message = "it accepts an outsider on tcp/22623, and may serve it once a master is up"
            yield warning(check, address, message, fix)
        elif api and wire.connect(address, api["port"]) == wire.OPEN:
            yield passed(check, address, "an outsider reaches the API's port there, and gets no Ignition")
        else:
            yield skipped(check, address, "the controller reaches nothing there", "verify from a client's network")

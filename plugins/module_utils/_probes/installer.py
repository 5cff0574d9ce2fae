"""Walks as the installer and as a client: with this machine's own resolver, and the proxy in its environment."""

from __future__ import annotations

import base64
import socket
from collections.abc import Iterator
from functools import partial
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment

from .._core import wire
from .._core.addresses import as_address, family
from .._core.concurrency import concurrently
from .._core.findings import Finding, fault, fault_if, format_list, passed, skipped
from .._core.results import Facts, Observation
from . import endpoints, services, web
from .machine import Call
from .questions import Endpoint, ExpectedRecord, Install, Service
from .vantage import REHEARSE, Vantage, at, verdict
from .walk import side_by_side

NAMES = "dns.installer"
ELSEWHERE = "if the installer runs elsewhere, set `probe.installer`"


class Installer:
    def __init__(self, asked: Install) -> None:
        self.asked, self.vantage = asked, Vantage(asked)
        hosts = [record["name"] for __, record in asked["names"]] + [service["host"] for service in asked["services"]]
        self.lookups = concurrently(_look_up, hosts)

    def facts(self) -> Facts:
        asked = self.asked
        seen = side_by_side(
            lambda: at("nodes", self._nodes(), ["installer"]),
            *(partial(self._name, *entry) for entry in asked["names"]),
            *(partial(self._service, service) for service in asked["services"]),
            *(partial(self._endpoints, step) for step in ("api", "ingress")),
        )
        return Facts(observations=seen)

    def _name(self, who: str, record: ExpectedRecord) -> list[Observation]:
        name, found = record["name"], self.lookups[record["name"]]
        right = [address for answer in record["accepted"] or () for address in answer]
        fix = f"publish it where this machine's resolver looks; {ELSEWHERE}"
        if _proxy_for(name):
            finding = passed(NAMES, name, "the proxy in this machine's environment looks it up")
        elif found is None:
            subject, fix = "the installer's machine", f"correct its /etc/resolv.conf; {ELSEWHERE}"
            finding = self.vantage.no_answer(NAMES, subject, wire.SILENT, "its resolver gives no answer", fix)
        elif not found:
            finding = fault(NAMES, name, "the installer's machine cannot resolve it", fix)
        elif right and not set(found) <= set(right):
            message = f"the installer's machine resolves it to {format_list(found)}, not {format_list(right)}"
            fix = "correct its resolver or /etc/hosts; if that address leads there, set it in `endpoints` as public"
            finding = fault_if(record["serious"], NAMES, name, message, fix)
        else:
            finding = passed(NAMES, name, f"the installer's machine resolves it to {format_list(found)}")
        return at("names", [finding], [who])

    def _addresses_of(self, endpoint: Endpoint) -> list[str]:
        """It takes the first that it has a route to, as a client does."""
        outside = self.asked["outside_addresses"].get(endpoint["step"])
        known = self.lookups.get(endpoint["name"]) or ([outside] if outside else endpoint["addresses"])
        return sorted(known, key=family)[:1]

    def _endpoints(self, step: str) -> list[Observation]:
        who = [walker for walker, name in self.asked["steps"] if name == step]
        wanted = [endpoint for endpoint in self.asked["endpoints"] if endpoint["step"] == step]
        if not wanted or not who:
            return []
        name = wanted[0]["name"]
        proxy = _proxy_for(name) if name in self.lookups else None
        addresses = {endpoint["port"]: self._addresses_of(endpoint) or [name] * bool(proxy) for endpoint in wanted}
        self.vantage.is_a_node = True  # this is the walker's own machine, so a call to itself is the real path
        return list(endpoints.Calls(self.vantage, self.asked["served_ports"], proxy).make(addresses).observations(who))

    def _service(self, service: Service) -> list[Observation]:
        return at(service["step"], self._reach(service), ["installer"])

    def _reach(self, service: Service) -> Iterator[Finding]:
        """The installer runs here, so any failure is real."""
        check, host, port = service["check"], service["host"], service["port"]
        subject, addresses, proxy = f"{service['what']} {host}", self.lookups[host] or [], _proxy_for(host)
        yield from services.overlap(self.vantage, subject, addresses)
        if proxy:
            reply = web.fetch(web.Request(host, port, host, proxy=proxy))
            state = wire.OPEN if reply.proxy_status == 200 else "the proxy in the environment does not pass it"
        elif addresses:
            state = wire.connect(addresses[0], port)
        else:
            yield fault(check, subject, "its name does not resolve here", "correct the name, or DNS")
            return
        problem = fault(check, subject, f"tcp/{port} cannot be reached: {state}", "open it to the installer's machine")
        yield from verdict(check, subject, [] if state == wire.OPEN else [problem], f"it answers on tcp/{port}")

    def _nodes(self) -> Iterator[Finding]:
        port, check = self.asked["node_port"], "security_groups.installer"
        if not port:
            return
        ours = {ip: f"tcp/{port}" not in peer["taken"] for peer in self.asked["peers"] for ip in peer["addresses"]}
        wanted = self.asked["node_addresses"]
        echoes = self.vantage.machine.call_all([Call(ip, "tcp", port, ours[ip]) for ip in wanted if ip in ours])
        closed = {call.address: echo.state for call, echo in echoes.items() if echo.state != wire.OPEN}
        if closed:
            message = f"the installer's machine does not reach tcp/{port} there"
            fix = f"open it, and add that machine to `networks.admin`; {ELSEWHERE}"
            yield self.vantage.no_answer(check, format_list(closed), min(closed.values()), message, fix)
        elif not echoes:
            yield skipped(check, f"tcp/{port}", "no node was there to be called", REHEARSE)
        else:
            yield passed(
                check, format_list(call.address for call in echoes), f"the installer's machine reaches tcp/{port}"
            )


def _look_up(host: str) -> list[str] | None:
    """None if the resolver itself fails."""
    try:
        return sorted({str(entry[4][0]) for entry in socket.getaddrinfo(host, None)})
    except socket.gaierror as error:
        return None if error.errno == socket.EAI_AGAIN else []


def _proxy_for(host: str) -> web.Proxy | None:
    proxies = getproxies_environment()
    is_loopback = host == "localhost" or (as_address(host) or "").startswith(("127.", "::1"))
    if "https" not in proxies or is_loopback or web.bypasses_proxy(host, proxies.get("no", "").split(",")):
        return None
    url = urlsplit(proxies["https"] if "://" in proxies["https"] else f"http://{proxies['https']}")
    login = base64.b64encode(unquote(f"{url.username}:{url.password or ''}").encode()).decode()
    return web.Proxy(url.hostname or "", url.port or 80, f"Basic {login}" if url.username else "")

"""The probe on the installer's machine. It uses that machine's own resolver, and the proxy in its environment."""

from __future__ import annotations

import base64
import socket
from collections.abc import Mapping
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment

from .._core import wire
from .._core.addresses import as_address, family
from .._core.concurrency import concurrently, in_background
from . import web
from .arguments import ExternalService, InstallerArguments
from .endpoints import EndpointProbe
from .machine import ConnectionTest, ProbeMachine
from .measurements import EndpointMeasurements, InstallerMeasurements, InstallerService
from .source import ProbeSource

Lookups = Mapping[str, "list[str] | None"]


def measure(arguments: InstallerArguments) -> InstallerMeasurements:
    """Look up and connect to all that the installer and the cluster's clients will."""
    machine, services = ProbeMachine(arguments["timeouts"]), arguments["services"]
    source = machine.as_source(arguments, "installer")
    lookups = concurrently(_look_up, [*arguments["names"], *(service["host"] for service in services)])

    def measure_services() -> list[InstallerService]:
        measured = concurrently(lambda index: _measure_service(machine, services[index], lookups), range(len(services)))
        return list(measured.values())

    measured_services = in_background(measure_services)
    node_states = in_background(lambda: _connect_to_nodes(machine, arguments))
    endpoints = concurrently(
        lambda step: _measure_endpoints(machine, source, arguments, step, lookups), arguments["endpoint_steps"]
    )
    return InstallerMeasurements(
        source=source.measurements,
        lookups=lookups,
        proxied_names=[name for name in arguments["names"] if _proxy_for(name)],
        services=measured_services.result(),
        endpoints=endpoints,
        node_states=node_states.result(),
    )


def _measure_endpoints(
    machine: ProbeMachine, source: ProbeSource, arguments: InstallerArguments, step: str, lookups: Lookups
) -> EndpointMeasurements:
    endpoints = [endpoint for endpoint in arguments["endpoints"] if endpoint["step"] == step]
    name = endpoints[0]["name"]
    proxy = _proxy_for(name) if name in lookups else None
    outside_address = arguments["outside_addresses"].get(step)
    addresses_by_port = {}
    for endpoint in endpoints:
        described = [outside_address] if outside_address else endpoint["addresses"]
        addresses = sorted(lookups.get(name) or described, key=family)[:1]  # a client uses only the first
        if proxy and not addresses:
            addresses = [name]  # the proxy looks it up
        addresses_by_port[endpoint["port"]] = addresses
    return EndpointProbe(machine, source, arguments["served_ports"], proxy).measure(addresses_by_port)


def _measure_service(machine: ProbeMachine, service: ExternalService, lookups: Lookups) -> InstallerService:
    host, port = service["host"], service["port"]
    addresses, proxy = lookups[host] or [], _proxy_for(host)
    if proxy:
        reply = machine.fetch(web.HttpRequest(host, port, host, proxy=proxy))
        return InstallerService(
            addresses=addresses, state=reply["state"], is_refused_by_proxy=reply["proxy_status"] != 200
        )
    state = wire.connect(addresses[0], port) if addresses else None
    return InstallerService(addresses=addresses, state=state, is_refused_by_proxy=False)


def _connect_to_nodes(machine: ProbeMachine, arguments: InstallerArguments) -> dict[str, str]:
    port = arguments["node_port"]
    if not port:
        return {}
    peers_by_address = {address: peer for peer in arguments["peers"] for address in peer["addresses"]}
    tests = []
    for address in arguments["node_addresses"]:
        if address in peers_by_address:
            is_our_listener = f"tcp/{port}" not in peers_by_address[address]["not_listening"]
            tests.append(ConnectionTest(address, "tcp", port, sends_greeting=is_our_listener))
    return {test.address: result.state for test, result in machine.test_connections(tests).items()}


def _look_up(host: str) -> list[str] | None:
    """Return a host's addresses, or None if the resolver itself fails."""
    try:
        return sorted({str(found[4][0]) for found in socket.getaddrinfo(host, None)})
    except socket.gaierror as error:
        return None if error.errno == socket.EAI_AGAIN else []


def _proxy_for(host: str) -> web.HttpProxy | None:
    proxies = getproxies_environment()
    is_loopback = host == "localhost" or (as_address(host) or "").startswith(("127.", "::1"))
    if "https" not in proxies or is_loopback or web.bypasses_proxy(host, proxies.get("no", "").split(",")):
        return None
    url = urlsplit(proxies["https"] if "://" in proxies["https"] else f"http://{proxies['https']}")
    authorization = ""
    if url.username:
        login = unquote(f"{url.username}:{url.password or ''}")
        authorization = f"Basic {base64.b64encode(login.encode()).decode()}"
    return web.HttpProxy(url.hostname or "", url.port or 80, authorization)

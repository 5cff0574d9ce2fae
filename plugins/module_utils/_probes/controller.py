"""The probe on the controller, which is the one machine that may be outside the machine network."""

from __future__ import annotations

from .._core import sockets, wire
from .._core.addresses import within
from .._core.concurrency import concurrently, in_background
from . import web
from .arguments import SurveyArguments
from .endpoints import api_endpoint
from .measurements import ControllerMeasurements, IgnitionRequest

IGNITION_PORT = 22623


def measure(arguments: SurveyArguments) -> ControllerMeasurements:
    """Find the nodes that the controller can reach, and try to fetch Ignition from outside."""
    ssh_addresses = in_background(lambda: addresses_with_ssh(arguments))
    from_outside = [address for address in arguments["ignition_addresses"] if _is_outside(address, arguments)]
    ignition_requests = concurrently(lambda address: _request_ignition(address, arguments), from_outside)
    return ControllerMeasurements(
        source_addresses=_source_addresses(arguments),
        ssh_addresses=ssh_addresses.result(),
        ignition_requests=list(ignition_requests.values()),
    )


def addresses_with_ssh(arguments: SurveyArguments) -> list[str]:
    """Return the nodes' addresses that accept or refuse a connection to port 22. Either shows that the node is up."""
    seconds = arguments["timeouts"]["connect"] / 2  # before an install no node answers, so every run waits for this
    states = concurrently(lambda address: wire.connect(address, 22, seconds), arguments["inventory_addresses"])
    return [address for address, state in states.items() if state in (wire.OPEN, wire.REFUSED)]


def _source_addresses(arguments: SurveyArguments) -> list[str]:
    """Return only the addresses that lead to the cluster: a laptop's container bridges do not matter."""
    targets = []
    for endpoint in arguments["endpoints"][:1]:
        targets += endpoint["addresses"]
    for node in arguments["nodes"][:1]:
        targets += node["addresses"]
    return sorted(set(filter(None, map(sockets.source_address, targets))))


def _is_outside(target: str, arguments: SurveyArguments) -> bool:
    """Return True if the controller connects to this address from outside the machine network."""
    own_address = sockets.source_address(target)
    return own_address is not None and not any(within(own_address, cidr) for cidr in arguments["machine"])


def _request_ignition(address: str, arguments: SurveyArguments) -> IgnitionRequest:
    reply = web.fetch(web.HttpRequest(address, IGNITION_PORT, address), arguments["timeouts"])
    api = api_endpoint(arguments)
    # A closed Ignition port proves something only if the controller reaches that address at all.
    reaches_api_port = api is not None and not reply["status"] and wire.connect(address, api["port"]) == wire.OPEN
    return IgnitionRequest(address=address, reply=reply, reaches_api_port=reaches_api_port)

"""Judges what the controller has measured: its own address, and whether Ignition is open to outsiders."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._core import wire
from ...module_utils._core.addresses import within
from ...module_utils._core.checks import verify_endpoints, verify_services
from ...module_utils._core.findings import Finding
from ...module_utils._probes.arguments import Expectations
from ...module_utils._probes.controller import IGNITION_PORT
from ...module_utils._probes.measurements import ControllerMeasurements, IgnitionRequest
from .._catalog.path import CLIENTS, INSTALLER
from .path import PathFinding, on_every_path, on_paths


def judge_controller(measured: ControllerMeasurements, expected: Expectations) -> Iterator[PathFinding]:
    if expected["ignition_addresses"] and not measured["ignition_requests"]:
        yield from on_every_path([verify_endpoints.IGNITION_NOT_TESTED.about(f"tcp/{IGNITION_PORT}")])
    yield from on_every_path(_judge_ignition(request, expected) for request in measured["ignition_requests"])
    for kind, cidr in expected["inner_ranges"]:
        inside = [address for address in measured["source_addresses"] if within(address, cidr)]
        if inside:
            finding = verify_services.CONTROLLER_IN_INNER_RANGE.about(inside, kind=kind, cidr=cidr)
            yield from on_paths([finding], [INSTALLER, CLIENTS])


def _judge_ignition(request: IgnitionRequest, expected: Expectations) -> Finding:
    if request["reply"]["status"]:
        check = verify_endpoints.IGNITION_EXPOSED
    elif request["reply"]["state"] == wire.OPEN and not expected["manages_load_balancer"]:
        check = verify_endpoints.IGNITION_MAY_BE_EXPOSED
    elif request["reaches_api_port"]:
        check = verify_endpoints.IGNITION_CLOSED
    else:
        check = verify_endpoints.IGNITION_OUT_OF_REACH
    return check.about(request["address"])

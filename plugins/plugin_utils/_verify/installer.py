"""Judges the paths of the installer and of the cluster's clients, which the installer's machine has measured."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ...module_utils._core import wire
from ...module_utils._core.checks import verify_dns, verify_nodes, verify_services
from ...module_utils._core.findings import Finding
from ...module_utils._probes.arguments import ExternalService
from ...module_utils._probes.measurements import InstallerMeasurements, InstallerService
from .._catalog.path import INSTALLER
from .endpoints import judge_endpoints
from .expectations import ExpectedName, InstallerExpectations
from .path import PathFinding, on_paths
from .services import inner_range_overlaps
from .source import JudgedSource


def judge_installer(
    measured: InstallerMeasurements, expected: InstallerExpectations, source: JudgedSource
) -> Iterator[PathFinding]:
    if expected.node_port:
        yield from on_paths([_judge_nodes(measured["node_states"], expected.node_port, source)], [INSTALLER])
    for name in expected.names:
        yield from on_paths([_judge_name(name, measured, source)], [name.path])
    for service, reached in zip(expected.services, measured["services"], strict=True):
        overlaps = inner_range_overlaps(service["host"], reached["addresses"], source.expected)
        yield from on_paths([*overlaps, _judge_service(service, reached)], [INSTALLER], service["step"])
    for step, requests in measured["endpoints"].items():
        yield from judge_endpoints(requests, source, expected.paths_by_step[step])


def _judge_name(expected: ExpectedName, measured: InstallerMeasurements, source: JudgedSource) -> Finding:
    name, addresses = expected.name, measured["lookups"][expected.name]
    if name in measured["proxied_names"]:
        return verify_dns.INSTALLER_PROXY_RESOLVES.about(name)
    if addresses is None and source.is_conclusive(wire.SILENT):
        return verify_dns.INSTALLER_RESOLVER_SILENT.about(name)
    if addresses is None:
        return verify_dns.INSTALLER_RESOLVER_SILENT_FROM_OUTSIDE.about(name)
    if not addresses:
        return verify_dns.INSTALLER_CANNOT_RESOLVE.about(name)
    if expected.addresses and not set(addresses) <= set(expected.addresses):
        return verify_dns.INSTALLER_WRONG_ADDRESS.about(name, addresses=addresses, wanted=expected.addresses)
    return verify_dns.INSTALLER_RESOLVES.about(name, addresses=addresses)


def _judge_service(service: ExternalService, measured: InstallerService) -> Finding:
    """Judge a connection to the platform. The installer will run on this machine, so every failure is real."""
    host, port = service["host"], service["port"]
    if measured["is_refused_by_proxy"]:
        return verify_services.INSTALLER_PLATFORM_BEHIND_PROXY.about(host, port=port)
    if measured["state"] is None and service["kind"] == "esxi":
        return verify_services.INSTALLER_ESXI_UNRESOLVED.about(host)
    if measured["state"] is None:
        return verify_services.INSTALLER_PLATFORM_UNRESOLVED.about(host)
    if measured["state"] != wire.OPEN:
        return verify_services.INSTALLER_PLATFORM_UNREACHABLE.about(host, port=port, state=measured["state"])
    return verify_services.INSTALLER_REACHES_PLATFORM.about(host, port=port)


def _judge_nodes(states: Mapping[str, str], port: int, source: JudgedSource) -> Finding:
    if not states:
        return verify_nodes.NO_NODE_FOR_INSTALLER[source.stage].about(f"tcp/{port}")
    closed = {address: state for address, state in states.items() if state != wire.OPEN}
    if not closed:
        return verify_nodes.INSTALLER_REACHES_NODES.about(list(states), port=port)
    state = min(closed.values())
    if source.is_conclusive(state):
        return verify_nodes.INSTALLER_BLOCKED.about(list(closed), port=port, state=state)
    return verify_nodes.INSTALLER_BLOCKED_FROM_OUTSIDE.about(list(closed), port=port)

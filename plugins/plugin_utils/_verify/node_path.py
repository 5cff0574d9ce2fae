"""Judges a node's way from its gateway to the API, whichever machine has measured it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...module_utils._core.addresses import family
from ...module_utils._core.checks import verify_addresses as checks
from ...module_utils._core.findings import Finding
from ...module_utils._probes.arguments import ExpectedNode
from ...module_utils._probes.measurements import GatewayMeasurement, PathMeasurements
from .endpoints import judge_endpoints
from .path import PathFinding, on_paths
from .resolvers import judge_dns
from .services import judge_service, judge_time_servers
from .source import JudgedSource


def judge_path(path: PathMeasurements, nodes: Sequence[ExpectedNode], source: JudgedSource) -> Iterator[PathFinding]:
    """Judge one path, which these nodes share."""
    names = path["nodes"]
    if not path["gateways"]:
        yield from on_paths([checks.GATEWAY_UNKNOWN.about(names)], names)
    for gateway in path["gateways"]:
        yield from on_paths(_judge_gateway(gateway, path["settings"]["offered_by"], source), names, "gateway")
    yield from judge_dns(path, nodes, source)
    yield from on_paths(judge_time_servers(path, source), names, "time")
    for service, measured in zip(source.expected["services"], path["services"], strict=True):
        yield from on_paths(judge_service(service, measured, source), names, service["step"])
    yield from judge_endpoints(path["endpoints"], source, names)


def _judge_gateway(measured: GatewayMeasurement, servers: Sequence[str], source: JudgedSource) -> Iterator[Finding]:
    address = measured["gateway"]["address"]
    is_offered = bool(servers) and family(address) == 4
    if measured["answers"]:
        yield checks.GATEWAY_ANSWERS.about(address)
        yield from source.doubts_about(measured["gateway"])
    elif source.is_on_link(address):
        check = checks.OFFERED_GATEWAY_ABSENT if is_offered else checks.GATEWAY_ABSENT
        yield check.about(address, servers=servers)
    elif source.is_probe_host:
        yield checks.GATEWAY_ON_OTHER_SEGMENT.about(address)
    else:
        check = checks.OFFERED_GATEWAY_OUTSIDE_SUBNET if is_offered else checks.GATEWAY_OUTSIDE_SUBNET
        yield check.about(address, servers=servers)

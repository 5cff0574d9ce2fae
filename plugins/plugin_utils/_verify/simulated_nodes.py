"""Judges how each simulated node has booted, and its path."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._core.checks import verify_addresses, verify_nodes
from ...module_utils._core.checks.variants import RehearsalStage
from ...module_utils._core.findings import Finding
from ...module_utils._probes.arguments import Expectations, ExpectedNode
from ...module_utils._probes.measurements import RehearsalMeasurements, SimulatedNodeMeasurements
from . import dhcp
from .node_path import judge_path
from .path import PathFinding, on_own_paths, on_paths
from .source import JudgedSource


def judge_simulated_nodes(
    rehearsal: RehearsalMeasurements, expected: Expectations, stage: RehearsalStage, platform_setting: str
) -> Iterator[PathFinding]:
    """Judge a rehearsal's nodes. `platform_setting` says how to make the platform allow simulated nodes."""
    for skipped in rehearsal["skipped"]:
        check = verify_nodes.NOT_SIMULATED[skipped["reason"]]
        yield from on_own_paths([check.about(skipped["nodes"], details=skipped["details"], setting=platform_setting)])
    nodes = {node["name"]: node for node in expected["nodes"]}
    for measured in rehearsal["nodes"]:
        node = nodes[measured["peer"]["name"]]
        findings = [*_judge_link(measured), *_judge_address(measured, node, expected, platform_setting)]
        yield from on_paths(findings, [node["name"]])
        if measured["source"] and measured["path"]:
            yield from judge_path(measured["path"], [node], JudgedSource(expected, measured["source"], stage))


def _judge_link(measured: SimulatedNodeMeasurements) -> Iterator[Finding]:
    name, mtu = measured["peer"]["name"], measured["peer"]["mtu"]
    if measured["has_own_mac"]:
        yield verify_addresses.SIMULATED_WITH_OWN_MAC.about(name)
    else:
        yield verify_addresses.SIMULATED_WITH_OTHER_MAC.about(name)
    if mtu != measured["wanted_mtu"]:
        yield verify_nodes.PROBE_HOST_MTU_TOO_SMALL.about(
            name, wanted=measured["wanted_mtu"], interface=measured["interface"], mtu=mtu
        )


def _judge_address(
    measured: SimulatedNodeMeasurements, node: ExpectedNode, expected: Expectations, platform_setting: str
) -> Iterator[Finding]:
    name = node["name"]
    if measured["lease_refused_by"]:
        yield verify_addresses.LEASE_REFUSED.about(name, server=measured["lease_refused_by"])
    elif measured["offers"]:
        yield from dhcp.judge_offers(node, measured["offers"], expected)
    yield from dhcp.what_was_not_asked(node)
    for address in measured["unusable_addresses"]:
        yield verify_addresses.IPV6_ADDRESS_NEEDS_OWN_MAC.about(name, address=address, setting=platform_setting)
    for address in measured["duplicate_addresses"]:
        yield verify_addresses.IPV6_ADDRESS_TAKEN.about(name, address=address)
    if measured["peer"]["addresses"]:
        yield verify_addresses.ADDRESS_FREE.about(name)
    yield from map(dhcp.judge_boot_file, measured["boot_files"])

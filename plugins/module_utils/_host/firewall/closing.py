"""Compares two firewall states, and returns a finding for each kind of path that the newer one closes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ..._core.addresses import ANYWHERE, family
from ..._core.checks import node_firewall
from ..._core.extra_flows import format_extra_flow
from ..._core.findings import Finding
from . import traffic
from .state import SSH, FirewallState, allowed_sources, allows, controller_sessions
from .traffic import InboundConnection

DISRUPTION_FOR = {
    node_firewall.CLOSES_FORWARDED: node_firewall.DISRUPTS_FORWARDED,
    node_firewall.CLOSES_PUBLISHED: node_firewall.DISRUPTS_PUBLISHED,
    node_firewall.CLOSES_ROUTED: node_firewall.DISRUPTS_ROUTED,
    node_firewall.CLOSES_SSH_OF_FORMER_CONTROLLER: node_firewall.DISRUPTS_SSH_OF_FORMER_CONTROLLER,
    node_firewall.CLOSES_SSH_FROM_OUTSIDE: node_firewall.DISRUPTS_SSH_FROM_OUTSIDE,
    node_firewall.CLOSES_CONNECTIONS: node_firewall.DISRUPTS_CONNECTIONS,
}


def forwarded_paths(stored: FirewallState | None, wanted: FirewallState) -> list[Finding]:
    """Name the paths through the node that `wanted` filters and `stored` does not."""
    findings = []
    if wanted.get("filters_forwarded") and not (stored and stored.get("filters_forwarded")):
        published = traffic.published_ports()
        if published:
            findings.append(node_firewall.CLOSES_PUBLISHED.about(published))
        else:
            findings.append(node_firewall.CLOSES_FORWARDED.about("forwarded ports"))
    if wanted.get("filters_routed") and not (stored and stored.get("filters_routed")):
        findings.append(node_firewall.CLOSES_ROUTED.about("routed traffic"))
    return findings


def ssh_of_former_controllers(stored: FirewallState, wanted: FirewallState) -> list[Finding]:
    """Name each controller that loses the rule that an earlier run added for it."""
    findings = []
    for address, port in controller_sessions(stored):
        if not allows(wanted, address, port):
            findings.append(node_firewall.CLOSES_SSH_OF_FORMER_CONTROLLER.about(address, port=port))
    return findings


def ssh_from_outside(wanted: FirewallState) -> list[Finding]:
    """Name SSH from outside the machine network, unless the plan opens it to everyone."""
    families = {family(cidr) for cidr in wanted["networks"]}
    everyone = {cidr for cidr in ANYWHERE if family(cidr) in families}
    if everyone.issubset(allowed_sources(wanted, SSH)):
        return []
    flow = format_extra_flow("tcp", SSH, ANYWHERE, "machines")
    return [node_firewall.CLOSES_SSH_FROM_OUTSIDE.about(f"tcp/{SSH}", flow=flow)]


def open_connections(connections: Iterable[InboundConnection], role: str | None) -> list[Finding]:
    """Name the sources of these connections, port by port. `role` is the node's."""
    sources_by_port: dict[int, list[str]] = {}
    for connection in connections:
        sources_by_port.setdefault(connection.port, []).append(connection.source)
    findings = []
    for port, sources in sorted(sources_by_port.items()):
        flow = format_extra_flow("tcp", port, sources, role)
        findings.append(node_firewall.CLOSES_CONNECTIONS.about(sources, port=port, flow=flow))
    return findings


def as_disruption(finding: Finding) -> Finding:
    """Return one of this file's findings as the error that it is for a running cluster."""
    return replace(finding, check=DISRUPTION_FOR[finding.check])

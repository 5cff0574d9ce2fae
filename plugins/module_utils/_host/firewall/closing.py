"""Compares two firewall entries, and describes each kind of path that the newer one closes."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import NamedTuple

from ..._core.addresses import ANYWHERE, family
from ..._core.findings import format_list
from . import traffic
from .entry import SSH, FirewallEntry, allowed_sources, allows, controller_sessions
from .traffic import Connection


class ClosedPath(NamedTuple):
    subject: str
    message: str
    fix: str  # names the description key that keeps the path open


def extra_flow(protocol: str, port: int, sources: Iterable[str], destinations: str | None) -> str:
    """Format one entry of `extra_flows`."""
    listing = json.dumps(list(dict.fromkeys(sources)))
    return f"{{protocol: {protocol}, ports: {port}, sources: {listing}, destinations: {destinations}}}"


def forwarded_paths(stored: FirewallEntry | None, entry: FirewallEntry) -> list[ClosedPath]:
    """Return the paths through the node that `entry` filters and `stored` does not."""
    paths = []
    if entry.get("filters_forwarded") and not (stored and stored.get("filters_forwarded")):
        message = "NodePorts, hostPorts and containers' published ports will be closed to all but the planned sources."
        fix = (
            "To leave them open to everyone, set `security_groups.filter_forwarded: false`. To open only some, "
            "add `nodeport-clients` to `features`, or list the ports in `extra_flows`."
        )
        subject = "forwarded ports"
        if published := traffic.published_ports():
            subject += f", such as {', '.join(published)}"
        paths.append(ClosedPath(subject, message, fix))
    if entry.get("filters_routed") and not (stored and stored.get("filters_routed")):
        message = (
            "The node will no longer route for machines outside the cluster, to or from the machine network. "
            "The plan will also apply to its other addresses there, and to NodePorts on its other interfaces."
        )
        fix = (
            "To go on routing for everyone, set `security_groups.filter_routed: false`. To allow only some traffic, "
            "add an entry to `extra_flows` whose `destinations` is the range behind the node."
        )
        paths.append(ClosedPath("routed traffic", message, fix))
    return paths


def ssh_of_former_controllers(stored: FirewallEntry, entry: FirewallEntry) -> list[ClosedPath]:
    """Return a path for each controller that loses the rule that an earlier run added for it."""
    paths = []
    for address, port in controller_sessions(stored):
        if not allows(entry, address, port):
            message = f"SSH on port {port} will be closed to {address}, from where an earlier run came."
            fix = f"To keep it open, add {address} to `networks.admin`."
            paths.append(ClosedPath(f"SSH from {address}", message, fix))
    return paths


def ssh_from_outside(entry: FirewallEntry) -> list[ClosedPath]:
    """Return SSH from outside the machine network as a closed path, unless the plan opens it to everyone."""
    families = {family(cidr) for cidr in entry["networks"]}
    everyone = {cidr for cidr in ANYWHERE if family(cidr) in families}
    if everyone.issubset(allowed_sources(entry, SSH)):
        return []
    message = "SSH is not limited to `networks.admin` now, and will be closed to every other source."
    fix = f"To leave it open to everyone, add `extra_flows: [{extra_flow('tcp', SSH, ANYWHERE, 'machines')}]`."
    return [ClosedPath("SSH from outside the machine network", message, fix)]


def open_connections(connections: Iterable[Connection], role: str | None) -> list[ClosedPath]:
    """Return a path for each port that has open connections from sources that will not be allowed."""
    sources_by_port: dict[int, list[str]] = {}
    for connection in connections:
        sources_by_port.setdefault(connection.port, []).append(connection.source)
    paths = []
    for port, sources in sorted(sources_by_port.items()):
        message = (
            f"The firewall will not allow {format_list(sources)} to connect to tcp/{port}. "
            "The connections that are open from there now may hang."
        )
        fix = f"To keep them, add `extra_flows: [{extra_flow('tcp', port, sources, role)}]`."
        paths.append(ClosedPath(f"open connections to tcp/{port}", message, fix))
    return paths

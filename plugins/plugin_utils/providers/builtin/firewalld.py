"""firewalld on each node."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ....module_utils.findings import Finding, warning
from .. import arguments
from ..descriptor import Descriptor, Module

if TYPE_CHECKING:
    from ...description.model import Cluster


def forwarded_ports(cluster: Cluster) -> Iterator[Finding]:
    """For any firewall on the nodes."""
    section, key = cluster.sections["security_groups"], "security_groups.filter_forwarded"
    if section.as_files and section.options.get("filter_forwarded"):
        yield warning("input.unused_key", key, "a MachineConfig does not use `filter_forwarded`", "remove it")
    elif not section.as_files and "filter_forwarded" not in section.options:
        message = "the node forwards these, so they pass its firewall from anywhere, whatever the plan says"
        fix = f"set `{key}: true` to enforce the plan on them, or `false` to accept this"
        yield warning("security_groups.forwarded", "NodePorts and hostPorts", message, fix)


PROVIDERS = (
    Descriptor(
        "security_groups",
        "firewalld",
        Module("firewalld_rules", arguments.node_firewall, runs_on="nodes"),
        takes=("delivery", "filter_forwarded"),
        checks=forwarded_ports,
        filters_by_address=True,
    ),
)

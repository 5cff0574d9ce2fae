"""Drafts a description from the inventory. The draft names the groups, so the two cannot drift apart."""

from __future__ import annotations

from collections.abc import Sequence
from ipaddress import ip_interface

from ...module_utils._core.checks import init
from ...module_utils._core.findings import FindingError
from .._description.readers.installer_variables import TYPICAL_NAMES
from .._description.readers.inventory import Inventory
from .._description.values import as_address
from . import names
from .draft import Draft

USUAL_PREFIX = {4: 24, 6: 64}


def from_inventory(inventory: Inventory) -> Draft:
    """Return a draft whose nodes are the hosts of the groups with a role in their name."""
    groups_by_role = _groups_by_role(inventory)
    if "control_plane" not in groups_by_role:
        raise FindingError(init.NO_MASTERS_GROUP.about("inventory", groups=list(inventory.groups) or ["all"]))
    draft = Draft("the inventory")
    written = {role: groups[0] if len(groups) == 1 else groups for role, groups in groups_by_role.items()}
    draft.guess("nodes.groups", written, "Each role is read from the group's name.")
    hosts = _hosts_of(groups_by_role, inventory)
    first_master = inventory.hosts(groups_by_role["control_plane"][0])[0]
    variables = inventory.variables(first_master)
    distributions = [found for found, typical in TYPICAL_NAMES.items() if any(name in variables for name in typical)]
    host_names = [names.host_name(host) for host in hosts if not as_address(host)]
    names.guess_name_and_domain(draft, host_names, search_domain=None)
    names.guess_distribution(draft, [*host_names, *distributions, *inventory.groups])
    ranges = _usual_ranges(hosts, inventory)
    if ranges:
        draft.guess("networks.machine", ranges, "The hosts' addresses, with the usual prefix length.")
    return draft


def _groups_by_role(inventory: Inventory) -> dict[str, list[str]]:
    groups_by_role: dict[str, list[str]] = {}
    for group, hosts in inventory.groups.items():
        role = names.role_in(group)
        if hosts and role and role != "other":
            groups_by_role.setdefault(role, []).append(str(group))
    return groups_by_role


def _hosts_of(groups_by_role: dict[str, list[str]], inventory: Inventory) -> list[str]:
    hosts: list[str] = []
    for groups in groups_by_role.values():
        for group in groups:
            hosts += inventory.hosts(group)
    return list(dict.fromkeys(hosts))


def _usual_ranges(hosts: Sequence[str], inventory: Inventory) -> list[str]:
    """Return the ranges that the hosts are in, if those have the usual size."""
    ranges = []
    for host in hosts:
        for address in inventory.parsed_addresses(host):
            ranges.append(str(ip_interface((address, USUAL_PREFIX[address.version])).network))
    return list(dict.fromkeys(ranges))

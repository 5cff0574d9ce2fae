"""Reads the nodes from the inventory groups that `nodes.groups` names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ansible.errors import AnsibleError

from ....module_utils._core.checks import input_inventory
from ....module_utils._core.findings import Finding
from ..._model.cluster import Cluster
from ..._model.place import Place
from ..tree import InputList, from_python, items
from ..values import as_address, suggestion
from .inventory import Inventory

GroupsByRole = Mapping[str, Sequence[str]]
# The keys of a node that a host's variable `day0_<key>` sets.
KEYS_FROM_VARIABLES = ("name", "mac", "vm", "nic", "port", "failure_domain", "bond_macs", "vlan_parent")


def read(groups_by_role: GroupsByRole, inventory: Inventory, findings: list[Finding]) -> InputList:
    """Return the keys of a node for each host of the groups."""
    role_of_host: dict[str, str] = {}
    # A master may also run workloads, and any node may also run etcd. So `control_plane` wins, and `etcd` loses.
    for role in sorted(groups_by_role, key=lambda role: (role != "control_plane", role == "etcd")):
        for group in groups_by_role[role]:
            if group not in inventory.groups:
                findings.append(_missing_group(f"nodes.groups.{role}", group, inventory))
            for host in inventory.groups.get(group, ()):
                role_of_host.setdefault(str(host), role)
    etcd_hosts = _hosts_with_role("etcd", groups_by_role, inventory)
    nodes = items((), Place("the inventory"))
    for host, role in role_of_host.items():
        is_etcd_member = host in etcd_hosts if etcd_hosts else None
        try:
            nodes.append(_node(host, role, is_etcd_member, inventory))
        except AnsibleError:
            findings.append(input_inventory.HOST_NOT_EVALUATED.about(host))
    return nodes


def _missing_group(key: str, group: str, inventory: Inventory) -> Finding:
    if not inventory.groups:
        return input_inventory.GROUPS_NOT_AVAILABLE.about(key, group=group)
    close = suggestion(group, inventory.groups)
    if close:
        return input_inventory.GROUP_MISSPELT.about(key, group=group, suggestion=close)
    return input_inventory.GROUP_MISSING.about(key, group=group)


def _hosts_with_role(role: str, groups_by_role: GroupsByRole, inventory: Inventory) -> set[str]:
    hosts: set[str] = set()
    for group in groups_by_role.get(role, ()):
        hosts.update(map(str, inventory.groups.get(group, ())))
    return hosts


def _node(host: str, role: str, is_etcd_member: bool | None, inventory: Inventory) -> Any:
    variables = inventory.variables(host)
    node = {
        "name": _default_name(host),
        "role": role,
        "etcd": is_etcd_member,
        "host": host,
        "ip": inventory.addresses(host),
        "mac": variables.get("mac"),
    }
    for key in KEYS_FROM_VARIABLES:
        if f"day0_{key}" in variables:
            node[key] = variables[f"day0_{key}"]
    return from_python(node, Place(f"inventory host {host}"))


def _default_name(host: str) -> str:
    """Return a valid host name for a host that may be listed by its IP address, or by an alias with underscores."""
    address = as_address(host)
    if address:
        return "ip-" + re.sub("[.:]", "-", str(address)).strip("-")
    return host.replace("_", "-")


def empty_groups(groups_by_role: GroupsByRole, inventory: Inventory) -> tuple[str, ...]:
    """Return the named groups that have no host. Bootstrap's does not count, since it is empty after the install."""
    empty: list[str] = []
    for role, groups in groups_by_role.items():
        if role != "bootstrap":
            empty += [group for group in groups if not inventory.groups.get(group)]
    return tuple(empty)


def masters_are_workers(groups_by_role: GroupsByRole, inventory: Inventory) -> bool:
    """Return True if a master is in a group of workers too."""
    masters = _hosts_with_role("control_plane", groups_by_role, inventory)
    return not masters.isdisjoint(_hosts_with_role("worker", groups_by_role, inventory))


def undescribed_etcd_members(cluster: Cluster, inventory: Inventory) -> Iterator[Finding]:
    """Report the hosts of the inventory's group `etcd` that are no etcd members in the description."""
    described = {node.host for node in cluster.members if node.etcd}
    group = inventory.groups.get("etcd", ())
    undescribed = [host for host in group if host not in described]
    if not undescribed or not cluster.facts.etcd_may_stand_apart or inventory.names.isdisjoint(described):
        return
    if {node.host for node in cluster.members}.isdisjoint(group):  # the whole etcd is outside the description
        yield input_inventory.ETCD_NOT_PLANNED.about(undescribed)
    else:
        yield input_inventory.ETCD_MEMBER_CUT_OFF.about(undescribed)

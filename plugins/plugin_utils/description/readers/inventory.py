"""Reads nodes from groups of the Ansible inventory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ....module_utils.findings import Finding, fault
from ..tree import Items, Place, from_python, items
from ..values import Address, as_address


@dataclass(frozen=True)
class Inventory:
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    variables: Callable[[str], Mapping[str, Any]] = lambda host: {}

    @classmethod
    def of_play(cls, variables: Mapping[str, Any]) -> Inventory:
        return cls(variables.get("groups", {}), variables.get("hostvars", {}).__getitem__)

    @property
    def names(self) -> frozenset[str]:
        return frozenset(map(str, self.groups.get("all", ())))

    def hosts(self, name: str) -> tuple[str, ...]:
        """The hosts of a group, or the one host of that name. Empty if the inventory has neither."""
        if name in self.groups:
            return tuple(map(str, self.groups[name]))
        return (name,) if name == "localhost" or name in self.groups.get("all", ()) else ()

    def addresses(self, host: str) -> list[Any]:
        """`day0_ip`, else kubespray's `ip` and `ip6`, else the address that Ansible connects to."""
        variables = self.variables(host)
        if (stated := variables.get("day0_ip")) is not None:
            return list(stated) if isinstance(stated, list) else [stated]
        connected = [value for value in (variables.get("ansible_host", host),) if as_address(str(value))]
        return [variables[key] for key in ("ip", "ip6") if variables.get(key)] or connected

    def ssh_ports(self, hosts: Iterable[str]) -> tuple[int, ...]:
        names = self.names
        ports = (str(self.variables(host).get("ansible_port", "")) for host in hosts if host in names)
        return tuple(sorted({int(port) for port in ports if port.isdecimal() and 0 < int(port) < 65536}))

    def parsed_addresses(self, host: str) -> list[Address]:
        return [address for value in self.addresses(host) if (address := as_address(str(value)))]


def read(groups_by_role: Mapping[str, Sequence[str]], inventory: Inventory, findings: list[Finding]) -> Items:
    role_of: dict[str, str] = {}
    # A host in two groups is a master that also runs workloads.
    for role in sorted(groups_by_role, key=lambda role: role != "control_plane"):
        for group in groups_by_role[role]:
            if group not in inventory.groups:
                message = f"the inventory has no group `{group}`"
                findings.append(fault("input.inventory", f"nodes.groups.{role}", message, "pass the inventory with -i"))
            for host in inventory.groups.get(group, ()):
                role_of.setdefault(str(host), role)
    return items((_node(host, role, inventory) for host, role in role_of.items()), Place("the inventory"))


def empty_groups(groups_by_role: Mapping[str, Sequence[str]], inventory: Inventory) -> tuple[str, ...]:
    """Bootstrap's empties by itself."""
    named = (group for role, groups in groups_by_role.items() if role != "bootstrap" for group in groups)
    return tuple(group for group in named if not inventory.groups.get(group))


def masters_also_work(groups_by_role: Mapping[str, Sequence[str]], inventory: Inventory) -> bool:
    def hosts(role: str) -> set[str]:
        return {host for group in groups_by_role.get(role, ()) for host in inventory.groups.get(group, ())}

    return bool(hosts("control_plane") & hosts("worker"))


def _node(host: str, role: str, inventory: Inventory) -> Any:
    variables = inventory.variables(host)
    node = {"name": host, "role": role, "host": host, "ip": inventory.addresses(host), "mac": variables.get("mac")}
    node.update(
        {key: variables[f"day0_{key}"] for key in ("name", "mac", "vm", "nic", "port") if f"day0_{key}" in variables}
    )
    return from_python(node, Place(f"inventory host {host}"))

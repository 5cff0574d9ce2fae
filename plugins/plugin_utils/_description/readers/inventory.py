"""Reads nodes from groups of the Ansible inventory."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.inventory.group import Group
from ansible.utils.path import unfrackpath
from ansible.vars.hostvars import HostVars

from ....module_utils._core.findings import Finding, FindingError, fault, format_list, warning
from ..files import UNLOCK
from ..model import Cluster
from ..tree import Items, Place, from_python, items
from ..values import Address, as_address, suggestion

NODE_VARIABLES = ("name", "mac", "vm", "nic", "port", "failure_domain", "bond_macs", "vlan_parent")


@dataclass(frozen=True)
class Inventory:
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    variables: Callable[[str], Mapping[str, Any]] = lambda host: {}
    hostvars: object = None  # Ansible's own

    @classmethod
    def of_play(cls, variables: Mapping[str, Any]) -> Inventory:
        hostvars = variables.get("hostvars", {})

        def variables_of(host: str) -> Mapping[str, Any]:
            try:
                found: Mapping[str, Any] = hostvars[host]
            except AnsibleError as error:
                raise _unreadable_variables(host, error) from None
            return found

        return cls(variables.get("groups", {}), variables_of, hostvars)

    def unparsed_sources(self) -> list[str]:
        """Return the inventory files that Ansible skipped with only a warning. A folder may hold other files too."""
        if not isinstance(self.hostvars, HostVars):
            return []
        manager = self.hostvars._inventory
        unparsed = []
        for source in manager._sources:
            if not source or "," in source:
                continue
            path = unfrackpath(source, follow=False)
            is_absent_default = source in constants.config.get_config_value("DEFAULT_HOST_LIST") and not os.path.exists(
                path
            )
            if path not in manager._inventory.processed_sources and not os.path.isdir(path) and not is_absent_default:
                unparsed.append(path)
        return unparsed

    def variables_in(self, group: str, name: str) -> Mapping[str, Any]:
        """The host's variables as they will be once a play has put it in that group. The inventory stays as it is."""
        if not isinstance(self.hostvars, HostVars) or name in self.groups.get(group, ()):
            return self.variables(name)
        inventory = self.hostvars._inventory
        host, joined = inventory.get_host(name), inventory.groups.get(group) or Group(group)
        joined.depth = joined.depth or 1  # below `all`
        own, host.groups = host.groups, [*host.groups, joined]
        try:
            return self.variables(name)
        finally:
            host.groups = own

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


def _unreadable_variables(host: str, error: AnsibleError) -> FindingError:
    """Describe a broken group_vars or host_vars file. Ansible's own message quotes lines, which may hold secrets."""
    origin = getattr(error.__context__, "obj", None)  # before 2.19, the path is in the message
    file = re.search(r"[^\s'\"]*/(group|host)_vars/[^\s'\":]+", f"{getattr(origin, 'path', '')} {error}")
    message = f"Ansible cannot read a group_vars or host_vars file of {host}"
    fix = f"correct its YAML; if it is encrypted, {UNLOCK}"
    return FindingError("input.file", file[0] if file else f"inventory host {host}", message, fix)


def read(groups_by_role: Mapping[str, Sequence[str]], inventory: Inventory, findings: list[Finding]) -> Items:
    role_of: dict[str, str] = {}
    # A master may also run workloads, and any node may also run etcd.
    for role in sorted(groups_by_role, key=lambda role: (role != "control_plane", role == "etcd")):
        for group in groups_by_role[role]:
            if group not in inventory.groups:
                message = f"the inventory has no group `{group}`"
                findings.append(
                    fault("input.inventory", f"nodes.groups.{role}", message, _find_group(group, inventory))
                )
            for host in inventory.groups.get(group, ()):
                role_of.setdefault(str(host), role)
    etcd = _hosts_of("etcd", groups_by_role, inventory)
    nodes = items((), Place("the inventory"))
    for host, role in role_of.items():
        try:
            nodes.append(_node(host, role, host in etcd if etcd else None, inventory))
        except AnsibleError:
            message = "Ansible cannot evaluate its address, its MAC or a `day0_` variable, and has gathered no facts"
            findings.append(fault("input.template", f"inventory host {host}", message, "write the value itself"))
    return nodes


def _find_group(group: str, inventory: Inventory) -> str:
    if not inventory.groups:
        return "list the nodes themselves: the inventory plugin cannot read other inventories' groups"
    if close := suggestion(group, inventory.groups):
        return f"did you mean `{close}`?"
    return "correct the name, or pass the inventory with -i"


def _hosts_of(role: str, groups_by_role: Mapping[str, Sequence[str]], inventory: Inventory) -> set[str]:
    return {str(host) for group in groups_by_role.get(role, ()) for host in inventory.groups.get(group, ())}


def empty_groups(groups_by_role: Mapping[str, Sequence[str]], inventory: Inventory) -> tuple[str, ...]:
    """Bootstrap's empties by itself."""
    named = (group for role, groups in groups_by_role.items() if role != "bootstrap" for group in groups)
    return tuple(group for group in named if not inventory.groups.get(group))


def masters_also_work(groups_by_role: Mapping[str, Sequence[str]], inventory: Inventory) -> bool:
    masters, workers = (_hosts_of(role, groups_by_role, inventory) for role in ("control_plane", "worker"))
    return bool(masters & workers)


def _node(host: str, role: str, is_etcd: bool | None, inventory: Inventory) -> Any:
    variables = inventory.variables(host)
    node: dict[str, Any] = {"name": _name_for(host), "role": role, "etcd": is_etcd, "host": host}
    node.update(ip=inventory.addresses(host), mac=variables.get("mac"))
    node.update({key: variables[f"day0_{key}"] for key in NODE_VARIABLES if f"day0_{key}" in variables})
    return from_python(node, Place(f"inventory host {host}"))


def _name_for(host: str) -> str:
    """An inventory may list a host by its address, or by an alias that is no host name."""
    if address := as_address(host):
        return "ip-" + re.sub("[.:]", "-", str(address)).strip("-")
    return host.replace("_", "-")


def unmentioned_etcd(cluster: Cluster, inventory: Inventory) -> Iterator[Finding]:
    described, group = {node.host for node in cluster.members if node.etcd}, inventory.groups.get("etcd", ())
    strays = [host for host in group if host not in described]
    if not strays or not cluster.facts.etcd_may_stand_apart or inventory.names.isdisjoint(described):
        return
    message = "it is in the inventory's group `etcd`, and is no member in the description"
    fix = "add `etcd: etcd` to `nodes.groups`, or `etcd: true` to the node"
    if {node.host for node in cluster.members}.isdisjoint(group):  # an etcd that is wholly someone else's
        yield warning("input.inventory", format_list(strays), f"{message}, so its flows are not planned", fix)
    else:
        yield warning("node.etcd", format_list(strays), f"{message}, so the planned rules would cut it off", fix)

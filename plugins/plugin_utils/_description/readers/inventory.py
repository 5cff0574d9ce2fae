"""Gives a plain view of the Ansible inventory: its groups, and each host's variables."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.utils.path import unfrackpath
from ansible.vars.hostvars import HostVars

from ....module_utils._core.checks import input_inventory
from ....module_utils._core.findings import FindingError
from ..._ansible_internals import inventory_sources, parsed_inventory_sources, variables_as_member
from ..._model.addresses import Address
from ..values import as_address


@dataclass(frozen=True)
class Inventory:
    """The hosts and groups that a description may refer to. `Inventory()` is an empty one."""

    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    variables: Callable[[str], Mapping[str, Any]] = lambda host: {}  # Ansible evaluates each one as it is read
    hostvars: object = None  # Ansible's own object, if there is a play

    @classmethod
    def of_play(cls, variables: Mapping[str, Any]) -> Inventory:
        """Return the inventory that a task with these variables sees."""
        hostvars = variables.get("hostvars", {})

        def variables_of(host: str) -> Mapping[str, Any]:
            try:
                found: Mapping[str, Any] = hostvars[host]
            except AnsibleError as error:
                raise _unreadable_variables(host, error) from None
            return found

        return cls(variables.get("groups", {}), variables_of, hostvars)

    def unparsed_sources(self) -> list[str]:
        """Return the inventory files that Ansible skipped with only a warning."""
        if not isinstance(self.hostvars, HostVars):
            return []
        parsed = parsed_inventory_sources(self.hostvars)
        defaults = constants.config.get_config_value("DEFAULT_HOST_LIST")
        unparsed = []
        for source in inventory_sources(self.hostvars):
            if not source or "," in source:  # a list of hosts, and not a file
                continue
            path = unfrackpath(source, follow=False)
            is_absent_default = source in defaults and not os.path.exists(path)
            # A folder may rightly hold files that are no inventory.
            if path not in parsed and not os.path.isdir(path) and not is_absent_default:
                unparsed.append(path)
        return unparsed

    def variables_in(self, group: str, host: str) -> Mapping[str, Any]:
        """Return a host's variables as they will be once a play has added it to a group."""
        if not isinstance(self.hostvars, HostVars) or host in self.groups.get(group, ()):
            return self.variables(host)
        try:
            return variables_as_member(self.hostvars, host, group)
        except AnsibleError as error:
            raise _unreadable_variables(host, error) from None

    @property
    def names(self) -> frozenset[str]:
        """Return the names of all hosts."""
        return frozenset(map(str, self.groups.get("all", ())))

    def hosts(self, name: str) -> tuple[str, ...]:
        """Return the hosts of a group, or the one host of that name, or nothing if the inventory has neither."""
        if name in self.groups:
            return tuple(map(str, self.groups[name]))
        if name == "localhost" or name in self.groups.get("all", ()):
            return (name,)
        return ()

    def addresses(self, host: str) -> list[Any]:
        """Return a host's `day0_ip`, or else kubespray's `ip` and `ip6`, or else the IP address that Ansible uses."""
        variables = self.variables(host)
        stated = variables.get("day0_ip")
        if stated is not None:
            return list(stated) if isinstance(stated, list) else [stated]
        for_kubespray = [variables[name] for name in ("ip", "ip6") if variables.get(name)]
        connects_to = variables.get("ansible_host", host)
        if not for_kubespray and as_address(str(connects_to)):
            return [connects_to]
        return for_kubespray

    def parsed_addresses(self, host: str) -> list[Address]:
        """Return those of `addresses` that are valid IP addresses."""
        parsed = [as_address(str(value)) for value in self.addresses(host)]
        return [address for address in parsed if address]

    def ssh_ports(self, hosts: Iterable[str]) -> tuple[int, ...]:
        """Return every valid `ansible_port` that these hosts have."""
        known = self.names
        written = [str(self.variables(host).get("ansible_port", "")) for host in hosts if host in known]
        return tuple(sorted({int(port) for port in written if port.isdecimal() and 0 < int(port) < 65536}))


def _unreadable_variables(host: str, error: AnsibleError) -> FindingError:
    """Describe a broken group_vars or host_vars file. Ansible's own message quotes lines, which may hold secrets."""
    origin = getattr(error.__context__, "obj", None)  # before 2.19, the path is in the message
    file = re.search(r"[^\s'\"]*/(group|host)_vars/[^\s'\":]+", f"{getattr(origin, 'path', '')} {error}")
    if file:
        return FindingError(input_inventory.VARIABLES_FILE_UNREADABLE.about(file[0], host=host))
    return FindingError(input_inventory.VARIABLES_UNREADABLE.about(host))

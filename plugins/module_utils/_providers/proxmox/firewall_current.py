"""Reads what the Proxmox firewall has now: the datacenter's ipsets and groups, and the rules of the nodes' guests."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ..._core.changes import AnyItem
from ..._core.rest import Json
from . import datacenter
from .datacenter import IPSETS
from .firewall_items import (
    ProxmoxDatacenterFirewall,
    ProxmoxIpset,
    ProxmoxSecurityGroup,
    entry_item,
    is_on_guest,
    rule_item,
)
from .guests import ProxmoxGuests
from .rules import is_enabled
from .state import GROUPS
from .vm import ProxmoxVm


class ProxmoxCurrentFirewall:
    """The firewall before this run. The two sets of paths are complete once `items` has been read to its end."""

    def __init__(self, guests: ProxmoxGuests) -> None:
        self.guests = guests
        self.api = guests.api
        self.marker = guests.state.marker
        self.is_on = datacenter.is_on(self.api)
        self._own_groups = [group["group"] for group in self.api.get(GROUPS) if self._is_own_group(group)]
        self.is_first_run = not guests.state.all and not self._own_groups
        self.ip_filters: set[str] = set()  # the paths of the guests' `ipfilter-net<n>` ipsets
        self.unmanaged_ip_filters: set[str] = set()

    def _is_own_group(self, group: Mapping[str, Json]) -> bool:
        return self.marker.note_in(group.get("comment")) == ""  # the state's group has more text after its marker

    def paths_to_prefetch(self, node_guests: list[ProxmoxVm]) -> list[str]:
        paths = [f"{GROUPS}/{group}" for group in self._own_groups]
        paths += self._ipsets_to_read(IPSETS)
        paths += [vm.options_path for vm in node_guests]
        for vm in (*node_guests, *self.guests.changed_earlier()):
            paths += [vm.rules_path, vm.ipsets_path]
        return paths

    def _ipsets_to_read(self, list_path: str) -> list[str]:
        """Return the paths of our ipsets in a list, and of a guest's IP filters."""
        return [
            f"{list_path}/{ipset['name']}"
            for ipset in self.api.get(list_path)
            if self.marker.owns(ipset.get("comment")) or _is_ip_filter(list_path, ipset["name"])
        ]

    def items(self) -> Iterator[AnyItem]:
        node_guests = [node_vm.vm for node_vm in self.guests.node_vms]
        vms = list(dict.fromkeys(node_guests + self.guests.changed_earlier()))
        self.api.prefetch(path for vm in vms for path in self._ipsets_to_read(vm.ipsets_path))
        yield from self._ipsets(IPSETS)
        for group in self.api.get(GROUPS):
            name, path = group["group"], f"{GROUPS}/{group['group']}"
            if self._is_own_group(group):
                yield ProxmoxSecurityGroup(name, "", path)
                yield from self._rules(name, path)
            else:
                yield ProxmoxSecurityGroup(name, None, owned=False)
        for vm in vms:
            yield from self._rules(str(vm), vm.rules_path)
            yield from self._ipsets(vm.ipsets_path, name_prefix=f"{vm} ")
        if self.is_on:
            yield ProxmoxDatacenterFirewall("on", "", stays=True)

    def _ipsets(self, list_path: str, name_prefix: str = "") -> Iterator[AnyItem]:
        for found in self.api.get(list_path):
            name, path = name_prefix + found["name"], f"{list_path}/{found['name']}"
            is_ours = self.marker.owns(found.get("comment"))
            if _is_ip_filter(list_path, found["name"]):  # we add entries to one, whoever made it
                self.ip_filters.add(path)
                if not is_ours:
                    self.unmanaged_ip_filters.add(path)
            elif not is_ours:
                yield ProxmoxIpset(name, None, path, owned=False)
                continue
            ipset = ProxmoxIpset(name, "", path, owned=is_ours)
            yield ipset
            for entry in self.api.get(path):
                owned = is_ours or self.marker.owns(entry.get("comment"))
                yield entry_item(ipset, entry["cidr"], is_excluded=bool(entry.get("nomatch")), owned=owned)

    def _rules(self, list_name: str, list_path: str) -> Iterator[AnyItem]:
        for rule in self.api.get(list_path):
            is_ours = self.marker.owns(rule.get("comment"))
            if is_ours or is_enabled(rule):  # a disabled rule of ours has a name that is not desired, so it is replaced
                yield rule_item(list_name, list_path, rule, owned=is_ours)


def _is_ip_filter(list_path: str, name: str) -> bool:
    return is_on_guest(list_path) and name.startswith("ipfilter-")

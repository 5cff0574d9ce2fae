"""Writes the changes to the Proxmox firewall's ipsets, security groups and rules."""

from __future__ import annotations

from ..._core.changes import Changes
from ..._core.ownership import OwnershipMarker
from . import rules
from .client import ProxmoxClient
from .firewall_items import ProxmoxIpset, ProxmoxIpsetEntry, ProxmoxRule, ProxmoxSecurityGroup, is_on_guest
from .rules import ApiRule
from .state import GROUPS


def add_objects(api: ProxmoxClient, marker: OwnershipMarker, changes: Changes) -> None:
    """Create each object before anything that names it."""
    comment = str(marker)
    for ipset in changes.of(ProxmoxIpset, "create"):
        list_path, __, name = ipset.item.require_handle().rpartition("/")
        api.call("POST", list_path, name=name, comment=comment)
    for entry in changes.of(ProxmoxIpsetEntry, "create", "update"):
        path, cidr = entry.item.require_handle()
        if entry.action == "update":
            api.call("PUT", f"{path}/{cidr}", nomatch=0, comment=comment)
        else:
            api.call("POST", path, cidr=cidr, comment=comment)
    for group in changes.of(ProxmoxSecurityGroup, "create"):
        api.call("POST", GROUPS, group=group.item.name, comment=comment)
    # Groups are filled before they are attached. A new rule goes to the top, so unmanaged ones keep their order.
    new_rules = [rule.item.require_handle() for rule in reversed(changes.of(ProxmoxRule, "create"))]
    for path, rule in sorted(new_rules, key=lambda handle: is_on_guest(handle.list_path)):
        rules.add(api, path, rule)


def remove_objects(api: ProxmoxClient, marker: OwnershipMarker, changes: Changes) -> None:
    """Delete each object after everything that names it."""
    _remove_rules_and_groups(api, marker, changes)
    ipset_paths = dict.fromkeys(ipset.item.require_handle() for ipset in changes.of(ProxmoxIpset, "delete"))
    for entry in changes.of(ProxmoxIpsetEntry, "delete"):
        path, cidr = entry.item.require_handle()
        if path not in ipset_paths:
            api.call("DELETE", f"{path}/{cidr}")
    for path in ipset_paths:
        api.call("DELETE", path, force=1)  # with its entries


def _remove_rules_and_groups(api: ProxmoxClient, marker: OwnershipMarker, changes: Changes) -> None:
    rules_by_list: dict[str, list[ApiRule]] = {}
    for change in changes.of(ProxmoxRule, "delete"):
        path, rule = change.item.require_handle()
        rules_by_list.setdefault(path, []).append(rule)
    group_paths = [group.item.require_handle() for group in changes.of(ProxmoxSecurityGroup, "delete")]
    guests_first = sorted({*rules_by_list, *group_paths}, key=lambda path: (not is_on_guest(path), path))
    for path in guests_first:
        if path in group_paths:
            rules.remove_all(api, path)
        else:
            rules.remove(api, marker, path, rules_by_list[path])
    for path in group_paths:
        api.call("DELETE", path)

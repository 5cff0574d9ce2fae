"""Finds every list of firewall rules in a datacenter. A rule in any of them can name a security group or an ipset."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from ..._core.checks import proxmox_firewall
from ..._core.findings import Finding
from . import hosts
from .client import ProxmoxClient
from .guests import ProxmoxGuests
from .rules import ApiRule, is_enabled
from .settings import VNETS
from .state import GROUPS

DATACENTER_RULES = "/cluster/firewall/rules"
APPLIED_VNETS = f"{VNETS}?running=1"
FIRST_VERSION_WITH_VNET_FIREWALL = (8, 3)


class ProxmoxRuleList(NamedTuple):
    path: str
    kind: str  # of the object that has the list
    name: str


def host_rules(host: str) -> str:
    return f"/nodes/{host}/firewall/rules"


def vnet_firewalls(api: ProxmoxClient) -> dict[str, str]:
    """Return the path of each vnet's firewall, by vnet. A vnet has none until it is applied."""
    if api.version < FIRST_VERSION_WITH_VNET_FIREWALL:
        return {}
    return {vnet["vnet"]: f"{VNETS}/{vnet['vnet']}/firewall" for vnet in api.get(APPLIED_VNETS)}


def enabled_rules(api: ProxmoxClient, path: str) -> Iterator[ApiRule]:
    """Yield the enabled rules of a list, with the rules of each attached security group in its place."""
    for rule in filter(is_enabled, api.get(path)):
        if rule["type"] != "group":
            yield rule
        elif rule["action"] in [group["group"] for group in api.get(GROUPS)]:
            yield from enabled_rules(api, f"{GROUPS}/{rule['action']}")


def check_unused(guests: ProxmoxGuests, names: Collection[str], changed_lists: Collection[str]) -> Iterator[Finding]:
    """Yield an error for each rule that names a group or an ipset that is about to be deleted.

    Proxmox would delete it, and then skip that rule. Our own rules are about to be removed from `changed_lists`.
    """
    api = guests.api
    rule_lists = _all_rule_lists(guests)
    api.prefetch(rule_list.path for rule_list in rule_lists)
    for path, kind, name in rule_lists:
        for rule in api.get(path):
            if path in changed_lists and guests.state.marker.owns(rule.get("comment")):
                continue  # in any other list, a rule with our marker is the copy that a clone got
            used = sorted(_names_in(rule).intersection(names))
            if used:
                yield proxmox_firewall.STILL_IN_USE.about(used, kind=kind, name=name)
    offline = hosts.offline(api)
    if offline:
        yield proxmox_firewall.USE_NOT_CHECKED.about(offline, names=sorted(set(names)))


def _all_rule_lists(guests: ProxmoxGuests) -> list[ProxmoxRuleList]:
    api = guests.api
    api.prefetch([hosts.HOSTS, APPLIED_VNETS, "/version"])
    lists = [ProxmoxRuleList(DATACENTER_RULES, "datacenter", api.endpoint)]
    lists += [ProxmoxRuleList(f"{GROUPS}/{group['group']}", "group", group["group"]) for group in api.get(GROUPS)]
    lists += [ProxmoxRuleList(host_rules(host), "host", host) for host in hosts.online(api)]
    lists += [ProxmoxRuleList(f"{path}/rules", "vnet", vnet) for vnet, path in vnet_firewalls(api).items()]
    lists += [ProxmoxRuleList(vm.rules_path, "guest", str(vm)) for vm in guests.with_templates]
    return lists


def _names_in(rule: ApiRule) -> set[str]:
    """Return the names that a rule may use for a group or an ipset, without a prefix such as `+dc/`."""
    return {str(rule.get(key, "")).rpartition("/")[2].lstrip("+").lower() for key in ("action", "source", "dest")}

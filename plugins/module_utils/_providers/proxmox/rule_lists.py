"""Every list of firewall rules in a datacenter. Any of them can name a group or an ipset."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from ..._core.findings import format_list
from ..._core.rest import Json
from . import hosts
from .client import Proxmox
from .guests import VNETS, GuestProvider
from .notes import GROUPS

DATACENTER_RULES = "/cluster/firewall/rules"
APPLIED_VNETS = f"{VNETS}?running=1"


def host_rules(host: str) -> str:
    return f"/nodes/{host}/firewall/rules"


def vnet_firewalls(api: Proxmox) -> dict[str, str]:
    """Their paths, by vnet. A vnet has none before 8.3, or before it is applied."""
    if api.version < (8, 3):
        return {}
    return {vnet["vnet"]: f"{VNETS}/{vnet['vnet']}/firewall" for vnet in api.get(APPLIED_VNETS)}


def enabled_rules(api: Proxmox, path: str) -> Iterator[Mapping[str, Json]]:
    """With each group's rules in its place."""
    for rule in api.get(path):
        if str(rule.get("enable")) != "1":
            continue
        if rule["type"] != "group":
            yield rule
        elif rule["action"] in [group["group"] for group in api.get(GROUPS)]:
            yield from enabled_rules(api, f"{GROUPS}/{rule['action']}")


def require_unused(provider: GuestProvider, names: Collection[str], cleaned: Collection[str]) -> None:
    """Proxmox deletes what a rule still names, and then skips that rule. Our own rules go from the `cleaned` lists."""
    api = provider.api
    api.read_ahead([hosts.HOSTS, APPLIED_VNETS, "/version"])
    lists = {DATACENTER_RULES: "the datacenter's list"}
    lists |= {f"{GROUPS}/{group['group']}": f"the group {group['group']}" for group in api.get(GROUPS)}
    lists |= {host_rules(host): f"the host {host}" for host in hosts.online(api)}
    lists |= {f"{path}/rules": f"the vnet {vnet}" for vnet, path in vnet_firewalls(api).items()}
    lists |= {vm.rules_path: f"the guest {vm}" for vm in provider.guests.values()}
    api.read_ahead(lists)
    for path, where in lists.items():
        for rule in api.get(path):
            if path in cleaned and provider.marker.owns(rule.get("comment")):
                continue  # elsewhere, a rule with our mark is the copy that a clone got
            named = {str(rule.get(key, "")).rpartition("/")[2].lstrip("+") for key in ("action", "source", "dest")}
            if used := {name.lower() for name in named}.intersection(names):
                message = f"someone else's rule in {where} still uses it"
                provider.fault("in_use", format_list(sorted(used)), message, "remove that rule, or set day0_force")
    if unread := hosts.offline(api):
        message = f"it is offline, so it is not known whether its rules name {format_list(sorted(set(names)))}"
        provider.warn("in_use", format_list(unread), message, "look at its firewall once it is back")

"""What the nodes' VMs really let in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from ipaddress import ip_address, summarize_address_range
from typing import Any

from .. import filters
from ..arguments import text
from ..changes import Item
from ..provider import ReadOnly
from . import datacenter
from .guests import ARGUMENTS, GuestProvider, Vm
from .notes import GROUPS

MACROS = {
    "SSH": ("tcp", "22"),
    "HTTP": ("tcp", "80"),
    "HTTPS": ("tcp", "443"),
    "Web": ("tcp", "80,443"),
    "BGP": ("tcp", "179"),
}


class RulesInfo(ReadOnly, GuestProvider):
    section, notes_name = "security_groups", "notes"
    arguments = {**ARGUMENTS, "bridge": text()}

    def observe(self) -> Iterable[Item]:
        self.look_around()
        self.require([("Sys.Audit", "/")])
        self.read = cache(self.api.get)
        is_on = str(self.read(datacenter.OPTIONS).get("enable", 0)) != "0"
        self.facts["filters"] = {}
        for node, vm, nic in self.placed:
            filtered = is_on and vm.read("options.enable") == vm.read(f"{nic}.firewall") == "1"
            rules = list(self._rules(vm, nic, f"{vm.path}/firewall/rules", f"VM {vm}")) if filtered else []
            if vm.read("options.policy_in") == "ACCEPT":
                rules.append(filters.entry(f"VM {vm}'s input policy", "anywhere", filters.EVERYONE))
            self.facts["filters"][node["name"]] = {"ingress": rules} if filtered else {}
        return ()

    def _rules(self, vm: Vm, nic: str, path: str, where: str) -> Iterator[dict[str, Any]]:
        for rule in self.read(path):
            if str(rule.get("enable")) != "1" or rule.get("errors") or rule.get("iface", nic) != nic:
                continue
            if rule["type"] == "group" and rule["action"] in [group["group"] for group in self.read(GROUPS)]:
                yield from self._rules(vm, nic, f"{GROUPS}/{rule['action']}", f"group {rule['action']}")
            elif rule["type"] == "in":
                protocol, ports = (
                    MACROS.get(rule["macro"], ("tcp", "0"))
                    if "macro" in rule
                    else (rule.get("proto"), rule.get("dport", ""))
                )
                source = rule.get("source", "")
                ranges = (
                    [cidr for part in source.split(",") for cidr in self._ranges(vm, part)]
                    if source
                    else filters.EVERYONE
                )
                protocol = {"ipencap": 4, "ipip": 94}.get(protocol or "", protocol)
                yield filters.entry(
                    where,
                    source or "anywhere",
                    ranges,
                    protocol,
                    filters.spans(str(ports), ":"),
                    accepts=rule["action"] == "ACCEPT",
                )

    def _ranges(self, vm: Vm, source: str) -> list[str]:
        if source[0].isdigit() or ":" in source:
            first, __, last = source.partition("-")
            return (
                [str(cidr) for cidr in summarize_address_range(ip_address(first), ip_address(last))]
                if last
                else [source]
            )
        scope, __, name = source.lstrip("+").rpartition("/")
        tops = {"dc": ["/cluster"], "guest": [vm.path]}.get(scope, [vm.path, "/cluster"])
        for path in (f"{top}/firewall/{'ipset' if source[0] == '+' else 'aliases'}" for top in tops):
            for found in (found for found in self.read(path) if found["name"].lower() == name.lower()):
                entries = self.read(f"{path}/{found['name']}") if source[0] == "+" else [found]
                return [
                    cidr for entry in entries if not entry.get("nomatch") for cidr in self._ranges(vm, entry["cidr"])
                ]
        return []

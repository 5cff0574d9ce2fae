"""What the nodes' VMs really let in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from ..._core import filters
from ..._core.addresses import ANYWHERE
from ..._core.arguments import flag, text
from ..._core.changes import AnyItem
from ..._core.filters import NegatableRule, NodeFilters
from ..._core.provider import ReadOnly
from ..._core.rest import Json
from . import datacenter
from .guests import ARGUMENTS, GuestArguments, GuestProvider, SessionOptions
from .notes import GROUPS
from .vm import Vm

MACROS = {
    "SSH": ("tcp", "22"),
    "HTTP": ("tcp", "80"),
    "HTTPS": ("tcp", "443"),
    "Web": ("tcp", "80,443"),
    "BGP": ("tcp", "179"),
}
MISLEADING_NAMES = {"ipencap": 4, "ipip": 94}  # as /etc/protocols has them


class RulesInfoArguments(GuestArguments):
    only_if_active: bool


class RulesInfoOptions(SessionOptions, RulesInfoArguments):
    pass


class RulesInfo(ReadOnly, GuestProvider):
    params: RulesInfoOptions
    section, notes_name = "security_groups", "notes"
    arguments = {**ARGUMENTS, "bridge": text(), "only_if_active": flag()}
    changes_guests = False

    def cluster_paths(self) -> list[str]:
        self.require([("Sys.Audit", "/")])
        return [datacenter.OPTIONS]

    def further_paths(self, vms: list[Vm]) -> list[str]:
        return [vm.options_path for vm in vms]

    def current_items(self) -> Iterable[AnyItem]:
        self.look_around()
        if self.params["only_if_active"] and not datacenter.is_on(self.api):
            return ()
        self.api.read_ahead(vm.rules_path for __, vm, nic in self.placed if self._is_filtered(vm, nic))
        self.facts["filters"] = {node["name"]: self._filters(vm, nic) for node, vm, nic in self.placed}
        return ()

    def _read(self, path: str) -> Json:
        """Many VMs share a group or an ipset, so it is fetched once."""
        self.api.read_ahead([path])
        return self.api.get(path)

    def _is_filtered(self, vm: Vm, nic: str) -> bool:
        return datacenter.is_on(self.api) and vm.read("options.enable") == vm.in_force(nic, "firewall") == "1"

    def _filters(self, vm: Vm, nic: str) -> NodeFilters:
        if not self._is_filtered(vm, nic):
            return {}
        rules = list(self._rules(vm, nic, vm.rules_path, f"VM {vm}"))
        if vm.read("options.policy_in") == "ACCEPT":
            rules.append(filters.entry(f"VM {vm}'s input policy", "anywhere", ANYWHERE))
        return {"ingress": rules}

    def _rules(self, vm: Vm, nic: str, path: str, where: str) -> Iterator[NegatableRule]:
        for rule in self._read(path):
            if str(rule.get("enable")) != "1" or rule.get("errors") or rule.get("iface", nic) != nic:
                continue
            if rule["type"] == "group" and rule["action"] in [group["group"] for group in self._read(GROUPS)]:
                yield from self._rules(vm, nic, f"{GROUPS}/{rule['action']}", f"group {rule['action']}")
            elif rule["type"] == "in":
                yield self._entry(vm, rule, where)

    def _entry(self, vm: Vm, rule: Mapping[str, Json], where: str) -> NegatableRule:
        protocol, ports = rule.get("proto"), rule.get("dport", "")
        if "macro" in rule:
            protocol, ports = MACROS.get(rule["macro"], ("tcp", "0"))
        peer, ranges = "anywhere", list(ANYWHERE)
        if source := rule.get("source"):
            peer, ranges = source, [cidr for part in source.split(",") for cidr in self._ranges(vm, part)]
        protocol = MISLEADING_NAMES.get(protocol or "", protocol)
        spans = filters.spans(str(ports), ":")
        return filters.entry(where, peer, ranges, protocol, spans, accepts=rule["action"] == "ACCEPT")

    def _ranges(self, vm: Vm, source: str) -> list[str]:
        """A source is an address or a range, `+` and an ipset, or an alias."""
        if source[0].isdigit() or ":" in source:
            return filters.as_ranges(source)
        is_ipset = source.startswith("+")
        scope, __, name = source.lstrip("+").rpartition("/")
        for top in {"dc": ["/cluster"], "guest": [vm.path]}.get(scope, [vm.path, "/cluster"]):
            listing = "firewall/ipset" if is_ipset else "firewall/aliases"
            if top == vm.path:  # rules are shared, so the other VMs will be asked the same
                self.api.read_ahead(f"{placement.vm.path}/{listing}" for placement in self.placed)
            for found in self._read(f"{top}/{listing}"):
                if found["name"].lower() == name.lower():
                    entries = self._read(f"{top}/{listing}/{found['name']}") if is_ipset else [found]
                    included = [entry["cidr"] for entry in entries if not entry.get("nomatch")]
                    return [cidr for member in included for cidr in self._ranges(vm, member)]
        return []

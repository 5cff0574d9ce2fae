"""Reads what the Proxmox firewall allows into the nodes' guests, whoever made the rules."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..._core import filters
from ..._core.addresses import ANYWHERE
from ..._core.changes import AnyItem
from ..._core.filters import FilterRule, NodeFilters
from ..._core.provider import ReadOnly
from ..._core.rest import Json
from . import datacenter
from .client import AUDIT_DATACENTER
from .options import ProxmoxRulesInfoOptions
from .provider import ProxmoxReader
from .rules import ApiRule, is_enabled
from .state import GROUPS
from .vm import ProxmoxVm

MACROS = {
    "SSH": ("tcp", "22"),
    "HTTP": ("tcp", "80"),
    "HTTPS": ("tcp", "443"),
    "Web": ("tcp", "80,443"),
    "BGP": ("tcp", "179"),
}
UNKNOWN_MACRO = ("tcp", "0")  # matches no planned flow
MISLEADING_PROTOCOL_NAMES = {"ipencap": 4, "ipip": 94}  # as /etc/protocols has them


class ProxmoxRulesInfoProvider(ReadOnly, ProxmoxReader):
    params: ProxmoxRulesInfoOptions
    options_class = ProxmoxRulesInfoOptions
    section = "security_groups"
    state_suffix = "notes"

    def datacenter_paths(self) -> list[str]:
        self.api.require_privileges([AUDIT_DATACENTER])
        return [datacenter.OPTIONS]

    def guest_paths(self, vms: list[ProxmoxVm]) -> list[str]:
        return [vm.options_path for vm in vms]

    def current_items(self) -> Iterable[AnyItem]:
        self.read_guests()
        if self.params["only_if_active"] and not datacenter.is_on(self.api):
            return ()
        node_vms = self.guests.node_vms
        self.api.prefetch(found.vm.rules_path for found in node_vms if self._is_filtered(found.vm, found.nic))
        self.facts["filters"] = {node["name"]: self._filters(vm, nic) for node, vm, nic, __ in node_vms}
        return ()

    def _get_once(self, path: str) -> Json:
        """Fetch a path only the first time, since many guests use the same security group or ipset."""
        self.api.prefetch([path])
        return self.api.get(path)

    def _is_filtered(self, vm: ProxmoxVm, nic: str) -> bool:
        return datacenter.is_on(self.api) and vm.read("options.enable") == vm.active(nic, "firewall") == "1"

    def _filters(self, vm: ProxmoxVm, nic: str) -> NodeFilters:
        if not self._is_filtered(vm, nic):
            return {}
        rules = list(self._inbound_rules(vm, nic, vm.rules_path, f"VM {vm}"))
        if vm.read("options.policy_in") == "ACCEPT":
            rules.append(filters.make_rule(f"VM {vm}'s input policy", "anywhere", ANYWHERE))
        return {"ingress": rules}

    def _inbound_rules(self, vm: ProxmoxVm, nic: str, path: str, where: str) -> Iterator[FilterRule]:
        for rule in self._get_once(path):
            if not is_enabled(rule) or rule.get("errors") or rule.get("iface", nic) != nic:
                continue
            if rule["type"] == "group" and rule["action"] in [group["group"] for group in self._get_once(GROUPS)]:
                yield from self._inbound_rules(vm, nic, f"{GROUPS}/{rule['action']}", f"group {rule['action']}")
            elif rule["type"] == "in":
                yield self._filter_rule(vm, rule, where)

    def _filter_rule(self, vm: ProxmoxVm, rule: ApiRule, where: str) -> FilterRule:
        protocol, ports = rule.get("proto"), rule.get("dport", "")
        if "macro" in rule:
            protocol, ports = MACROS.get(rule["macro"], UNKNOWN_MACRO)
        protocol = MISLEADING_PROTOCOL_NAMES.get(protocol or "", protocol)
        peer, ranges = "anywhere", list(ANYWHERE)
        if rule.get("source"):
            peer = rule["source"]
            ranges = [cidr for source in peer.split(",") for cidr in self._ranges(vm, source)]
        port_ranges = filters.port_ranges(str(ports), ":")
        return filters.make_rule(where, peer, ranges, protocol, port_ranges, accepts=rule["action"] == "ACCEPT")

    def _ranges(self, vm: ProxmoxVm, source: str) -> list[str]:
        """Return the CIDRs of a source: an IP address or a range, `+` and an ipset, or an alias."""
        if source[0].isdigit() or ":" in source:
            return filters.as_ranges(source)
        included = [entry["cidr"] for entry in self._look_up(vm, source) if not entry.get("nomatch")]
        return [cidr for member in included for cidr in self._ranges(vm, member)]

    def _look_up(self, vm: ProxmoxVm, source: str) -> list[Json]:
        """Return the entries of an ipset, or an alias as one entry. A guest's own names hide the datacenter's."""
        is_ipset = source.startswith("+")
        list_name = "firewall/ipset" if is_ipset else "firewall/aliases"
        scope, __, name = source.lstrip("+").rpartition("/")
        for parent in {"dc": ["/cluster"], "guest": [vm.path]}.get(scope, [vm.path, "/cluster"]):
            if parent == vm.path:  # the other guests probably have the same rule, so fetch their lists too
                self.api.prefetch(f"{node_vm.vm.path}/{list_name}" for node_vm in self.guests.node_vms)
            for found in self._get_once(f"{parent}/{list_name}"):
                if found["name"].lower() == name.lower():
                    return list(self._get_once(f"{parent}/{list_name}/{found['name']}")) if is_ipset else [found]
        return []

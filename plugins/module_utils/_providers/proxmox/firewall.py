"""Manages the Proxmox firewall: an ipset and a security group for each role, attached to the nodes' guests.

Each step of the reconciler has a file: `firewall_current.py`, `firewall_desired.py`, `firewall_review.py` and
`firewall_writes.py`. `guest_filter.py` decides one guest's settings, and `datacenter.py` has the datacenter's switch.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from ..._core import dependencies
from ..._core.changes import AnyItem, Changes
from ..._core.checks import proxmox_firewall
from ..._core.dependencies import Dependency
from . import datacenter, firewall_writes, lines, settings
from .client import AUDIT_DATACENTER
from .firewall_current import ProxmoxCurrentFirewall
from .firewall_desired import ProxmoxDesiredFirewall
from .firewall_items import ProxmoxDatacenterFirewall, ProxmoxIpsetEntry, ProxmoxRule, is_on_guest
from .firewall_review import ProxmoxFirewallReview
from .guest_filter import ProxmoxGuestFilter
from .names import role_of_object
from .options import ProxmoxFirewallOptions
from .provider import ProxmoxProvider
from .vm import ProxmoxVm


class ProxmoxFirewallProvider(ProxmoxProvider):
    params: ProxmoxFirewallOptions
    options_class = ProxmoxFirewallOptions
    section = "security_groups"
    state_suffix = "notes"

    # Reading.

    @cached_property
    def _current(self) -> ProxmoxCurrentFirewall:
        return ProxmoxCurrentFirewall(self.guests)

    @property
    def _enables_datacenter(self) -> bool:
        return not self._current.is_on and bool(self.params["enable_datacenter"])

    @property
    def _stays_off(self) -> bool:
        return not self._current.is_on and not self.params["enable_datacenter"]

    @property
    def _writes_no_rules(self) -> bool:
        return self._stays_off and self.params["only_if_active"] and self._current.is_first_run

    def datacenter_paths(self) -> list[str]:
        self.api.require_privileges([AUDIT_DATACENTER])
        return [datacenter.IPSETS, datacenter.OPTIONS]

    def guest_paths(self, vms: list[ProxmoxVm]) -> list[str]:
        return self._current.paths_to_prefetch(vms)

    def current_items(self) -> Iterator[AnyItem]:
        self.read_guests()
        for item in self._current.items():
            if isinstance(item, ProxmoxIpsetEntry):
                path, cidr = item.require_handle()
                if not is_on_guest(path):
                    self.remember_role(role_of_object(self.cluster, path), [cidr])
            yield item
        self._guest_filters: dict[ProxmoxVm, ProxmoxGuestFilter] = {}
        if not self._writes_no_rules:
            for node_vm in self.guests.node_vms:
                guest = ProxmoxGuestFilter(node_vm.vm, node_vm.nic, self.guests.state, self._enables_datacenter)
                self._guest_filters[node_vm.vm] = guest
        wanted = {}
        for vm, guest in self._guest_filters.items():
            for setting, value in guest.wanted_settings().items():
                wanted[vm, setting] = value
        self._settings = settings.compare(self.guests, wanted)
        yield from self._settings.current

    # What should exist.

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.present:
            return
        if self._stays_off:
            self._report_firewall_is_off()
        if self._writes_no_rules:
            return
        desired = ProxmoxDesiredFirewall(self.cluster, self.params, self._current, self.report)
        for role in self.params["members"]:
            yield from desired.items_of_role(role)
        for node_vm in self.guests.node_vms:
            guest = self._guest_filters[node_vm.vm]
            yield from desired.items_of_guest(node_vm.node, guest)
            self._report_limits(guest)
        yield from self._settings.desired
        if self._enables_datacenter:
            admin = ", ".join(self.params["admin"])
            line = f"{ProxmoxDatacenterFirewall.kind} on, hosts left open, with {admin} in the ipset management"
            yield ProxmoxDatacenterFirewall("on", "", shown_as=line)

    def _report_firewall_is_off(self) -> None:
        if self._writes_no_rules:
            self.report(proxmox_firewall.OFF_SO_NO_RULES.about(self.api.endpoint))
        elif self.params["only_if_active"]:
            self.report(proxmox_firewall.OFF_WITH_EARLIER_RULES.about(self.api.endpoint))
        else:
            self.report(proxmox_firewall.OFF_WITH_REQUESTED_RULES.about(self.api.endpoint))

    def _report_limits(self, guest: ProxmoxGuestFilter) -> None:
        if guest.keeps_mac_filter:
            self.report(proxmox_firewall.MAC_FILTER_STAYS.about(guest.vm))
        for nic in guest.open_nics_on_machine_network():
            self.report(proxmox_firewall.UNFILTERED_NIC.about(guest.vm, nic=nic))

    # Safety.

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        yield from super().dependencies(item)
        if isinstance(item, ProxmoxIpsetEntry):
            path, cidr = item.require_handle()
            if not is_on_guest(path):
                yield from dependencies.of_firewall_group(role_of_object(self.cluster, path), [cidr])
        elif isinstance(item, ProxmoxRule):
            yield from self._dependencies_of_rule(item)

    def _dependencies_of_rule(self, item: ProxmoxRule) -> Iterator[Dependency]:
        path, rule = item.require_handle()
        if not is_on_guest(path):
            ports = str(rule["dport"]).split(":") if rule.get("dport") else None
            role = role_of_object(self.cluster, path)
            yield dependencies.of_rule(rule.get("proto"), ports, rule.get("source", "anywhere"), role)
        elif rule["type"] == "group":
            node = self.guests.node_name(self._vms_by_rules_path[path])
            group = rule["action"]
            yield Dependency(dependencies.FIREWALL_ENTRY, node, group, role_of_object(self.cluster, group))

    @cached_property
    def _vms_by_rules_path(self) -> dict[str, ProxmoxVm]:
        return {vm.rules_path: vm for vm in self.guests.by_id.values()}

    def review(self, changes: Changes) -> None:
        if not changes:
            return
        review = ProxmoxFirewallReview(self._current, changes, self.params["admin"], self.force)
        disruption = review.disruption()
        if disruption:
            self.report_disruption(disruption)
        self.report_all(review.findings(self._guest_filters.values(), self.section))
        if not self.present and self._current.is_on and datacenter.was_enabled_by(self.api, self.marker):
            self.report(proxmox_firewall.STAYS_ON.about(self.api.endpoint))
        self.api.require_privileges(review.needed_privileges())

    # Writing.

    def write(self, changes: Changes) -> None:
        settings.save_old_values(self.guests.state, changes)
        firewall_writes.add_objects(self.api, self.marker, changes)
        settings.write_values(changes)
        if changes.of(ProxmoxDatacenterFirewall):
            datacenter.enable(self.api, self.marker, self.params["admin"])
        firewall_writes.remove_objects(self.api, self.marker, changes)
        settings.forget_old_values(self.guests.state, changes)
        self._report_pending_changes(changes)

    def _report_pending_changes(self, changes: Changes) -> None:
        """Warn where our change waits with others that cannot be hot-plugged, since a NIC's line is written whole."""
        for vm, setting, value in settings.writes_in(changes):
            nic, __, key = setting.partition(".")
            if not vm.is_running or key != "firewall":
                continue
            active_nics = lines.nics_in(self.api.get(vm.active_config_path))
            if active_nics.get(nic, {}).get(key, "") != value:
                self.report(proxmox_firewall.CHANGE_PENDING.about(vm, nic=nic))

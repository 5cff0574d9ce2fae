"""Checks what a set of changes to the Proxmox firewall would close, before anything is written."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..._core.addresses import as_address, family
from ..._core.changes import Changes
from ..._core.checks import proxmox_firewall
from ..._core.findings import Finding
from . import datacenter, settings
from .client import MODIFY_DATACENTER, ProxmoxPrivilege
from .firewall_current import ProxmoxCurrentFirewall
from .firewall_items import (
    ProxmoxDatacenterFirewall,
    ProxmoxIpset,
    ProxmoxRule,
    ProxmoxSecurityGroup,
    ip_filter_path,
)
from .guest_filter import WAS_UNFILTERED, ProxmoxGuestFilter
from .nat_bridges import FilteredNic, check_nat_survives
from .rule_lists import check_unused, enabled_rules


class ProxmoxFirewallReview:
    def __init__(self, current: ProxmoxCurrentFirewall, changes: Changes, admin: list[str], force: bool) -> None:
        self.current = current
        self.guests = current.guests
        self.api = current.api
        self.changes = changes
        self.admin = admin
        self.force = force
        self._enables_datacenter = bool(changes.of(ProxmoxDatacenterFirewall))
        self._updated_settings = {(vm, setting) for vm, setting, __ in settings.writes_in(changes, "update")}
        self._changed_lists = {change.item.require_handle().list_path for change in changes.of(ProxmoxRule)}

    def findings(self, guest_filters: Iterable[ProxmoxGuestFilter], section: str) -> Iterator[Finding]:
        """Yield every error and warning about the changes, apart from `disruption`."""
        if self._switched_on and not self.admin:
            yield proxmox_firewall.ADMIN_NETWORKS_NEEDED.about("networks.admin", vms=self._switched_on)
        if self._newly_filtered:
            yield proxmox_firewall.CLOSES_PORTS.about(self._newly_filtered)
        for guest in guest_filters:
            if self._enables_datacenter or (guest.vm, "options.enable") in self._updated_settings:
                yield from self._check_own_filters(guest)
        yield from self._check_guests_left_filtered()
        yield from settings.check_unlocked(self.changes, section)
        yield from check_nat_survives(self.api, self._newly_filtered_nics(), self.force)
        if self._enables_datacenter:
            yield from datacenter.check_safe_to_enable(self.guests, self.admin, self.force)
        yield from self._check_running_addresses()
        deleted = [change.item.name for change in self.changes.of(ProxmoxSecurityGroup, "delete")]
        deleted += [change.item.name for change in self.changes.of(ProxmoxIpset, "delete")]
        if deleted and not self.force:  # with `force`, the many requests for this are saved
            yield from check_unused(self.guests, deleted, self._changed_lists)

    def disruption(self) -> Finding | None:
        """Return an error if the firewall starts to filter running nodes, and did not filter this cluster before."""
        if self._newly_filtered and (self.current.is_first_run or self._enables_datacenter):
            return proxmox_firewall.STARTS_FILTERING.about(self._newly_filtered)
        return None

    def needed_privileges(self) -> Iterator[ProxmoxPrivilege]:
        yield MODIFY_DATACENTER
        yield from (vm.network_privilege for vm in self.guests.by_id.values() if vm.rules_path in self._changed_lists)
        yield from settings.needed_privileges(self.api, self.changes)

    @property
    def _switched_on(self) -> list[str]:
        """Return the running guests whose own firewall, or that of a NIC, is turned on."""
        vms = {vm for vm, setting in self._updated_settings if setting.endswith(("enable", "firewall"))}
        return sorted(str(vm) for vm in vms if vm.is_running)

    @property
    def _newly_filtered(self) -> list[str]:
        """Return the running guests whose traffic the firewall starts to filter."""
        if self._enables_datacenter:
            return sorted(str(node_vm.vm) for node_vm in self.guests.node_vms if node_vm.vm.is_running)
        return self._switched_on if self.current.is_on else []

    def _check_own_filters(self, guest: ProxmoxGuestFilter) -> Iterator[Finding]:
        """Announce a guest's existing rules and IP filters, which did nothing until this run."""
        vm = guest.vm
        for nic in guest.other_filtered_nics:
            if ip_filter_path(vm, nic) in self.current.unmanaged_ip_filters:
                yield proxmox_firewall.ACTIVATES_ADDRESS_FILTER.about(vm, nic=nic)
        if any(rule["type"] == "out" and rule["action"] != "ACCEPT" for rule in enabled_rules(self.api, vm.rules_path)):
            yield proxmox_firewall.ACTIVATES_OUTBOUND_RULES.about(vm, nic=guest.nic)

    def _check_guests_left_filtered(self) -> Iterator[Finding]:
        """Announce the guests that lose our rules, and whose own firewall is now active because of us."""
        ids = [saved.vmid for saved in settings.deleted_state(self.changes) if saved.setting == WAS_UNFILTERED]
        vms = [self.guests.by_id[vmid] for vmid in ids if vmid in self.guests.by_id]
        if vms:
            yield proxmox_firewall.LEAVES_GUEST_FILTERED.about(vms)

    def _newly_filtered_nics(self) -> Iterator[FilteredNic]:
        """Yield the nodes' NICs that get `firewall=1`, on their present bridge and on one that they may be moved to."""
        for __, vm, nic, described in self.guests.node_vms:
            if self._enables_datacenter or (vm, f"{nic}.firewall") in self._updated_settings:
                yield FilteredNic(vm, vm.active(nic, "bridge"))
                if described.bridge and not vm.is_running:
                    yield FilteredNic(vm, described.bridge)

    def _check_running_addresses(self) -> Iterator[Finding]:
        """Refuse to write rules for one IP address while the node is running with another."""
        for node, vm, nic, __ in self.guests.node_vms:
            if not vm.is_running:
                continue
            described = [as_address(address) for address in node["addresses"]]
            families = {family(address) for address in node["addresses"]}
            for fixed in vm.addresses(nic):
                if family(fixed.ip) in families and fixed.ip not in described:
                    yield proxmox_firewall.RUNNING_WITH_OTHER_ADDRESS.about(vm, address=fixed.ip)

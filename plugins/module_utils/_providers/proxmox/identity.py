"""Detects a guest that has a node's name, but shows signs of being someone else's.

Names in Proxmox are not unique, and a node's VM may not exist yet. So a name alone counts only while nothing speaks
against it. The guest's id in the node's `vm`, our own state, or the node's MAC or IP address settles it.
"""

from __future__ import annotations

from collections import Counter

from ..._core.addresses import as_address, family
from ..._core.checks import proxmox
from ..._core.findings import Finding
from .guests import ProxmoxGuests, ProxmoxNodeVm
from .state import SavedSetting, saved_settings_by_cluster
from .vm import ProxmoxNetwork


def check_identities(guests: ProxmoxGuests) -> list[Finding]:
    """Return an error for each node whose guest may be someone else's."""
    if all(guests.state.of(node_vm.vm.id) for node_vm in guests.node_vms):
        return []
    checker = _IdentityChecker(guests)
    return [finding for finding in map(checker.first_doubt, guests.node_vms) if finding]


class _IdentityChecker:
    def __init__(self, guests: ProxmoxGuests) -> None:
        self._history = guests.history
        self._node_count = len(guests.node_vms)
        self._own_state: dict[int, list[SavedSetting]] = {}  # of all this cluster's providers, by guest
        self._other_owners: dict[int, str] = {}
        for owner, settings in saved_settings_by_cluster(guests.api).items():
            for saved in settings:
                if owner == guests.state.marker.owner:
                    self._own_state.setdefault(saved.vmid, []).append(saved)
                else:
                    self._other_owners[saved.vmid] = owner
        self._nodes_by_network = Counter[ProxmoxNetwork]()
        for node_vm in guests.node_vms:
            self._nodes_by_network.update({node_vm.vm.network(node_vm.nic), self._original_network(node_vm)})

    def _original_network(self, node_vm: ProxmoxNodeVm) -> ProxmoxNetwork:
        """Return where the NIC was before this cluster moved it."""
        vm, nic = node_vm.vm, node_vm.nic
        replaced = {saved.setting: saved.old for saved in self._own_state.get(vm.id, ())}
        bridge, tag = vm.network(nic)
        return ProxmoxNetwork(replaced.get(f"{nic}.bridge", bridge), replaced.get(f"{nic}.tag", tag))

    def first_doubt(self, node_vm: ProxmoxNodeVm) -> Finding | None:
        """Return an error for the first sign that the guest is not this node, or None if there is no such sign."""
        node, vm, nic, __ = node_vm
        name = node["name"]
        if node["vm"] == str(vm.id) or vm.id in self._own_state:
            return None
        if vm.id in self._other_owners and node["role"] != "other":  # clusters may share a services host
            return proxmox.VM_OF_OTHER_CLUSTER.about(name, vm=vm, vm_id=vm.id, owner=self._other_owners[vm.id])
        described = node["addresses"]
        families = {family(address) for address in described}
        actual = [fixed.ip for fixed in vm.addresses(nic) if family(fixed.ip) in families]
        if node["mac"] in vm.macs(nic) or any(as_address(address) in actual for address in described):
            return None
        if actual:
            return proxmox.VM_WITH_OTHER_ADDRESS.about(name, vm=vm, vm_id=vm.id, actual=actual, described=described)
        doubt = self._doubt_about_network(node_vm)
        if not doubt and node["mac"] and self._history.has_run(vm):
            mac = vm.active(nic, "mac").lower()
            return proxmox.VM_USED_WITH_OTHER_MAC.about(name, vm=vm, vm_id=vm.id, actual=mac, described=node["mac"])
        return doubt

    def _doubt_about_network(self, node_vm: ProxmoxNodeVm) -> Finding | None:
        node, vm, nic, described = node_vm
        actual = vm.network(nic)
        if described.bridge in ("", actual.bridge) and described.tag in ("", actual.tag):
            return None
        # VMs that were made together start out on the same network, whichever that is.
        if self._nodes_by_network[actual] * 2 <= self._node_count:
            check = proxmox.VM_ON_OTHER_NETWORK
        elif self._history.has_run(vm):
            check = proxmox.VM_USED_ON_OTHER_NETWORK
        else:
            return None
        return check.about(node["name"], vm=vm, vm_id=vm.id, actual=str(actual), described=str(described))

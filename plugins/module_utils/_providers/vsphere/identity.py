"""Detects a VM that has a node's name, but shows signs of being someone else's.

Names in vCenter are unique only within a folder, and a node's VM may not exist yet. So a name alone counts only while
nothing speaks against it. The VM's id in the node's `vm`, our ownership marker, or the node's MAC settles it.
"""

from __future__ import annotations

from ..._core.checks import vsphere
from ..._core.findings import Finding
from ..._core.ownership import OwnershipMarker, owner_in
from .inventory import mac_of
from .node_vms import VsphereNodeVm


def check_identity(node_vm: VsphereNodeVm, marker: OwnershipMarker) -> Finding | None:
    """Return an error for the first sign that the VM is not this node, or None if there is no such sign."""
    node, vm, nic, networks = node_vm
    name = node["name"]
    if node["vm"] == vm.id or marker.owns(vm.stored_marker):
        return None
    owner = owner_in(vm.stored_marker)
    if owner and node["role"] != "other":  # clusters may share a services host
        return vsphere.VM_OF_OTHER_CLUSTER.about(name, vm=vm, vm_id=vm.id, owner=owner)
    if mac_of(nic) in (node["mac"], *node["bond_macs"]):
        return None
    network = vm.inventory.network_of(nic)
    if networks and network is not None and not vm.inventory.is_on_network(nic, networks):
        actual = vm.inventory.path(network)
        return vsphere.VM_ON_OTHER_NETWORK.about(name, vm=vm, vm_id=vm.id, actual=actual, described=networks)
    if node["mac"] and vm.has_booted:
        return vsphere.VM_USED_WITH_OTHER_MAC.about(name, vm=vm, vm_id=vm.id, actual=mac_of(nic), described=node["mac"])
    return None

"""Refuses a VM that has a node's name and shows signs of being someone else's.

Names in vCenter are unique only within a folder, and a node's VM may not exist yet. So a name alone counts only while
nothing speaks against it. The VM's id in the node's `vm`, our ownership marker, or the node's MAC settles it.
"""

from __future__ import annotations

from ..._core.findings import FindingError
from ..._core.ownership import OwnershipMarker, owner_in
from .inventory import mac_of
from .placement import Placement


def require_no_namesake(placement: Placement, mark: OwnershipMarker, stored_mark: str) -> None:
    """Raise a Refusal if the VM may not be the node's. `stored_mark` is the ownership marker on the VM, if any."""
    if doubt := _doubt(placement, mark, stored_mark):
        vm, identity = placement.vm, placement.vm.reference._moId
        message = f"The VM {vm} has this node's name, but may be someone else's: {doubt}"
        fix = f"If it is this node, add `vm: {identity}` to the node. If not, set `platform.folder` to your VMs' folder"
        raise FindingError("platform.vm", placement.node["name"], message, fix)


def _doubt(placement: Placement, mark: OwnershipMarker, stored_mark: str) -> str | None:
    """Return the first sign that the VM is not this node, or None."""
    node, vm, nic, networks = placement
    if node["vm"] == vm.reference._moId or mark.owns(stored_mark):
        return None
    if (owner := owner_in(stored_mark)) and node["role"] != "other":  # clusters may share a services host
        return f"it belongs to the cluster {owner}, until that is torn down"
    if mac_of(nic) in (node["mac"], *node["bond_macs"]):
        return None
    actual = vm.inventory.network_of(nic)
    if networks and actual is not None and not vm.inventory.is_on(nic, networks):
        return f"it is on {vm.inventory.path(actual)}, and the description says {' or '.join(networks)}"
    if node["mac"] and vm.has_booted:
        return f"it has been in use with the MAC {mac_of(nic)}, not {node['mac']}"
    return None

"""Refuses a guest that has a node's name and shows signs of being someone else's.

Names in Proxmox are not unique, and a node's VM may not exist yet. So a name alone counts only while nothing speaks
against it. The guest's id in the node's `vm`, our own notes, or the node's MAC or IP address settles it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..._core.addresses import as_address, family
from ..._core.arguments import VmArgument
from ..._core.findings import Finding, fault, format_list
from ..._core.ownership import OwnershipMarker
from .history import History
from .notes import Note
from .vm import Vm


class Network(NamedTuple):
    """A bridge and a VLAN tag. In a description, an empty part is not stated."""

    bridge: str
    tag: str

    def __str__(self) -> str:
        return " ".join(filter(None, (self.bridge, self.tag and f"VLAN {self.tag}")))


class Match(NamedTuple):
    node: VmArgument
    vm: Vm
    nic: str
    described: Network

    @property
    def network(self) -> Network:
        return Network(self.vm.in_force(self.nic, "bridge"), self.vm.in_force(self.nic, "tag"))

    @property
    def is_on_another_network(self) -> bool:
        return any(stated not in ("", actual) for stated, actual in zip(self.described, self.network))


class Namesakes:
    def __init__(
        self, matches: Sequence[Match], mark: OwnershipMarker, notes: Mapping[str, list[Note]], history: History
    ) -> None:
        """`notes` holds every cluster's, by the owner in its ownership marker."""
        self.matches, self.history = matches, history
        self.own_notes: dict[int, list[Note]] = {}
        self.other_clusters: dict[int, str] = {}
        for owner, found in notes.items():
            for note in found:
                if owner == mark.owner:
                    self.own_notes.setdefault(note.vmid, []).append(note)
                else:
                    self.other_clusters[note.vmid] = owner
        self.guests_by_network = Counter(
            network for match in matches for network in dict.fromkeys([match.network, self._original_network(match)])
        )

    def findings(self) -> Iterator[Finding]:
        for match in self.matches:
            if doubt := self._doubt(match):
                name, vm = match.node["name"], match.vm
                message = f"The guest {vm} has this node's name, but may be someone else's: {doubt}"
                fix = f"If it is this node, add `vm: {vm.id}` to the node. If not, give the id of your own VM in `vm`"
                yield fault("platform.vm", name, message, fix)

    def _doubt(self, match: Match) -> str | None:
        """Return the first sign that the guest is not this node, or None."""
        node, vm, nic, described = match
        if node["vm"] == str(vm.id) or vm.id in self.own_notes:
            return None
        if vm.id in self.other_clusters and node["role"] != "other":  # clusters may share a services host
            return f"it belongs to the cluster {self.other_clusters[vm.id]}, until that is torn down"
        families = {family(address) for address in node["addresses"]}
        addresses = [fixed.ip for fixed in vm.addresses(nic) if family(fixed.ip) in families]
        has_mac = node["mac"] in {mac.lower() for mac in vm.now_or_next(nic, "mac")}
        if has_mac or any(as_address(address) in addresses for address in node["addresses"]):
            return None
        if addresses:
            return f"it has the IP address {format_list(addresses)}, not {format_list(node['addresses'])}"
        if match.is_on_another_network:
            # VMs that were made together start out on the same network, whichever that is.
            if self.guests_by_network[match.network] * 2 <= len(self.matches):
                return f"it is on {match.network}, unlike the other nodes, and the description says {described}"
            if self.history.has_run(vm):
                return f"it has been in use on {match.network}, and the description says {described}"
        if node["mac"] and self.history.has_run(vm):
            return f"it has been in use with the MAC {vm.in_force(nic, 'mac').lower()}, not {node['mac']}"
        return None

    def _original_network(self, match: Match) -> Network:
        """Return where the NIC was before this cluster moved it."""
        replaced = {note.setting: note.old for note in self.own_notes.get(match.vm.id, ())}
        bridge, tag = match.network
        return Network(replaced.get(f"{match.nic}.bridge", bridge), replaced.get(f"{match.nic}.tag", tag))

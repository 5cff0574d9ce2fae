"""What the Proxmox providers have in common: finding guests and their NICs, and changing settings reversibly."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import ClassVar, NamedTuple, TypedDict, cast

from ..._core import dependencies
from ..._core.arguments import COMMON, VMS, CommonArguments, VmArgument, entries, text
from ..._core.changes import AnyItem, Changes, UntypedItem
from ..._core.dependencies import Dependency
from ..._core.findings import FindingError, format_list, warning
from ..._core.provider import Provider
from . import hosts, lines
from .client import CONNECTION, ConnectionOptions, Proxmox
from .history import History
from .namesakes import Match, Namesakes, Network
from .notes import GROUPS, Note, Notes, notes_by_cluster, object_name
from .vm import Vm

SETTING, NOTE = "VM setting", "note"
ARGUMENTS = {**COMMON, **CONNECTION, **VMS}
NETWORKS = {
    "bridge": text(),
    "vlan": {"type": "int"},
    "node_networks": entries(name=text(required=True), bridge=text(), vlan={"type": "int"}),
}
NIC_SETTINGS = ("mac", "bridge", "tag", "firewall")
VNETS = "/cluster/sdn/vnets"


class GuestArguments(TypedDict):
    nodes: list[VmArgument]
    bridge: str | None


class NodeNetwork(TypedDict):
    name: str
    bridge: str | None
    vlan: int | None


class NetworkArguments(GuestArguments):
    vlan: int | None
    node_networks: list[NodeNetwork]


class SessionOptions(CommonArguments, ConnectionOptions):
    pass


class GuestOptions(SessionOptions, GuestArguments):
    pass


class Placement(NamedTuple):
    node: VmArgument
    vm: Vm
    nic: str


def note_item(note: Note) -> AnyItem:
    earlier = f"{note.setting} was {note.old or 'unset'}" if "." in note.setting else note.setting
    return UntypedItem(
        NOTE, str(note), "", note, is_bookkeeping=True, shown_as=f"note for teardown, on {note.vmid}: {earlier}"
    )


def _setting_item(vm: Vm, setting: str, value: str, to_write: str) -> AnyItem:
    name = f"{vm} {setting}"
    return UntypedItem(SETTING, name, value, (vm, setting, to_write), shown_as=f"{SETTING} {name}: {value or 'unset'}")


def _dependencies_of_setting(node: str, setting: str, value: str) -> Iterator[Dependency]:
    key = setting.partition(".")[2]
    if key == "mac":
        yield Dependency(dependencies.NIC_MAC, node, value.lower())
    elif key in ("bridge", "tag"):
        yield Dependency(dependencies.NETWORK, node, f"{key} {value or 'unset'}")
    elif key.startswith("ipconfig") or key in ("ip", "ip6", "gw", "gw6"):
        parts = lines.parse(value) if key.startswith("ipconfig") else {key: value}
        for fixed in lines.fixed_addresses(parts):
            yield Dependency(dependencies.IP_ADDRESS, node, fixed.ip)
        for gateway in filter(None, (parts.get("gw"), parts.get("gw6"))):
            yield Dependency(dependencies.NETWORK, node, f"gateway {gateway}")


class GuestProvider(Provider):
    params: GuestOptions
    notes_name: ClassVar[str]
    allows_duplicates = True
    changes_guests: ClassVar[bool] = True

    @cached_property
    def api(self) -> Proxmox:
        return Proxmox(self.params)

    def cluster_paths(self) -> list[str]:
        """What the provider will read of the cluster, if the credentials allow it."""
        return []

    def further_paths(self, vms: list[Vm]) -> list[str]:
        """What it will read next, given the answers to `cluster_paths` and the nodes' VMs."""
        return []

    def look_around(self) -> None:
        """Finds the nodes' VMs. The first request goes alone, so a server that fails is not sent many."""
        if not any("VM.Audit" in granted for granted in self.api.privileges.values()):
            message = "these credentials hold VM.Audit nowhere, so Proxmox shows them no VM at all"
            fix = "grant it on /vms; a token with privilege separation needs a grant of its own"
            raise FindingError("platform.privileges", self.api.name, message, fix)
        paths = [hosts.RESOURCES, *self.cluster_paths()]
        if self.api.may("Sys.Audit", "/"):
            paths.append(GROUPS)
        self.api.read_ahead(paths)
        self.notes = Notes(self.api, self.marker, object_name(self.cluster, self.notes_name))
        nodes = self.params["nodes"] if self.present else []
        words = {node["vm"] or node["name"] for node in nodes}
        self.guests = hosts.guests(self.api, words, {note.vmid for note in self.notes.all})
        self.vms = {vmid: vm for vmid, vm in self.guests.items() if not vm.is_template}
        matches = self._match(nodes)
        vms = [vm for __, vm in matches]
        noted = [self.vms[note.vmid] for note in self.notes.all if note.vmid in self.vms]
        hosts.refresh_status(self.api, [*vms, *(vm for vm in noted if vm.status != "unknown")])
        self.api.read_ahead([*(path for vm in vms for path in vm.config_paths), *self.further_paths(vms)])
        self.placed = [Placement(node, vm, nic) for node, vm in matches if (nic := self._nic(node, vm))]
        if self.changes_guests:
            self._require_no_namesakes()

    @cached_property
    def history(self) -> History:
        return History(self.api)

    def _require_no_namesakes(self) -> None:
        if all(self.notes.of(placement.vm.id) for placement in self.placed):
            return
        matches = []
        for node, vm, nic in self.placed:
            described = Network(self.bridge_for(node) or "", str(self.vlan_for(node) or ""))
            matches.append(Match(node, vm, nic, described))
        self.findings += Namesakes(matches, self.marker, notes_by_cluster(self.api), self.history).findings()

    def _match(self, nodes: list[VmArgument]) -> list[tuple[VmArgument, Vm]]:
        by_name_or_id: dict[str, list[Vm]] = {}
        for vm in self.vms.values():
            for word in dict.fromkeys((vm.name, str(vm.id))):
                by_name_or_id.setdefault(word, []).append(vm)
        matches, missing = [], []
        for node in nodes:
            found = by_name_or_id.get(node["vm"] or node["name"], [])
            found = [vm for vm in found if not vm.is_container] or found
            if len(found) > 1:
                message = f"several VMs have this name: {format_list(found)}"
                self.fault("vm", node["name"], message, "give the id in the node's `vm`")
            elif found:
                matches.append((node, found[0]))
            else:
                missing.append(node["name"])
        if missing:
            self.findings.append(self.pending_vms(missing))
        return matches

    def readable_guests(self) -> list[Vm]:
        """Every VM and container whose host can give its NICs, with those fetched."""
        down = hosts.offline(self.api)
        if unread := [vm for vm in self.vms.values() if vm.host in down]:
            message = f"it is offline, so the NICs of its {len(unread)} guests were not compared with ours"
            self.findings.append(warning("platform.offline", format_list(down), message, "check them once it is back"))
        readable = [vm for vm in self.vms.values() if vm.host not in down]
        self.api.read_ahead(path for vm in readable for path in vm.config_paths)
        return readable

    @cached_property
    def _own_networks(self) -> dict[str, NodeNetwork]:
        return {entry["name"]: entry for entry in self._networks.get("node_networks") or ()}

    @property
    def _networks(self) -> NetworkArguments:
        """Only some modules take more than a bridge."""
        return cast(NetworkArguments, self.params)

    def bridge_for(self, node: VmArgument) -> str | None:
        own = self._own_networks.get(node["name"])
        return (own and own["bridge"]) or self.params["bridge"]

    def vlan_for(self, node: VmArgument) -> int | None:
        own = self._own_networks.get(node["name"])
        return (own and own["vlan"]) or self._networks.get("vlan")

    def _nic(self, node: VmArgument, vm: Vm) -> str | None:
        nics = vm.nic_names
        by_mac = [nic for nic in nics if node["mac"] in {mac.lower() for mac in vm.now_or_next(nic, "mac")}]
        by_bridge = [nic for nic in nics if self.bridge_for(node) in vm.now_or_next(nic, "bridge")]
        by_address = [nic for nic in nics if any(self.is_at_home(node, fixed.ip) for fixed in vm.addresses(nic))]
        named = [nic for nic in nics if node["nic"] in (nic, nic.removeprefix("net"), vm.in_force(nic, "name"))]
        candidates = named if node["nic"] else by_mac or by_bridge or nics
        candidates = [nic for nic in candidates if nic in by_address] or candidates
        if len(candidates) != 1:
            message = f"it is not clear which NIC of {vm} is meant; it has {format_list(nics) or 'none'}"
            self.fault("nic", node["name"], message, "set `platform.bridge`, or name one in the node's `nic`")
            return None
        nic = candidates[0]
        if nic not in vm.nics:
            message = f"{nic} of {vm} is to be removed at its next start"
            self.fault("nic", node["name"], message, "revert that, or name another in the node's `nic`")
            return None
        live = vm.live_nics.get(nic, {})
        if waiting := [key for key in NIC_SETTINGS if lines.part_of(live, key) != vm.read(f"{nic}.{key}")]:
            message = f"a change to {nic} of {vm} waits, and is not in force: {format_list(waiting)}"
            fix = "stop and start it, or revert that change, and run again"
            self.findings.append(warning("platform.nic", node["name"], message, fix))
        return nic

    def is_at_home(self, node: VmArgument, address: str) -> bool:
        """Whether a NIC with this address is the node's on the machine network."""
        return address in node["addresses"]

    def require(self, needs: Iterable[tuple[str, str]]) -> None:
        lacking = {f"{privilege} on {path}" for privilege, path in needs if not self.api.may(privilege, path)}
        if lacking:
            message = f"the credentials lack {format_list(sorted(lacking))}"
            raise self.refusal("privileges", self.api.name, message, "grant that, to the token too")

    def bridge_path(self, bridge: str) -> str:
        vnets = self.api.get(VNETS)
        zone = next((vnet["zone"] for vnet in vnets if vnet["vnet"] == bridge), "localnetwork")
        return f"/sdn/zones/{zone}/{bridge}"

    def settings(self, wanted: Mapping[tuple[int, str], str]) -> tuple[list[AnyItem], list[AnyItem]]:
        """What is there and what should be, for these settings and for those that we set earlier and no longer want."""
        noted = {(note.vmid, note.setting): note for note in self.notes.all}
        found = [note_item(note) for note in self.notes.all]
        if self.notes.exists and not found:
            found.append(UntypedItem(NOTE, self.notes.group, is_bookkeeping=True))
        needed = []
        for (vmid, setting), value in wanted.items():
            vm, note = self.vms[vmid], noted.get((vmid, setting))
            actual = vm.read(setting)
            found.append(_setting_item(vm, setting, actual, value))
            needed.append(_setting_item(vm, setting, value, value))
            if (note or actual != value) and not setting.endswith(".mac"):
                needed.append(note_item(Note(vmid, setting, note.old if note else actual, value)))
        # After a kill a setting may have two notes, and either value.
        unwanted = [note for note in dict.fromkeys(self.notes.all) if (note.vmid, note.setting) not in wanted]
        unwanted = [note for note in unwanted if note.new != note.old and note.vmid in self.vms]
        self.api.read_ahead(self.vms[note.vmid].path_of(note.setting) for note in unwanted)
        for note in unwanted:
            vm = self.vms[note.vmid]
            if vm.read(note.setting) == note.new:
                found.append(_setting_item(vm, note.setting, note.new, note.old))
        return found, needed

    @cached_property
    def _node_names(self) -> dict[Vm, str]:
        return {vm: node["name"] for node, vm, __ in self.placed}

    def node_name(self, vm: Vm) -> str:
        """Return the name of a VM's node, or the VM's own name if the node is no longer listed."""
        return self._node_names.get(vm, vm.name)

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if item.kind == NOTE and item.handle and item.handle.vmid in self.vms:
            yield Dependency(dependencies.VM_SETTING, self.node_name(self.vms[item.handle.vmid]))
        elif item.kind == SETTING and not self._has_drifted(item):
            vm, setting, __ = item.handle
            yield from _dependencies_of_setting(self.node_name(vm), setting, item.value)

    def _has_drifted(self, item: AnyItem) -> bool:
        """Return True for a value that someone has set by hand, in place of ours, which is still the wanted one."""
        vm, setting, wanted = item.handle
        return item.value != wanted and any(
            (note.setting, note.new) == (setting, wanted) for note in self.notes.of(vm.id)
        )

    def setting_privileges(self, changes: Changes) -> Iterator[tuple[str, str]]:
        if changes.of(NOTE):
            yield from (("Sys.Audit", "/"), ("Sys.Modify", "/"))
        bridges = set()
        for vm, setting, value in (change.item.handle for change in changes.of(SETTING)):
            yield "VM.Config.Network", f"/vms/{vm.id}"
            nic, __, key = setting.partition(".")
            if nic in ("options", "config"):
                continue
            if key == "bridge":
                bridges.add(value)
            if key != "bridge" or vm.is_container:
                bridges.add(vm.read(f"{nic}.bridge"))
        yield from (("SDN.Use", self.bridge_path(bridge)) for bridge in bridges if bridge)

    def require_unlocked(self, changes: Changes) -> None:
        """Refuse to change the configuration of a locked guest. Its firewall options are not covered by the lock."""
        settings = [change.item.handle for change in changes.of(SETTING)]
        for vm in dict.fromkeys(vm for vm, setting, __ in settings if not setting.startswith("options.")):
            if lock := vm.config.get("lock"):
                message = f"The guest {vm} is locked ({lock}), so Proxmox would reject a change to its configuration"
                self.fault("locked", vm, message, "Wait for that task to end, or resume the guest, and run again")

    def require_no_first_boot(self, vms: Iterable[Vm]) -> None:
        """Refuse to change what cloud-init derives its instance id from, on VMs that have been started before."""
        if self.force:
            return
        if started := [vm for vm in vms if vm.derives_instance_id and self.history.has_run(vm)]:
            message = (
                "These VMs have been started before. After this change, cloud-init would treat their next start as a "
                "first boot: it would make new SSH host keys and run the user data again"
            )
            fix = "Delete the VMs that you no longer need, undo the change, or set day0_force to accept this"
            self.fault("first_boot", format_list(started, 50), message, fix)

    def apply(self, changes: Changes) -> None:
        self.api.forget()  # rules are deleted by position, so what is read from here on must be fresh
        self.write(changes)

    def write(self, changes: Changes) -> None:
        raise NotImplementedError

    def write_settings(self, changes: Changes) -> None:
        by_vm: dict[Vm, dict[str, str]] = {}
        for vm, setting, value in (change.item.handle for change in changes.of(SETTING)):
            by_vm.setdefault(vm, {})[setting] = value
        for vm, settings in by_vm.items():
            vm.write(settings)

    def add_notes(self, changes: Changes) -> None:
        self.notes.add(change.item.handle for change in changes.of(NOTE, "create"))

    def remove_notes(self, changes: Changes) -> None:
        self.notes.remove(change.found for change in changes.of(NOTE, "delete"))

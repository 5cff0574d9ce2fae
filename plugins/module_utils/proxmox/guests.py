"""What the Proxmox providers have in common: finding VMs and their NICs, and changing settings reversibly."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar

from ..arguments import COMMON, VMS
from ..changes import Changes, Item
from ..findings import Refusal, listed
from ..provider import Provider
from .client import CONNECTION, Proxmox
from .notes import Note, Notes, object_name

SETTING, NOTE = "VM setting", "note"
ARGUMENTS = {**COMMON, **CONNECTION, **VMS}
MAC = re.compile(r"([0-9a-f]{2}:){5}[0-9a-f]{2}", re.IGNORECASE)


class Vm:
    """A setting is `options.<name>` of its firewall, or `net<n>.<key>`."""

    def __init__(self, api: Proxmox, resource: Mapping[str, Any]) -> None:
        self.api, self.id, self.name, self.host = api, int(resource["vmid"]), resource.get("name", ""), resource["node"]
        self.is_running = resource["status"] != "stopped"
        self.path = f"/nodes/{self.host}/qemu/{self.id}"

    def __str__(self) -> str:
        return f"{self.name} ({self.id})"

    @cached_property
    def config(self) -> dict[str, Any]:
        return dict(self.api.get(f"{self.path}/config"))

    @cached_property
    def options(self) -> dict[str, Any]:
        return dict(self.api.get(f"{self.path}/firewall/options"))

    @cached_property
    def nics(self) -> dict[str, dict[str, str]]:
        """Every part is kept as it was written: a MAC that changes even its case makes Proxmox re-plug the NIC."""
        lines = {key: line for key, line in sorted(self.config.items()) if re.fullmatch(r"net\d+", key)}
        return {key: dict(part.partition("=")[::2] for part in line.split(",")) for key, line in lines.items()}

    def mac_key(self, nic: str) -> str:
        """The MAC is the value of the model's key."""
        return next((key for key, value in self.nics[nic].items() if MAC.fullmatch(value)), "macaddr")

    def read(self, setting: str) -> str:
        place, __, key = setting.partition(".")
        if place == "options":
            return str(self.options.get(key, ""))
        return self.nics[place].get(self.mac_key(place) if key == "mac" else key, "") if place in self.nics else ""

    def write(self, settings: Mapping[str, str]) -> None:
        options, nics = {}, {}
        for setting, value in settings.items():
            place, __, key = setting.partition(".")
            if place == "options":
                options[key] = value
            else:
                nics[place] = self.nics[place]
                nics[place][self.mac_key(place) if key == "mac" else key] = value
        if options:
            unset = ",".join(key for key, value in options.items() if not value) or None
            given = {key: value for key, value in options.items() if value}
            self.api.call("PUT", f"{self.path}/firewall/options", **given, delete=unset)
        if nics:
            lines = {
                nic: ",".join(f"{key}={value}" for key, value in parts.items() if value) for nic, parts in nics.items()
            }
            self.api.call("PUT", f"{self.path}/config", **lines, digest=self.config["digest"])


class GuestProvider(Provider):
    notes_name: ClassVar[str]
    allows_twins = True

    @cached_property
    def api(self) -> Proxmox:
        return Proxmox(self.params)

    def look_around(self) -> None:
        if not any("VM.Audit" in granted for granted in self.api.privileges.values()):
            message = "these credentials hold VM.Audit nowhere, so Proxmox shows them no VM at all"
            fix = "grant it on /vms; a token with privilege separation needs a grant of its own"
            raise Refusal("platform.privileges", self.api.name, message, fix)
        self.notes = Notes(self.api, self.mark, object_name(self.cluster, self.notes_name))
        nodes = self.params["nodes"] if self.present else []
        self.vms = self._list_vms({node["vm"] or node["name"] for node in nodes})
        self.placed: list[tuple[Mapping[str, Any], Vm, str]] = []  # each node with its VM and NIC
        missing = []
        for node in nodes:
            wanted = node["vm"] or node["name"]
            found = [vm for vm in self.vms.values() if wanted in (vm.name, str(vm.id))]
            if len(found) > 1:
                self.fault(
                    "vm", node["name"], f"several VMs have this name: {listed(found)}", "give the id in the node's `vm`"
                )
            elif not found:
                missing.append(node["name"])
            elif nic := self._nic(node, found[0]):
                self.placed.append((node, found[0], nic))
        if missing:
            self.findings.append(self.pending_vms(missing))

    def _list_vms(self, wanted: set[str]) -> dict[int, Vm]:
        """The cluster's list has no name for a VM without statistics: a new one, or any on a host that reports none."""
        found = {vm["vmid"]: vm for vm in self.api.get("/cluster/resources", type="vm") if vm["type"] == "qemu"}
        unnamed = {vmid: vm["node"] for vmid, vm in found.items() if vm["status"] == "unknown"}
        known = {word for vmid in found.keys() - unnamed for word in (found[vmid].get("name"), str(vmid))}
        for host in sorted(set(unnamed.values())) if wanted - known else ():
            try:
                found |= {int(vm["vmid"]): vm | {"node": host} for vm in self.api.get(f"/nodes/{host}/qemu")}
            except Refusal:
                # A VM of ours must not look gone, or it would lose its rules. A neighbour's host may be down.
                if any(unnamed.get(note.vmid) == host for note in self.notes.all):
                    raise
        return {vmid: Vm(self.api, vm) for vmid, vm in found.items() if not vm.get("template")}

    def _nic(self, node: Mapping[str, Any], vm: Vm) -> str | None:
        by_mac = [nic for nic in vm.nics if vm.read(f"{nic}.mac").lower() == node["mac"]]
        by_bridge = [nic for nic in vm.nics if vm.read(f"{nic}.bridge") == self.params.get("bridge")]
        named = [nic for nic in vm.nics if node["nic"] in (nic, nic.removeprefix("net"))]
        candidates = named if node["nic"] else by_mac or by_bridge or list(vm.nics)
        if len(candidates) != 1:
            message = f"it is not clear which NIC of {vm} is meant; it has {listed(vm.nics) or 'none'}"
            self.fault("nic", node["name"], message, "name one in the node's `nic`")
            return None
        return candidates[0]

    def require(self, needs: Iterable[tuple[str, str]]) -> None:
        if lacking := sorted(
            {f"{privilege} on {path}" for privilege, path in needs if not self.api.may(privilege, path)}
        ):
            raise self.refusal(
                "privileges", self.api.name, f"the credentials lack {listed(lacking)}", "grant that, to the token too"
            )

    def bridge_path(self, bridge: str) -> str:
        vnets = self.api.get("/cluster/sdn/vnets")
        zone = next((vnet["zone"] for vnet in vnets if vnet["vnet"] == bridge), "localnetwork")
        return f"/sdn/zones/{zone}/{bridge}"

    def settings(self, wanted: Mapping[tuple[int, str], str]) -> tuple[list[Item], list[Item]]:
        """What is there and what should be, for these settings and for those that we set earlier and no longer want."""
        noted = {(note.vmid, note.setting): note for note in self.notes.all}
        found = [Item(NOTE, str(note), "", note, is_bookkeeping=True) for note in self.notes.all]
        found += (
            [Item(NOTE, self.notes.group, "", None, is_bookkeeping=True)] if self.notes.exists and not found else []
        )
        needed = []
        for (vmid, setting), value in wanted.items():
            vm, note = self.vms[vmid], noted.get((vmid, setting))
            found.append(Item(SETTING, f"{vm} {setting}", vm.read(setting)))
            needed.append(Item(SETTING, f"{vm} {setting}", value, (vm, setting, value)))
            if (note or vm.read(setting) != value) and not setting.endswith(".mac"):
                note = Note(vmid, setting, note.old if note else vm.read(setting), value)
                needed.append(Item(NOTE, str(note), "", note, is_bookkeeping=True))
        for key, note in noted.items():
            if (
                key not in wanted
                and note.vmid in self.vms
                and note.new
                and self.vms[note.vmid].read(note.setting) == note.new
            ):
                vm = self.vms[note.vmid]
                found.append(Item(SETTING, f"{vm} {note.setting}", note.new, (vm, note.setting, note.old)))
        return found, needed

    def setting_privileges(self, changes: Changes) -> Iterator[tuple[str, str]]:
        if changes.of(NOTE):
            yield from (("Sys.Audit", "/"), ("Sys.Modify", "/"))
        bridges = set()
        for vm, setting, value in (change.item.handle for change in changes.of(SETTING)):
            yield "VM.Config.Network", f"/vms/{vm.id}"
            nic, __, key = setting.partition(".")
            if nic != "options":
                bridges.add(value if key == "bridge" else vm.read(f"{nic}.bridge"))
        yield from (("SDN.Use", self.bridge_path(bridge)) for bridge in bridges if bridge)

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

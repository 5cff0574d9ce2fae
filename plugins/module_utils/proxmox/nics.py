"""The nodes' NICs: their MACs are read, and a MAC, bridge or VLAN that differs is set on a stopped VM."""

from __future__ import annotations

from collections.abc import Iterable

from ..arguments import flag, text
from ..changes import Changes, Item
from ..findings import listed
from .client import can_connect
from .guests import ARGUMENTS, SETTING, GuestProvider


class Nics(GuestProvider):
    section, notes_name = "platform", "nics"
    arguments = {**ARGUMENTS, "bridge": text(), "vlan": {"type": "int"}, "optional": flag()}

    def observe(self) -> Iterable[Item]:
        self.needed: list[Item] = []
        if self.params["optional"] and not can_connect(self.params):
            self.findings += [self.not_looked_at("Proxmox")] if self.present else []
            return []
        self.look_around()
        wanted: dict[tuple[int, str], str] = {}
        noted = {(note.vmid, note.setting) for note in self.notes.all}
        for node, vm, nic in self.placed:
            stated = {
                "mac": node["mac"] and node["mac"].upper(),
                "bridge": self.params["bridge"],
                "tag": self.params["vlan"],
            }
            differing = []
            for setting, value in ((f"{nic}.{key}", str(value)) for key, value in stated.items() if value):
                actual = vm.read(setting)
                if actual.lower() != value.lower() and vm.is_running:
                    differing.append(f"{setting} {actual or 'unset'}, not {value}")
                if actual.lower() == value.lower() or vm.is_running:
                    wanted |= {(vm.id, setting): actual} if (vm.id, setting) in noted else {}
                else:
                    wanted[vm.id, setting] = value
            if differing:
                self.warn("nic", node["name"], f"the running VM {vm} has {listed(differing)}", "stop it, and run again")
            self.facts.setdefault("nodes", {})[node["name"]] = {"mac": vm.read(f"{nic}.mac").lower()}
        found, self.needed = self.settings(wanted)
        return found

    def want(self) -> Iterable[Item]:
        return self.needed

    def review(self, changes: Changes) -> None:
        settings = [change.item.handle for change in changes.of(SETTING)]
        if macs := {value for __, setting, value in settings if setting.endswith(".mac")}:
            for vm in self.vms.values():
                for mac in macs.intersection(vm.read(f"{nic}.mac").upper() for nic in vm.nics):
                    self.fault("conflict", mac.lower(), f"the VM {vm} already has this MAC", "choose another")
        if (running := {str(vm) for vm, __, __ in settings if vm.is_running}) and not self.force:
            message = "putting back its bridge or VLAN would move a running VM to another network"
            self.fault("in_use", listed(sorted(running)), message, "stop it first, or set day0_force")
        if changes:
            self.require(self.setting_privileges(changes))

    def apply(self, changes: Changes) -> None:
        self.add_notes(changes)
        self.write_settings(changes)
        self.remove_notes(changes)

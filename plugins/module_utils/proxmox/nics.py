"""The nodes' NICs: their MACs are read, and a MAC, bridge or VLAN that differs is set on a stopped VM."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TypedDict

from ..arguments import VmArgument, entries, flag, text
from ..changes import Changes, Item
from ..findings import listed
from .client import can_connect
from .guests import ARGUMENTS, SETTING, GuestArguments, GuestProvider, SessionOptions


class NodeNetwork(TypedDict):
    name: str
    bridge: str | None
    vlan: int | None


class NicsArguments(GuestArguments):
    vlan: int | None
    node_networks: list[NodeNetwork]


class NicsOptions(SessionOptions, NicsArguments):
    optional: bool


class Nics(GuestProvider):
    params: NicsOptions
    section, notes_name = "platform", "nics"
    arguments = {
        **ARGUMENTS,
        "bridge": text(),
        "vlan": {"type": "int"},
        "node_networks": entries(name=text(required=True), bridge=text(), vlan={"type": "int"}),
        "optional": flag(),
    }

    @cached_property
    def _own_networks(self) -> dict[str, NodeNetwork]:
        return {entry["name"]: entry for entry in self.params["node_networks"]}

    def bridge_for(self, node: VmArgument) -> str | None:
        own = self._own_networks.get(node["name"])
        return (own and own["bridge"]) or self.params["bridge"]

    def vlan_for(self, node: VmArgument) -> int | None:
        own = self._own_networks.get(node["name"])
        return (own and own["vlan"]) or self.params["vlan"]

    def observe(self) -> Iterable[Item]:
        self.needed: list[Item] = []
        if self.params["optional"] and not can_connect(self.params):
            if self.present:
                self.findings.append(self.not_looked_at("Proxmox"))
            return []
        self.look_around()
        wanted: dict[tuple[int, str], str] = {}
        noted = {(note.vmid, note.setting) for note in self.notes.all}
        for node, vm, nic in self.placed:
            stated = {
                "mac": node["mac"] and node["mac"].upper(),
                "bridge": self.bridge_for(node),
                "tag": self.vlan_for(node),
            }
            differing = []
            for key, stated_value in stated.items():
                if not stated_value:
                    continue
                setting, value = f"{nic}.{key}", str(stated_value)
                actual = vm.read(setting)
                differs = actual.lower() != value.lower()
                if differs and vm.is_running:
                    differing.append(f"{setting} {actual or 'unset'}, not {value}")
                if differs and not vm.is_running:
                    wanted[vm.id, setting] = value
                elif (vm.id, setting) in noted:
                    wanted[vm.id, setting] = actual  # still wanted, so that it is not put back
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
            self.api.read_ahead(vm.config_path for vm in self.vms.values())
            for vm in self.vms.values():
                for mac in macs.intersection(vm.read(f"{nic}.mac").upper() for nic in vm.nics):
                    self.fault("conflict", mac.lower(), f"the VM {vm} already has this MAC", "choose another")
        if (running := {str(vm) for vm, __, __ in settings if vm.is_running}) and not self.force:
            message = "putting back its bridge or VLAN would move a running VM to another network"
            self.fault("in_use", listed(sorted(running)), message, "stop it first, or set day0_force")
        if changes:
            self.require(self.setting_privileges(changes))

    def write(self, changes: Changes) -> None:
        self.add_notes(changes)
        self.write_settings(changes)
        self.remove_notes(changes)

"""The nodes' NICs: their MACs and addresses are read, and a MAC, bridge or VLAN that differs is set on a stopped VM."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from ..._core.addresses import family
from ..._core.arguments import DHCP, SubnetArgument, VmArgument, flag, text
from ..._core.changes import AnyItem, Changes
from ..._core.findings import format_list, warning
from ..._core.results import NodeFacts
from . import addressing
from .client import can_connect
from .guests import ARGUMENTS, NETWORKS, SETTING, GuestProvider, NetworkArguments, SessionOptions
from .vm import Vm


class NicsArguments(NetworkArguments):
    subnets: list[SubnetArgument]
    address_check: Literal["none", "compare", "require"]
    untagged: bool


class NicsOptions(SessionOptions, NicsArguments):
    optional: bool


class Nics(GuestProvider):
    params: NicsOptions
    section, notes_name = "platform", "nics"
    arguments = {
        **ARGUMENTS,
        **NETWORKS,
        "subnets": DHCP["subnets"],
        "address_check": text(default="compare", choices=["none", "compare", "require"]),
        "untagged": flag(),
        "optional": flag(),
    }

    def is_at_home(self, node: VmArgument, address: str) -> bool:
        if node["addresses"]:
            return address in node["addresses"]
        return addressing.described(address, self.params["subnets"]) is not None

    def current_items(self) -> Iterable[AnyItem]:
        self.needed: list[AnyItem] = []
        if self.params["optional"] and not can_connect(self.params):
            if self.present:
                self.findings.append(self.not_looked_at("Proxmox"))
            return []
        self.look_around()
        wanted: dict[tuple[int, str], str] = {}
        noted = {(note.vmid, note.setting) for note in self.notes.all}
        for node, vm, nic in self.placed:
            differing = []
            for key, value in self._stated(node).items():
                setting, actual = f"{nic}.{key}", vm.in_force(nic, key)
                differs = actual.lower() != value.lower()
                if differs and vm.is_running:
                    differing.append(f"{setting} {actual or 'unset'}, not {value or 'unset'}")
                if differs and not vm.is_running:
                    wanted[vm.id, setting] = value
                elif (vm.id, setting) in noted:
                    wanted[vm.id, setting] = vm.read(setting)  # still wanted, so that it is not put back
            if differing:
                self.warn(
                    "nic", node["name"], f"the running VM {vm} has {format_list(differing)}", "stop it, and run again"
                )
            self.facts.setdefault("nodes", {})[node["name"]] = self._read_node(node, vm, nic)
        found, self.needed = self.settings(wanted)
        return found

    def _stated(self, node: VmArgument) -> dict[str, str]:
        """The parts of the NIC's line that the options decide. An empty one must be unset."""
        given = {
            "mac": node["mac"] and node["mac"].upper(),
            "bridge": self.bridge_for(node),
            "tag": self.vlan_for(node),
        }
        stated = {key: str(value) for key, value in given.items() if value}
        return {**stated, "tag": "", "trunks": ""} if self.params["untagged"] else stated

    def _read_node(self, node: VmArgument, vm: Vm, nic: str) -> NodeFacts:
        given, subnets = vm.addresses(nic), self.params["subnets"]
        differences = list(addressing.differences(given, node["addresses"], subnets))
        if self.params["address_check"] == "require":
            families = {family(fixed.ip) for fixed in given}
            differences += [f"no fixed address, not {ip}" for ip in node["addresses"] if family(ip) not in families]
        if differences and self.params["address_check"] != "none":
            message = f"Proxmox gives {vm} {' and '.join(differences)}"
            fix = "correct the description or the guest; `dhcp: cloud_init` corrects a stopped guest"
            self.findings.append(warning("platform.address", node["name"], message, fix))
        facts = NodeFacts(mac=vm.in_force(nic, "mac").lower())
        if at_home := [fixed.ip for fixed in given if addressing.described(fixed.ip, subnets)]:
            facts["ip"] = at_home
            # A family that is described, and not given here, may still come from DHCP.
            facts["static"] = len(at_home) >= len(node["addresses"])
        return facts

    def desired_items(self) -> Iterable[AnyItem]:
        return self.needed

    def review(self, changes: Changes) -> None:
        settings = [change.item.handle for change in changes.of(SETTING)]
        if macs := {value for __, setting, value in settings if setting.endswith(".mac")}:
            for vm in self.readable_guests():
                for mac in macs & {mac.upper() for nic in vm.nic_names for mac in vm.now_or_next(nic, "mac")}:
                    self.fault("conflict", mac.lower(), f"{vm} already has this MAC", "choose another")
        self.require_no_first_boot(vm for vm, setting, __ in settings if setting.endswith(".mac"))
        self.require_unlocked(changes)
        if (running := {str(vm) for vm, __, __ in settings if vm.is_running}) and not self.force:
            message = "putting back its bridge or VLAN would move a running VM to another network"
            self.fault("in_use", format_list(sorted(running)), message, "stop it first, or set day0_force")
        if changes:
            self.require(self.setting_privileges(changes))

    def write(self, changes: Changes) -> None:
        self.add_notes(changes)
        self.write_settings(changes)
        self.remove_notes(changes)

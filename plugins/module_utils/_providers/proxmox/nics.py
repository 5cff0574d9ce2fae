"""Reads the MACs and IP addresses of the nodes' NICs, and corrects a stopped guest's MAC, bridge or VLAN."""

from __future__ import annotations

from collections.abc import Iterable

from ..._core.changes import AnyItem, Changes
from ..._core.checks import common, proxmox
from ..._core.options import VmArgument
from ..._core.results import NodeFacts
from . import addressing, settings
from .client import can_connect
from .guests import ProxmoxNodeVm
from .options import ProxmoxNicsOptions
from .provider import ProxmoxSettingsProvider
from .settings import ComparedSettings, WantedSettings
from .vm import ProxmoxVm


class ProxmoxNicsProvider(ProxmoxSettingsProvider):
    params: ProxmoxNicsOptions
    options_class = ProxmoxNicsOptions
    section = "platform"
    state_suffix = "nics"

    def is_on_machine_network(self, node: VmArgument, address: str) -> bool:
        if node["addresses"]:
            return address in node["addresses"]
        return addressing.in_subnet(address, self.params["subnets"]) is not None

    def current_items(self) -> Iterable[AnyItem]:
        if self.params["optional"] and not can_connect(self.params):
            if self.present:
                self.report(common.VMS_NOT_READ.about("Proxmox"))
            self._compared = ComparedSettings(current=[], desired=[])
            return []
        items = super().current_items()
        for node_vm in self.guests.node_vms:
            if self.params["address_check"] != "none":
                self.report_all(addressing.check_addresses(node_vm, self.params["subnets"]))
            if self.params["address_check"] == "require":
                self.report_all(addressing.check_addresses_are_fixed(node_vm))
            self.facts.setdefault("nodes", {})[node_vm.node["name"]] = self._node_facts(node_vm)
        return items

    def wanted_settings(self) -> WantedSettings:
        wanted: dict[tuple[ProxmoxVm, str], str] = {}
        for node_vm in self.guests.node_vms:
            node, vm, nic, __ = node_vm
            set_earlier = {saved.setting for saved in self.guests.state.of(vm.id)}
            for key, value in self._described_parts(node_vm).items():
                setting, actual = f"{nic}.{key}", vm.active(nic, key)
                differs = actual.lower() != value.lower()
                if differs and vm.is_running:
                    finding = proxmox.RUNNING_WITH_OTHER_NIC.about(
                        node["name"], vm=vm, setting=setting, actual=actual or "unset", described=value or "unset"
                    )
                    self.report(finding)
                if differs and not vm.is_running:
                    wanted[vm, setting] = value
                elif setting in set_earlier:
                    wanted[vm, setting] = vm.read(setting)  # still wanted, so that it is not restored
        return wanted

    def _described_parts(self, node_vm: ProxmoxNodeVm) -> dict[str, str]:
        """Return the parts of the NIC's line that the options decide. An empty one must be unset."""
        given = {"mac": (node_vm.node["mac"] or "").upper(), **node_vm.described._asdict()}
        parts = {key: value for key, value in given.items() if value}
        if self.params["untagged"]:
            parts.update(tag="", trunks="")
        return parts

    def _node_facts(self, node_vm: ProxmoxNodeVm) -> NodeFacts:
        node, vm, nic, __ = node_vm
        facts = NodeFacts(mac=vm.active(nic, "mac").lower())
        addresses = [fixed.ip for fixed in vm.addresses(nic) if addressing.in_subnet(fixed.ip, self.params["subnets"])]
        if addresses:
            facts["ip"] = addresses
            # A family that is described, and not given here, may still come from DHCP.
            facts["static"] = len(addresses) >= len(node["addresses"])
        return facts

    def review(self, changes: Changes) -> None:
        if not changes:
            return
        writes = settings.writes_in(changes)
        new_macs = [write for write in writes if write.setting.endswith(".mac")]
        if new_macs:
            self._check_macs_are_free({write.value.lower() for write in new_macs})
        if not self.force:
            self.report_all(settings.check_no_first_boot(self.guests, [write.vm for write in new_macs], self.section))
        self.report_all(settings.check_unlocked(changes, self.section))
        running = sorted(str(write.vm) for write in writes if write.vm.is_running)
        if running:
            self.report(proxmox.MOVES_RUNNING_VM.about(running))
        self.api.require_privileges(settings.needed_privileges(self.api, changes))

    def _check_macs_are_free(self, macs: set[str]) -> None:
        for vm in self.guests.read_all(self.report):
            for nic in vm.nic_names:
                for mac in sorted(macs & vm.macs(nic)):
                    self.report(proxmox.MAC_IN_USE.about(mac, vm=vm))

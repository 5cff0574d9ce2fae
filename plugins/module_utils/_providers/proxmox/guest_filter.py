"""Works out how to filter one NIC of a guest, while its other NICs pass what they passed before.

One option turns on a guest's firewall for every NIC that has `firewall=1`, and that turns on its MAC filter too.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from .rules import GOES_LAST, ApiRule
from .state import ProxmoxState, SavedSetting
from .vm import ProxmoxVm

# Flags in the state.
HAS_OUR_GROUP = "group"
WAS_UNFILTERED = "open"  # the guest's own firewall was on, and did nothing until we turned on the datacenter's

# The values that each firewall option may have. Left unset, each already has the first.
ACCEPTABLE_OPTIONS = {"policy_in": ("DROP", "REJECT"), "policy_out": ("ACCEPT",), "dhcp": ("1",), "ndp": ("1",)}


class ProxmoxGuestFilter:
    """The firewall of one node's guest. `enables_datacenter` says that this run turns on the datacenter's firewall."""

    def __init__(self, vm: ProxmoxVm, nic: str, state: ProxmoxState, enables_datacenter: bool) -> None:
        self.vm = vm
        self.nic = nic
        self._saved = {saved.setting: saved for saved in state.of(vm.id)}
        self._was_enabled = self._original("options.enable") == "1"
        # Nothing filtered this guest before the cluster's first run.
        self.was_unfiltered = not self._was_enabled or enables_datacenter or WAS_UNFILTERED in self._saved

    def _original(self, setting: str) -> str:
        """Return the value that a setting would have without this cluster."""
        saved, actual = self._saved.get(setting), self.vm.read(setting)
        return saved.old if saved and saved.new == actual else actual

    def state_flags(self) -> Iterator[SavedSetting]:
        yield SavedSetting(self.vm.id, HAS_OUR_GROUP)
        if self.was_unfiltered and self._was_enabled:
            yield SavedSetting(self.vm.id, WAS_UNFILTERED)

    @cached_property
    def other_filtered_nics(self) -> list[str]:
        """Return the other NICs that the guest's firewall filters too."""
        nics = []
        for nic in self.vm.nic_names:
            is_about_to_be_restored = f"{nic}.firewall" in self._saved
            if nic != self.nic and not is_about_to_be_restored and "1" in self.vm.active_and_pending(nic, "firewall"):
                nics.append(nic)
        return nics

    @property
    def keeps_mac_filter(self) -> bool:
        """Return True if someone chose the MAC filter, or it already guards a NIC. It is on by default."""
        chosen = self._original("options.macfilter")
        if chosen:
            return chosen != "0"
        if self.was_unfiltered:
            return False
        return bool(self.other_filtered_nics) or self._original(f"{self.nic}.firewall") == "1"

    def wanted_settings(self) -> dict[str, str]:
        wanted = {}
        for option, acceptable in ACCEPTABLE_OPTIONS.items():
            setting = f"options.{option}"
            if self.vm.read(setting) not in ("", *acceptable) or setting in self._saved:
                wanted[setting] = acceptable[0]
        if not self.keeps_mac_filter:
            wanted["options.macfilter"] = "0"
        wanted["options.enable"] = "1"
        wanted[f"{self.nic}.firewall"] = "1"
        return wanted

    def rules_for_other_nics(self) -> Iterator[ApiRule]:
        """Yield the rules that allow on the other NICs what passed before."""
        for nic in self.other_filtered_nics:
            rule = {"action": "ACCEPT", "iface": nic, "enable": 1}
            if self.was_unfiltered:
                yield {"type": "in", **rule}
                yield {"type": "out", **rule}
            elif self._original("options.policy_in") == "ACCEPT":
                yield {"type": "in", **rule, GOES_LAST: True}

    def open_nics_on_machine_network(self) -> list[str]:
        """Return the other NICs through which traffic from the machine network would get around our rules."""
        closed = set(self.other_filtered_nics) - {rule["iface"] for rule in self.rules_for_other_nics()}
        others = [nic for nic in self.vm.nic_names if nic != self.nic and nic not in closed]
        return [nic for nic in others if self.vm.network(nic) == self.vm.network(self.nic)]

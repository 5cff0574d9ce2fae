"""What a guest's firewall must leave as it was. One switch filters all of its NICs, and their MACs too."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from ..._core.rest import Json
from .notes import Note, Notes
from .rules import LAST
from .vm import Vm

WAS_OPEN = "open"  # a note: the guest's own firewall was on, and did nothing until we turned on the datacenter's
# Left unset, each of these options already has the value that we need.
DEFAULTS = {"policy_in": ("DROP", "REJECT"), "policy_out": ("ACCEPT",), "dhcp": ("1",), "ndp": ("1",)}


class GuestFilter:
    def __init__(self, vm: Vm, nic: str, notes: Notes, wakes_datacenter: bool) -> None:
        self.vm, self.nic = vm, nic
        self._notes = {note.setting: note for note in notes.of(vm.id)}
        self._was_enabled = self._original("options.enable") == "1"
        # Whether nothing filtered this guest before we came.
        self.was_open = not self._was_enabled or wakes_datacenter or WAS_OPEN in self._notes

    def _original(self, setting: str) -> str:
        note, actual = self._notes.get(setting), self.vm.read(setting)
        return note.old if note and note.new == actual else actual

    def notes(self) -> Iterator[Note]:
        yield Note(self.vm.id, "group")
        if self.was_open and self._was_enabled:
            yield Note(self.vm.id, WAS_OPEN)

    @cached_property
    def other_nics(self) -> list[str]:
        """Those that the guest's firewall filters too."""
        others = [nic for nic in self.vm.nic_names if nic != self.nic]
        ours = [nic for nic in others if f"{nic}.firewall" in self._notes]  # about to be put back
        return [nic for nic in others if nic not in ours and "1" in self.vm.now_or_next(nic, "firewall")]

    @property
    def keeps_macfilter(self) -> bool:
        """It is on by default. We turn it off only where nobody chose it, and it guards nothing yet."""
        chosen = self._original("options.macfilter")
        if chosen:
            return chosen != "0"
        return not self.was_open and (bool(self.other_nics) or self._original(f"{self.nic}.firewall") == "1")

    def settings(self) -> Iterator[tuple[str, str]]:
        for option, fine in DEFAULTS.items():
            if self.vm.read(f"options.{option}") not in ("", *fine) or f"options.{option}" in self._notes:
                yield f"options.{option}", fine[0]
        if not self.keeps_macfilter:
            yield "options.macfilter", "0"
        yield "options.enable", "1"
        yield f"{self.nic}.firewall", "1"

    def openings(self) -> Iterator[dict[str, Json]]:
        """The rules that admit on the other NICs what passed before."""
        for nic in self.other_nics:
            rule = {"action": "ACCEPT", "iface": nic, "enable": 1}
            if self.was_open:
                yield {"type": "in", **rule}
                yield {"type": "out", **rule}
            elif self._original("options.policy_in") == "ACCEPT":
                yield {"type": "in", **rule, LAST: True}

    def side_doors(self) -> list[str]:
        """Other NICs on the machine network that stay open."""

        def network(nic: str) -> tuple[str, str]:
            return self.vm.in_force(nic, "bridge"), self.vm.in_force(nic, "tag")

        opened = {rule["iface"] for rule in self.openings()}
        beside = [nic for nic in self.vm.nic_names if nic != self.nic and network(nic) == network(self.nic)]
        return [nic for nic in beside if nic in opened or nic not in self.other_nics]

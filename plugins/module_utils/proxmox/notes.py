"""Where a cluster writes down which VMs it changed, and the values that it replaced.

A VM's options and NICs cannot carry a mark. So the notes are the comments of disabled rules, in a security group
that is never attached: `day0:1:<cluster> vm=<id> <setting>=<old>><new>`. Every later release must read this format.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..marks import Mark, short_hash
from .client import Proxmox

GROUPS = "/cluster/firewall/groups"


def object_name(cluster: str, suffix: str) -> str:
    """At most 18 characters, the limit for a group."""
    return f"d0-{short_hash(cluster)}-{suffix}"


class Note(NamedTuple):
    vmid: int
    setting: str
    old: str = ""  # empty: it was not set
    new: str = ""

    def __str__(self) -> str:
        return f"vm={self.vmid} {self.setting}={self.old}>{self.new}"


class Notes:
    def __init__(self, api: Proxmox, mark: Mark, group: str) -> None:
        self.api, self.mark, self.group, self.path = api, mark, group, f"{GROUPS}/{group}"
        self.exists = api.may("Sys.Audit", "/") and group in [entry["group"] for entry in api.get(GROUPS)]
        self.all = list(self._positions())

    def _positions(self) -> dict[Note, int]:
        found = {}
        for rule in self.api.get(self.path) if self.exists else ():
            if match := re.fullmatch(r"vm=(\d+) (\S+)=(\S*)>(\S*)", self.mark.note_in(rule.get("comment")) or ""):
                found[Note(int(match[1]), match[2], match[3], match[4])] = rule["pos"]
        return found

    def add(self, notes: Iterable[Note]) -> None:
        for note in notes:
            if not self.exists:
                self.api.call("POST", GROUPS, group=self.group, comment=self.mark.noting("notes; never attach"))
                self.exists = True
            self.api.call("POST", self.path, type="in", action="DROP", enable=0, comment=self.mark.noting(str(note)))
            self.all.append(note)

    def remove(self, notes: Iterable[Note]) -> None:
        gone = set(notes)
        for position in (
            sorted((at for note, at in self._positions().items() if note in gone), reverse=True) if gone else ()
        ):
            self.api.call("DELETE", f"{self.path}/{position}")
        self.all = [note for note in self.all if note not in gone]
        if self.exists and not self.all:
            self.api.call("DELETE", self.path)

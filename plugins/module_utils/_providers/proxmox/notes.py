"""Where a cluster writes down which VMs it changed, and the values that it replaced.

A VM's options and NICs cannot carry a mark. So the notes are the comments of disabled rules, in a security group
that is never attached: `day0:1:<cluster> vm=<id> <setting>=<old>><new>`. Every later release must read this format.
A space, `>` or `%` in a value is written as in a URL.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote

from ..._core.ownership import OwnershipMarker, owner_in, short_hash
from .client import Proxmox

GROUPS = "/cluster/firewall/groups"
PLAIN = "=,:/"
GROUP_NOTE = "notes; never attach"


def object_name(cluster: str, suffix: str) -> str:
    """At most 18 characters, the limit for a group."""
    return f"d0-{short_hash(cluster)}-{suffix}"


class Note(NamedTuple):
    vmid: int
    setting: str
    old: str = ""  # empty: it was not set
    new: str = ""

    def __str__(self) -> str:
        return f"vm={self.vmid} {self.setting}={quote(self.old, PLAIN)}>{quote(self.new, PLAIN)}"


class Notes:
    def __init__(self, api: Proxmox, mark: OwnershipMarker, group: str) -> None:
        self.api, self.marker, self.group, self.path = api, mark, group, f"{GROUPS}/{group}"
        self.exists = api.may("Sys.Audit", "/") and group in [entry["group"] for entry in api.get(GROUPS)]
        self.all = [note for __, note in self._stored()]
        self._by_guest: dict[int, list[Note]] = {}
        for note in self.all:
            self._by_guest.setdefault(note.vmid, []).append(note)

    def of(self, vmid: int) -> list[Note]:
        """As they were before any write."""
        return self._by_guest.get(vmid, [])

    def _stored(self) -> Iterator[tuple[int, Note]]:
        if not self.exists:
            return
        for rule in self.api.get(self.path):
            if match := re.fullmatch(r"vm=(\d+) ([^\s=]+)=(\S*)>(\S*)", self.marker.note_in(rule.get("comment")) or ""):
                yield rule["pos"], Note(int(match[1]), match[2], unquote(match[3]), unquote(match[4]))

    def add(self, notes: Iterable[Note]) -> None:
        for note in notes:
            if not self.exists:
                self.api.call("POST", GROUPS, group=self.group, comment=self.marker.with_note(GROUP_NOTE))
                self.exists = True
            self.api.call(
                "POST", self.path, type="in", action="DROP", enable=0, comment=self.marker.with_note(str(note))
            )
            self.all.append(note)

    def remove(self, notes: Iterable[Note]) -> None:
        gone = list(notes)
        stored = list(self._stored()) if gone else []
        for position, note in sorted(stored, reverse=True):
            if note in gone:
                self.api.call("DELETE", f"{self.path}/{position}")
                gone.remove(note)
                self.all.remove(note)
        if self.exists and not self.all:
            self.api.call("DELETE", self.path)


def notes_by_cluster(api: Proxmox) -> dict[str, list[Note]]:
    """Return the notes of every cluster and provider, by the owner in the ownership marker."""
    owners = {}
    for group in api.get(GROUPS) if api.may("Sys.Audit", "/") else ():
        comment = group.get("comment", "")
        if comment.endswith(GROUP_NOTE) and (owner := owner_in(comment)):
            owners[group["group"]] = owner
    api.read_ahead(f"{GROUPS}/{group}" for group in owners)
    found: dict[str, list[Note]] = {}
    for group, owner in owners.items():
        found.setdefault(owner, []).extend(Notes(api, OwnershipMarker(owner), group).all)
    return found

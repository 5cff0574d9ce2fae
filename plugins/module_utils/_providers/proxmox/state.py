"""Stores in Proxmox which guests a cluster has changed, and the values that it replaced.

A guest's options and NICs cannot carry an ownership marker. So the state is kept in the comments of disabled rules, in
a security group that is never attached: `day0:1:<cluster> vm=<id> <setting>=<old>><new>`. A space, `>` or `%` in a
value is written as in a URL. Every later release must read this format.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote, unquote

from ..._core.ownership import OwnershipMarker, owner_in
from .client import AUDIT_DATACENTER, ProxmoxClient

GROUPS = "/cluster/firewall/groups"
GROUP_COMMENT = "notes; never attach"  # follows the ownership marker
NOT_QUOTED = "=,:/"
STORED_FORMAT = re.compile(r"vm=(\d+) ([^\s=]+)=(\S*)>(\S*)")


class SavedSetting(NamedTuple):
    """A setting that was replaced on one guest. A `setting` without a dot is only a flag, and has no values."""

    vmid: int
    setting: str
    old: str = ""  # empty if it was not set
    new: str = ""

    def __str__(self) -> str:
        return f"vm={self.vmid} {self.setting}={quote(self.old, NOT_QUOTED)}>{quote(self.new, NOT_QUOTED)}"


class ProxmoxState:
    """The saved settings of one provider of one cluster."""

    def __init__(self, api: ProxmoxClient, marker: OwnershipMarker, group: str) -> None:
        self.api = api
        self.marker = marker
        self.group = group
        self.path = f"{GROUPS}/{group}"
        self.exists = api.has_privilege(*AUDIT_DATACENTER) and any(found["group"] == group for found in api.get(GROUPS))
        self.all = list(self._read().values())
        self._by_guest: dict[int, list[SavedSetting]] = {}
        for saved in self.all:
            self._by_guest.setdefault(saved.vmid, []).append(saved)

    def of(self, vmid: int) -> list[SavedSetting]:
        """Return a guest's saved settings, as they were before any write of this run."""
        return self._by_guest.get(vmid, [])

    def _read(self) -> dict[int, SavedSetting]:
        """Return the saved settings by the position of their rule."""
        if not self.exists:
            return {}
        found = {}
        for rule in self.api.get(self.path):
            match = STORED_FORMAT.fullmatch(self.marker.note_in(rule.get("comment")) or "")
            if match:
                found[rule["pos"]] = SavedSetting(int(match[1]), match[2], unquote(match[3]), unquote(match[4]))
        return found

    def add(self, settings: Iterable[SavedSetting]) -> None:
        for saved in settings:
            if not self.exists:
                self.api.call("POST", GROUPS, group=self.group, comment=self.marker.with_note(GROUP_COMMENT))
                self.exists = True
            comment = self.marker.with_note(str(saved))
            self.api.call("POST", self.path, type="in", action="DROP", enable=0, comment=comment)
            self.all.append(saved)

    def remove(self, settings: Iterable[SavedSetting]) -> None:
        """Delete one stored copy of each of these, and the group once it is empty."""
        to_remove = Counter(settings)
        remaining = Counter(self.all)
        stored = self._read() if to_remove else {}
        for position, saved in sorted(stored.items(), reverse=True):  # from the bottom, so that no position shifts
            if to_remove[saved]:
                self.api.call("DELETE", f"{self.path}/{position}")
                to_remove[saved] -= 1
                remaining[saved] -= 1
        self.all = list(remaining.elements())
        if self.exists and not self.all:
            self.api.call("DELETE", self.path)


def saved_settings_by_cluster(api: ProxmoxClient) -> dict[str, list[SavedSetting]]:
    """Return the state of every cluster and provider, by the owner in the ownership marker."""
    if not api.has_privilege(*AUDIT_DATACENTER):
        return {}
    owners_by_group = {}
    for group in api.get(GROUPS):
        comment = group.get("comment", "")
        owner = owner_in(comment)
        if owner and comment.endswith(GROUP_COMMENT):
            owners_by_group[group["group"]] = owner
    api.prefetch(f"{GROUPS}/{group}" for group in owners_by_group)
    found: dict[str, list[SavedSetting]] = {}
    for group, owner in owners_by_group.items():
        found.setdefault(owner, []).extend(ProxmoxState(api, OwnershipMarker(owner), group).all)
    return found

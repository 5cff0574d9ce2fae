"""What a host remembers for each tool, in /var/lib/day0/<tool>/. Every later release must read these files.

`<cluster>.<section>.json` holds what that cluster asked for, so that shared files can be written for all clusters.
`host.json` holds how we found things. `<cluster>.<section>.unfinished` exists while a change is under way.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Generic, cast

from .._core.ownership import FORMAT, OwnershipMarker, newer_format
from .._core.placements import Placement
from . import files
from .entries import Entry, EntryT, HostEntry

FOLDER = Path("/var/lib/day0")


class StateStore(Generic[EntryT]):
    def __init__(self, tool: str, tenant: str) -> None:
        self.folder = FOLDER / tool
        self.tenant = tenant
        self.path = self.folder / f"{tenant}.json"
        loaded = {path.stem: _load(path) for path in sorted(self.folder.glob("*.json"))}
        stored = {name: entry for name, entry in loaded.items() if entry is not None}
        self.lost = set(loaded) - set(stored) - {"host"}  # the tenants whose file is damaged, or is known to be gone
        self.host = cast(HostEntry, stored.pop("host", {}))
        self.entry = cast("EntryT | None", stored.pop(tenant, None))
        self.others = cast("dict[str, Entry]", stored)  # of any section, since one tool may serve several
        self._marker = self.folder / f"{tenant}.unfinished"
        self.is_unfinished = self._marker.exists()

    def recover(self, entry: Entry) -> None:
        """Takes an entry that was made from the daemon's files, unless the real one is here. It is not stored."""
        tenant = f"{OwnershipMarker(entry['cluster']).owner}.{entry['section']}"
        if tenant == self.tenant and self.entry is None:
            self.entry = cast(EntryT, entry)
        elif tenant != self.tenant and tenant not in self.others:
            self.others[tenant] = entry
        else:
            return
        self.lost.add(tenant)

    @property
    def lost_others(self) -> list[str]:
        return sorted(self.lost - {self.tenant})

    def foresee(self, tenant: str, entry: Entry | None) -> None:
        """Another section's entry, as it will be when its turn to write is over."""
        self.others.pop(tenant, None)
        self.lost.discard(tenant)
        if entry:
            self.others[tenant] = entry

    @staticmethod
    def is_any_unfinished() -> bool:
        return any(FOLDER.glob("*/*.unfinished"))

    def begin(self) -> None:
        self.save_host()
        files.write(self._marker, "")

    def save_host(self) -> None:
        files.write(self.folder / "host.json", _dump(self.host))

    def save(self, entry: EntryT | None) -> None:
        files.write(self.path, None if entry is None else _dump(entry))

    def finish(self) -> None:
        if not self.others and not self.lost_others and not self.path.exists():
            files.write(self.folder / "host.json", None)
        files.write(self._marker, None)


def stored_on_this_host() -> list[tuple[str, str, str]]:
    """Return the cluster, the section and the tool of every entry on this host."""
    stored = []
    for path in sorted(FOLDER.glob("*/*.*.json")):
        owner, __, section = path.stem.rpartition(".")
        stored.append((owner, section, path.parent.name))
    return stored


def placements_on_this_host(owner: str) -> list[Placement]:
    """Return the placements that any of a cluster's entries on this host holds."""
    found: list[Placement] = []
    for stored_owner, section, tool in stored_on_this_host():
        if stored_owner == owner:
            entry = _load(FOLDER / tool / f"{owner}.{section}.json") or {}
            found += [placement for placement in entry.get("placements", ()) if placement not in found]
    return found


def _dump(entry: Entry | HostEntry) -> str:
    return json.dumps({"format": FORMAT, **entry}, indent=1, sort_keys=True) + "\n"


def _load(path: Path) -> dict[str, Any] | None:
    """None if it is damaged."""
    try:
        entry: dict[str, Any] = json.loads(path.read_text())
        version = int(entry.pop("format"))
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    if version > FORMAT:
        raise newer_format(path)
    return entry

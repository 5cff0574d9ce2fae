"""What a host remembers for each tool, in /var/lib/day0/<tool>/. Every later release must read these files.

`<cluster>.<section>.json` holds what that cluster asked for, so that shared files can be written for all clusters.
`host.json` holds how we found things. `<cluster>.<section>.unfinished` exists while a change is under way.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from .. import files
from ..findings import Refusal
from ..marks import FORMAT, newer_format

FOLDER = Path("/var/lib/day0")
Entry = dict[str, Any]


class Ledger:
    def __init__(self, tool: str, tenant: str) -> None:
        self.folder, self.tenant = FOLDER / tool, tenant
        self.path = self.folder / f"{tenant}.json"
        self.others = {path.stem: _load(path) for path in sorted(self.folder.glob("*.json"))}
        self.host: Entry = self.others.pop("host", {})
        self.entry: Entry | None = self.others.pop(tenant, None)
        self._marker = self.folder / f"{tenant}.unfinished"
        self.is_unfinished = self._marker.exists()

    def begin(self) -> None:
        self.save_host()
        files.write(self._marker, "")

    def save_host(self) -> None:
        files.write(self.folder / "host.json", _dump(self.host))

    def save(self, entry: Entry | None) -> None:
        files.write(self.path, None if entry is None else _dump(entry))

    def finish(self) -> None:
        if not self.others and not self.path.exists():
            files.write(self.folder / "host.json", None)
        files.write(self._marker, None)


def _dump(entry: Entry) -> str:
    return json.dumps({"format": FORMAT, **entry}, indent=1, sort_keys=True) + "\n"


def _load(path: Path) -> Entry:
    try:
        entry: Entry = json.loads(path.read_text())
        version = entry.pop("format")
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Refusal("platform.format", path, "this record of ours is damaged", "restore it from a backup") from None
    if version > FORMAT:
        raise newer_format(path)
    return entry

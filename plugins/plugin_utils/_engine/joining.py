"""Lets all hosts of a play share one run, whatever its `serial` or strategy."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TypedDict

from .journal import Journal, locked
from .run import Run


class _Begun(TypedDict):
    purpose: str
    folder: str
    hosts: list[str]  # that have joined it


class _Index(TypedDict):
    runs: list[_Begun]
    current: dict[str, str]  # each host's latest folder


class Runs:
    """Those of one ansible-playbook command."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        self.folder, self._path = folder, folder / "index.json"

    def _read(self) -> _Index:
        index: _Index = json.loads(self._path.read_text()) if self._path.exists() else {"runs": [], "current": {}}
        return index

    def join(self, purpose: str, caller: str, others: Collection[str], begin: Callable[[], Run]) -> Journal:
        """The first run for this purpose that the caller has not been in, or else a new one."""
        with locked(self.folder / "lock"):
            index = self._read()
            run = next((run for run in index["runs"] if run["purpose"] == purpose and caller not in run["hosts"]), None)
            if run is None:
                run = _Begun(purpose=purpose, folder=str(Journal.create(self.folder, begin()).folder), hosts=[])
                index["runs"].append(run)
            run["hosts"] += [caller, *others]
            index["current"] |= dict.fromkeys([caller, *others], run["folder"])
            self._path.write_text(json.dumps(index))
            return Journal(Path(run["folder"]))

    def current(self, host: str) -> Journal:
        with locked(self.folder / "lock"):
            return Journal(Path(self._read()["current"][host]))

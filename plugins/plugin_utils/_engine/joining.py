"""Lets all hosts of a play take part in one run, whatever its `serial` or strategy."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TypedDict

from .journal import Journal, locked
from .run import Run


class _IndexedRun(TypedDict):
    purpose: str  # a hash of the play, the command and the description
    folder: str  # of its journal
    hosts: list[str]  # that have joined it


class _RunIndex(TypedDict):
    runs: list[_IndexedRun]
    current: dict[str, str]  # by host, the folder of the last run that it joined


class Runs:
    """The runs of one ansible-playbook command."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        self.folder = folder
        self._index_file = folder / "index.json"

    def join(self, purpose: str, caller: str, others: Collection[str], begin: Callable[[], Run]) -> Journal:
        """Add the hosts to the first run for this purpose that the caller has not been in, or else to a new one."""
        with locked(self.folder / "lock"):
            index = self._read_index()
            for run in index["runs"]:
                if run["purpose"] == purpose and caller not in run["hosts"]:
                    break
            else:
                journal = Journal.create(self.folder, begin())
                run = _IndexedRun(purpose=purpose, folder=str(journal.folder), hosts=[])
                index["runs"].append(run)
            run["hosts"] += [caller, *others]
            index["current"] |= dict.fromkeys([caller, *others], run["folder"])
            self._index_file.write_text(json.dumps(index))
            return Journal(Path(run["folder"]))

    def current(self, host: str) -> Journal:
        """Return the journal of the last run that a host has joined."""
        with locked(self.folder / "lock"):
            return Journal(Path(self._read_index()["current"][host]))

    def _read_index(self) -> _RunIndex:
        if not self._index_file.exists():
            return _RunIndex(runs=[], current={})
        index: _RunIndex = json.loads(self._index_file.read_text())
        return index

"""A run's state between Ansible's tasks: JSON files, in a folder that only this user can enter.

`run.json` is written once. Every answer is a file of its own, so workers share nothing, and a visit to a host reads
only its own errands.
"""

from __future__ import annotations

import fcntl
import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TypedDict

from ...module_utils._batch.runner import BatchJob
from ...module_utils._core.ownership import short_hash
from ...module_utils._core.results import has_failed
from ...module_utils._host import files
from .._jobs.job import Answer, Job, Wave
from .._report.diffs import unified
from .._report.report import Outcome
from . import codec
from .run import Run
from .state import State


class Stop(TypedDict):
    """One wave's work for one host."""

    jobs: list[Job]
    errands: list[BatchJob]  # none for the controller, whose jobs need credentials


@contextmanager
def locked(path: Path, how: int = fcntl.LOCK_EX) -> Iterator[None]:
    with path.open("a") as file:
        fcntl.flock(file, how)
        yield


def _name(*jobs: Job) -> str:
    return short_hash(json.dumps(jobs), 32)


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def create(cls, parent: Path, run: Run) -> Journal:
        journal = cls(Path(tempfile.mkdtemp(dir=parent)))
        (journal.folder / "run.json").write_text(json.dumps(codec.encoded(run)))
        return journal

    @cached_property
    def run(self) -> Run:
        run: Run = json.loads((self.folder / "run.json").read_text(), object_hook=codec.decoded)
        return run

    def state(self) -> State:
        stored = (json.loads(path.read_text()) for path in sorted(self.folder.glob("*.answer")))
        return State(self.run, {Job(*job): answer for job, answer in stored})

    def record(self, answers: Mapping[Job, Answer]) -> None:
        for job, answer in answers.items():
            without_diff = {**answer, "diff": []}
            (self.folder / f"{_name(job)}.answer").write_text(json.dumps([job, without_diff]))
            if diff := unified(job, answer["diff"]):
                (self.folder / f"{_name(job)}.diff").write_text(diff)
            if job.step == "apply" and has_failed(answer["result"]):
                (self.folder / "halted").touch()

    def diff_of(self, job: Job) -> str:
        """Kept apart from the answers, which every step reads."""
        return files.read(self.folder / f"{_name(job)}.diff") or ""

    def is_answered(self, job: Job) -> bool:
        return (self.folder / f"{_name(job)}.answer").exists()

    @property
    def is_halted(self) -> bool:
        """A write has failed, so no other may start."""
        return (self.folder / "halted").exists()

    def add_stop(self, stop: Stop) -> Path:
        path = self.folder / f"{_name(*stop['jobs'])}.stop"
        path.write_text(json.dumps(stop))
        return path

    def read_stop(self, path: Path) -> Stop:
        stored = json.loads(path.read_text())
        return Stop(jobs=[Job(*job) for job in stored["jobs"]], errands=stored["errands"])

    def note_dealt(self, wave: Wave, caller: str) -> list[str]:
        """Returns who has asked for any of these jobs before."""
        path = self.folder / "dealt.json"
        callers_by_job: dict[str, list[str]] = json.loads(path.read_text()) if path.exists() else {}
        before = list(callers_by_job.get(_name(wave[0]), ()))
        path.write_text(json.dumps({_name(job): [*before, caller] for job in wave}))
        return before

    def visiting(self) -> AbstractContextManager[None]:
        return locked(self.folder / "lock", fcntl.LOCK_SH)

    def alone(self) -> AbstractContextManager[None]:
        """Waits for visits under way. There are none, unless the play's hosts do not move in step."""
        return locked(self.folder / "lock")

    @property
    def outcome(self) -> Outcome | None:
        path = self.folder / "outcome.json"
        found: Outcome | None = json.loads(path.read_text()) if path.exists() else None
        return found

    def close(self, outcome: Outcome) -> None:
        (self.folder / "outcome.json").write_text(json.dumps(outcome))

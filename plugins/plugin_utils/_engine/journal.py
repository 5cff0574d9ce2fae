"""Keeps a run's state between Ansible's tasks, as JSON files in a folder that only this user can enter.

`run.json` is written once. Each batch and each result is a file of its own. So Ansible's forks share nothing, and the
fork that runs a host's batch reads only that batch.
"""

from __future__ import annotations

import fcntl
import json
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ...module_utils._batch.runner import BatchJob
from ...module_utils._core.ownership import short_hash
from ...module_utils._core.results import has_failed
from ...module_utils._host import files
from .._jobs.job import Job, Results, Wave
from .._report.diffs import unified_diff
from .._report.report import RunResult
from . import codec
from .run import Run
from .state import RunState


class HostBatch(NamedTuple):
    """The jobs that one wave has for one host."""

    jobs: list[Job]
    module_jobs: list[BatchJob]  # the same with their arguments; none for the controller, whose jobs need credentials

    @property
    def host(self) -> str:
        return self.jobs[0].host


@contextmanager
def locked(path: Path, mode: int = fcntl.LOCK_EX) -> Iterator[None]:
    """Hold a lock on a file, which is created if it does not exist."""
    with path.open("a") as file:
        fcntl.flock(file, mode)
        yield


def _name_for(*jobs: Job) -> str:
    return short_hash(json.dumps(jobs), 32)


class Journal:
    """The folder of one run."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def create(cls, parent: Path, run: Run) -> Journal:
        journal = cls(Path(tempfile.mkdtemp(dir=parent)))
        (journal.folder / "run.json").write_text(codec.run_to_json(run))
        return journal

    @cached_property
    def run(self) -> Run:
        return codec.run_from_json((self.folder / "run.json").read_text())

    def state(self) -> RunState:
        """Return the run with all results so far."""
        results = {}
        for path in sorted(self.folder.glob("*.result")):
            job, result = json.loads(path.read_text())
            results[Job(*job)] = result
        return RunState(self.run, results)

    def add_results(self, results: Results) -> None:
        """Store each result. Its diff goes to another file, because every step reads all results and needs no diff."""
        for job, result in results.items():
            (self.folder / f"{_name_for(job)}.result").write_text(json.dumps([job, {**result, "diff": []}]))
            diff = unified_diff(job, result["diff"])
            if diff:
                (self.folder / f"{_name_for(job)}.diff").write_text(diff)
            if job.step == "apply" and has_failed(result):
                (self.folder / "halted").touch()

    def diff_of(self, job: Job) -> str:
        return files.read(self.folder / f"{_name_for(job)}.diff") or ""

    def has_result(self, job: Job) -> bool:
        return (self.folder / f"{_name_for(job)}.result").exists()

    @property
    def is_halted(self) -> bool:
        """Return True if a write has failed, so that no other may start."""
        return (self.folder / "halted").exists()

    def add_batch(self, batch: HostBatch) -> Path:
        path = self.folder / f"{_name_for(*batch.jobs)}.batch"
        path.write_text(json.dumps(batch))
        return path

    def read_batch(self, path: Path) -> HostBatch:
        jobs, module_jobs = json.loads(path.read_text())
        return HostBatch([Job(*job) for job in jobs], module_jobs)

    def record_assignment(self, jobs: Wave, caller: str) -> list[str]:
        """Store that a host of the play is assigning these jobs, and return the hosts that have done so before."""
        path = self.folder / "assigned.json"
        callers_by_job: dict[str, list[str]] = json.loads(path.read_text()) if path.exists() else {}
        earlier_callers = callers_by_job.get(_name_for(jobs[0]), [])
        path.write_text(json.dumps({_name_for(job): [*earlier_callers, caller] for job in jobs}))
        return earlier_callers

    def shared_lock(self) -> AbstractContextManager[None]:
        """Return the lock that each batch holds while it runs."""
        return locked(self.folder / "lock", fcntl.LOCK_SH)

    def exclusive_lock(self) -> AbstractContextManager[None]:
        """Return a lock that waits for running batches. There are none, unless the play's hosts are out of step."""
        return locked(self.folder / "lock")

    @property
    def run_result(self) -> RunResult | None:
        """Return how the run ended, or None if it has not."""
        path = self.folder / "end.json"
        stored: RunResult | None = json.loads(path.read_text()) if path.exists() else None
        return stored

    def close(self, run_result: RunResult) -> None:
        (self.folder / "end.json").write_text(json.dumps(run_result))

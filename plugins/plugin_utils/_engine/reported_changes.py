"""Lists, for the report, what a run has changed and what it has left undone."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._core.results import ChangeJson, has_failed
from .._jobs.job import Job
from .._report.report import ReportedChange
from .state import RunState


def changing_jobs(state: RunState) -> list[Job]:
    """Return the jobs whose differences are the run's changes: the writes, or in a preview the comparisons."""
    if not state.run.request.check_mode:
        return [job for job in state.latest if job.step == "apply"]
    return [] if state.is_stopped else state.differing


def changes(state: RunState) -> Iterator[ReportedChange]:
    """Yield the changes that were made, or that a preview would make."""
    for job in changing_jobs(state):
        result = state.results[job]
        if result["confirmed"] or job.step == "compare":
            yield from _with_place(job, result["changes"])
        else:
            # A host that was lost has returned nothing at all, so its comparison says what may have changed.
            for change in _with_place(job, result["changes"] or state.results[job.compared()]["changes"]):
                change["unconfirmed"] = True
                yield change


def not_written(state: RunState) -> Iterator[ReportedChange]:
    """Yield the changes that a run has left undone, if it began to write."""
    if not state.has_begun_writing:
        return
    for job in state.differing:
        written = state.results.get(job.applied())
        if written is None or (has_failed(written) and not written["changed"]):
            yield from _with_place(job, state.results[job]["changes"])
        else:
            yield from _with_place(job, written["not_written"])


def removed_nodes(state: RunState) -> list[str]:
    """Return the names of the nodes whose objects the changes remove."""
    comparisons = [job.compared() for job in changing_jobs(state) if state.results[job]["changed"]]
    return state.losses.nodes_that_lose_objects(comparisons) if comparisons else []


def _with_place(job: Job, listed: list[ChangeJson]) -> Iterator[ReportedChange]:
    for change in listed:
        yield ReportedChange(
            section=job.section,
            host=job.host or None,
            action=change["action"],
            kind=change["kind"],
            name=change["name"],
        )

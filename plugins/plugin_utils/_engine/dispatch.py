"""Moves a run on, and gives its jobs to whoever runs them.

The engine has three concepts. A *job* is one call of one provider or probe on one host. A host's *batch* is the jobs
that it runs in one start of its Python. Each job ends with a *result*. `waves.py` works out from the results so far
which jobs may run next. This file runs those of the controller at once. It puts the others into batches, and assigns
those to the hosts of Ansible's play, whose forks run them with the action `_batch`. The results go to the journal, and
the action `_step` comes back here until no job is left. `ending.py` then turns the results into the reports.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict

from ...module_utils._core.checks import engine
from ...module_utils._core.results import Diff, unchanged
from .._jobs.job import CONTROLLER, Job, JobResult, Results, Wave, job_result
from .._report.summary import closing_notice
from . import recording
from .calls import batch_job_for
from .controller import Controller
from .journal import HostBatch, Journal
from .record import write_record
from .state import RunState
from .waves import jobs_by_host, next_wave, waves_of_one_task

CLOSES_TRAFFIC = "security_groups.closes"  # the code of each warning that names traffic which a firewall will close
TASK_TITLES = {
    "look": "Compare with the plan",
    "compare": "Compare with the plan",
    "guard": "Look for a running cluster",
    "apply": "Apply the changes",
    "probe": "Probe the network",
    "read": "Probe the network",
}


class BatchLoopItem(TypedDict):
    """A batch as an item of the task's loop. Its jobs stay in the journal, so that no verbosity prints them."""

    host: str  # for `delegate_to`
    file: str
    label: str


class Assignment(NamedTuple):
    """What the next task does. It has no batches when the run is over."""

    title: str
    batches: dict[str, list[BatchLoopItem]]  # by the host of the play that runs them, in this order


@dataclass
class TaskChanges:
    """What a task tells Ansible: in a preview what would change, and otherwise what did."""

    check_mode: bool
    changed: bool = False
    diff: list[Diff] = field(default_factory=list)

    def add(self, results: Results) -> None:
        counted_step = "compare" if self.check_mode else "apply"
        for job, result in results.items():
            if job.step == counted_step:
                self.changed |= result["changed"]
                self.diff += result["diff"]


@dataclass(frozen=True)
class PlayHosts:
    """The hosts of Ansible's play. Each has a fork, so as many batches can run at once as there are of them."""

    caller: str  # the one for which this task runs
    names: Sequence[str]
    has_own_connection: Callable[[str], bool]  # tells whether a host of the inventory sets `ansible_connection`


def advance(
    journal: Journal, controller: Callable[[], Controller], play_hosts: PlayHosts, changes: TaskChanges
) -> Assignment:
    """Run each wave that needs only the controller, and return the batches of the first one that needs hosts."""
    state = journal.state()
    while True:
        wave = next_wave(state)
        if not wave:
            return Assignment("", {})
        if wave[0].step == "apply" and not state.has_begun_writing:
            _before_first_write(state, controller())
        if all(job.host == CONTROLLER for job in wave):
            results = controller().run_jobs(wave, state)
            changes.add(results)
        else:
            assignment = _assign(wave, state, journal, play_hosts)
            if assignment:
                return assignment
            results = {job: _never_started(job) for job in wave}
        journal.add_results(results)
        state = RunState(state.run, {**state.results, **results})


def _before_first_write(state: RunState, controller: Controller) -> None:
    """Name the traffic that will be closed, and record where the run will write, in case it is killed."""
    closings = [finding for finding in state.findings if finding.code == CLOSES_TRAFFIC]
    if closings:
        controller.show(closing_notice(closings))
    with suppress(OSError):  # the run fails at its end, when it writes to the same folder
        write_record(state.run.folder, state.described.cluster, recording.before_writing(state))


def _assign(wave: Wave, state: RunState, journal: Journal, play_hosts: PlayHosts) -> Assignment | None:
    """Assign a wave's batches to the play's hosts. Return None if Ansible has twice failed to start them.

    Some of the play's hosts may never run their batches, as when the role is included with `run_once`. The caller then
    gets what is left, and after that nobody can do it.
    """
    waves = _safe_in_one_loop(waves_of_one_task(wave, state), play_hosts)
    jobs = [job for each in waves for job in each]
    earlier_callers = journal.record_assignment(jobs, play_hosts.caller)
    if play_hosts.caller in earlier_callers[1:]:
        return None
    items = {host: _store_batch(host, own_jobs, state, journal) for host, own_jobs in jobs_by_host(wave).items()}
    if len(items) > 1:
        runners = [play_hosts.caller] if earlier_callers else play_hosts.names
        return Assignment(_title(waves), _spread(items, runners, play_hosts))
    later_items = [_store_batch(later[0].host, later, state, journal) for later in waves[1:]]
    return Assignment(_title(waves), {play_hosts.caller: [*items.values(), *later_items]})


def _safe_in_one_loop(waves: list[Wave], play_hosts: PlayHosts) -> list[Wave]:
    """Return the first waves, up to a host that would inherit another's connection. `_spread` has the reason."""
    follows_own_connection = False
    for index, wave in enumerate(waves):
        has_own_connection = play_hosts.has_own_connection(wave[0].host or "localhost")
        if follows_own_connection and not has_own_connection:
            return waves[:index]
        follows_own_connection = has_own_connection
    return waves


def _title(waves: list[Wave]) -> str:
    hosts = {job.host for wave in waves for job in wave} - {CONTROLLER}
    work = TASK_TITLES[waves[0][0].step]
    if len(hosts) == 1:
        return f"{work} on {hosts.pop()}"
    if len(waves) > 1:
        return f"{work} on {len(hosts)} hosts, one at a time"
    return f"{work} on {len(hosts)} hosts"


def _store_batch(host: str, jobs: Wave, state: RunState, journal: Journal) -> BatchLoopItem:
    module_jobs = [] if host == CONTROLLER else [batch_job_for(job, state) for job in jobs]
    file = journal.add_batch(HostBatch(jobs, module_jobs))
    label = ", ".join(dict.fromkeys(job.name if job.is_probe else job.section for job in jobs))
    return BatchLoopItem(host=host or "localhost", file=str(file), label=label)


def _spread(
    items: dict[str, BatchLoopItem], runners: Sequence[str], play_hosts: PlayHosts
) -> dict[str, list[BatchLoopItem]]:
    """Give each runner its own batch, and the caller the controller's, as it has the credentials. Spread the rest."""
    batches: dict[str, list[BatchLoopItem]] = {runner: [] for runner in runners}
    remaining = []
    for host, item in items.items():
        runner = play_hosts.caller if host == CONTROLLER else host
        if runner in batches:
            batches[runner].append(item)
        else:
            remaining.append(item)
    for item in remaining:
        min(batches.values(), key=len).append(item)
    # From ansible-core 2.21, a loop's item without `ansible_connection` inherits that of the item before it.
    for own_items in batches.values():
        own_items.sort(key=lambda item: play_hosts.has_own_connection(item["host"]))
    return {runner: own_items for runner, own_items in batches.items() if own_items}


def _never_started(job: Job) -> JobResult:
    error = engine.TASK_DID_NOT_START.about(job.host or "localhost", section=job.section)
    return job_result(unchanged(error), "refused", time.time(), time.time())

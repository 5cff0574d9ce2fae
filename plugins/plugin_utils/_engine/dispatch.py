"""Moves a run on: does the controller's waves at once, and deals a wave with hosts out to Ansible's forks."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypedDict

from ...module_utils._core.findings import CLOSES, fault
from ...module_utils._core.results import Diff, unchanged
from .._jobs.job import CONTROLLER, Answer, Job, Wave, job_result
from .._report.summary import announcement
from . import recording
from .calls import errand_for
from .controller import Controller
from .journal import Journal, Stop
from .record import write_record
from .state import State
from .waves import in_turn_with, next_wave

TITLES = {
    "look": "Compare with the plan",
    "compare": "Compare with the plan",
    "guard": "Look for a running cluster",
    "apply": "Apply the changes",
    "probe": "Probe the network",
    "read": "Probe the network",
}


class Ticket(TypedDict):
    """A stop, as a task's loop takes it."""

    host: str
    file: str
    label: str


@dataclass
class Shown:
    """What a task tells Ansible: in a preview what would change, and otherwise what did."""

    changed: bool = False
    diff: list[Diff] = field(default_factory=list)

    def add(self, answers: Iterable[tuple[Job, Answer]], check_mode: bool) -> None:
        for job, answer in answers:
            if job.step == ("compare" if check_mode else "apply"):
                self.changed |= answer["result"]["changed"]
                self.diff += answer["diff"]


@dataclass(frozen=True)
class Workers:
    """The play's hosts. Each is given a share of the stops, and Ansible runs the shares side by side."""

    caller: str
    hosts: Sequence[str]
    names_its_connection: Callable[[str], bool]


def advance(
    journal: Journal, controller: Callable[[], Controller], workers: Workers, shown: Shown
) -> tuple[str, dict[str, list[Ticket]]]:
    """Returns the next wave's title and each worker's share. When the run is over there are no shares."""
    state = journal.state()
    while wave := next_wave(state):
        if wave[0].step == "apply" and not any(job.step == "apply" for job in state.answers):
            _announce_closings(state, controller())
            with suppress(OSError):  # the run fails at its end, when it writes to the same folder
                write_record(state.run.folder, state.described.cluster, recording.before_writing(state))
        if all(job.host == CONTROLLER for job in wave):
            answers = controller().answer(wave, state)
            shown.add(answers.items(), state.run.request.check_mode)
        else:
            waves = _safe_in_one_loop(in_turn_with(wave, state), workers)
            earlier = journal.note_dealt([job for each in waves for job in each], workers.caller)
            # Some of the play's hosts may never take their share, as when the role is included with `run_once`. The
            # caller then gets what is left, and after that nobody can do it.
            if workers.caller not in earlier[1:]:
                tickets = [_tickets(journal, each, state) for each in waves]
                if len(tickets[0]) == 1:
                    return _title(waves), {workers.caller: [ticket for each in tickets for ticket in each.values()]}
                return _title(waves), _deal(tickets[0], [workers.caller] if earlier else workers.hosts, workers)
            answers = {job: _never_started(job) for job in wave}
        journal.record(answers)
        state = State(state.run, {**state.answers, **answers})
    return "", {}


def _announce_closings(state: State, controller: Controller) -> None:
    if closings := [finding.as_json() for finding in state.findings if finding.code == CLOSES]:
        controller.show(announcement(closings))


def _safe_in_one_loop(waves: list[Wave], workers: Workers) -> list[Wave]:
    """As many of them as `_deal`'s rule on connections allows in this order."""
    named = [workers.names_its_connection(wave[0].host or "localhost") for wave in waves]
    return waves[: next((place for place in range(1, len(waves)) if named[place - 1] > named[place]), len(waves))]


def _title(waves: list[Wave]) -> str:
    hosts = list(dict.fromkeys(job.host for wave in waves for job in wave if job.host))
    where = hosts[0] if len(hosts) == 1 else f"{len(hosts)} hosts" + (", one at a time" if len(waves) > 1 else "")
    return f"{TITLES[waves[0][0].step]} on {where}"


def _tickets(journal: Journal, wave: Wave, state: State) -> dict[str, Ticket]:
    jobs_by_host: dict[str, Wave] = {}
    for job in wave:
        jobs_by_host.setdefault(job.host, []).append(job)
    tickets = {}
    for host, jobs in jobs_by_host.items():
        errands = [errand_for(job, state) for job in jobs] if host else []
        file = journal.add_stop(Stop(jobs=jobs, errands=errands))
        label = ", ".join(dict.fromkeys(job.name if job.is_probe else job.section for job in jobs))
        tickets[host] = Ticket(host=host or "localhost", file=str(file), label=label)
    return tickets


def _deal(tickets: dict[str, Ticket], takers: Sequence[str], workers: Workers) -> dict[str, list[Ticket]]:
    """A host of the play does its own stop, and the caller, who has the credentials, does the controller's."""
    shares: dict[str, list[Ticket]] = {taker: [] for taker in takers}
    own = {host: host or workers.caller for host in tickets if (host or workers.caller) in shares}
    for host, taker in own.items():
        shares[taker].append(tickets[host])
    for host in (host for host in tickets if host not in own):
        min(shares.values(), key=len).append(tickets[host])
    # From ansible-core 2.21, a loop's item without `ansible_connection` inherits that of the item before it.
    for share in shares.values():
        share.sort(key=lambda ticket: workers.names_its_connection(ticket["host"]))
    return {taker: share for taker, share in shares.items() if share}


def _never_started(job: Job) -> Answer:
    message, fix = "Ansible could not start the task for this host", "see its error above, and the host's variables"
    result = unchanged(fault(f"{job.section}.host", job.host or "localhost", message, fix))
    return job_result(result, "refused", time.time(), time.time())

"""Decides the order of a run, as a pure function from its state to the next wave: the jobs that may all run at once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .._jobs.job import CONTROLLER, Job, Wave
from .._provider_specs.registry import MODULES
from .state import RunState


def next_wave(state: RunState) -> Wave:
    """Return the jobs to run now. There are none when the run is over."""
    for wave in _all_waves(state):
        remaining = _without_result(wave, state)
        if remaining:
            return remaining
    return []


def waves_of_one_task(wave: Wave, state: RunState) -> list[Wave]:
    """Return this wave and, if it writes on one host, the next such waves. One task's loop runs those in turn."""
    if wave[0].step != "apply" or not _is_on_one_host(wave):
        return [wave]
    waves = []
    for write in _writes(state):
        remaining = _without_result(write, state)
        if not remaining:
            continue
        if not _is_on_one_host(remaining):
            break
        waves.append(remaining)
    return waves


def jobs_by_host(jobs: Iterable[Job]) -> dict[str, Wave]:
    """Sort jobs by their host, and keep their order."""
    by_host: dict[str, Wave] = {}
    for job in jobs:
        by_host.setdefault(job.host, []).append(job)
    return by_host


def _without_result(wave: Wave, state: RunState) -> Wave:
    return [job for job in wave if job not in state.results]


def _is_on_one_host(wave: Wave) -> bool:
    return wave[0].host != CONTROLLER and all(job.host == wave[0].host for job in wave)


def _all_waves(state: RunState) -> Iterator[Wave]:
    """Yield the run's waves. Each depends on the results of those before it, so stop at the first unfinished one."""
    comparisons = list(state.run.comparisons)
    if state.run.present:
        yield [job for job in comparisons if MODULES[job.name].learns]
    yield comparisons
    if state.is_stopped:
        return
    yield list(state.leftovers.jobs)
    if not state.has_begun_writing and state.guard.must_ask:
        yield state.guard.jobs
    if not state.run.request.check_mode:
        yield from _writes(state)
    if state.verifies:
        yield from state.verification.waves()


def _writes(state: RunState) -> list[Wave]:
    """Order all writes. An old server goes before its successor starts, and an old firewall after that."""
    described = [job for job in state.to_write if not job.removes]
    old_firewalls = [job for job in state.to_write if job.removes and job.section == "security_groups"]
    other_leftovers = [job for job in state.to_write if job.removes and job.section != "security_groups"]
    if not state.run.present:
        return _in_order(state, [*described, *other_leftovers, *old_firewalls], removing=True)
    return [
        *_in_order(state, other_leftovers, removing=True),
        *_in_order(state, described, removing=False),
        *_in_order(state, old_firewalls, removing=True),
    ]


def _in_order(state: RunState, jobs: list[Job], *, removing: bool) -> list[Wave]:
    """Write the APIs in turn, the service hosts in turn, one node, then the other nodes. Remove in reverse."""

    def jobs_on(place: str) -> list[Job]:
        return [job for job in jobs if MODULES[job.name].runs_on == place]

    apis = [[job] for job in jobs_on("controller")]
    service_hosts = list(jobs_by_host(jobs_on("service hosts")).values())
    nodes = _one_node_first(state, jobs_on("nodes"))
    if removing:
        return [*nodes, *service_hosts, *apis]
    return [*apis, *service_hosts, *nodes]


def _one_node_first(state: RunState, jobs: list[Job]) -> list[Wave]:
    """Split off the node with the most to write, a worker if possible. A change that breaks nodes then breaks one."""
    if not jobs:
        return []
    not_workers = {node.host for node in state.described.cluster.members if node.roles != ("worker",)}
    first = min(jobs_by_host(jobs).values(), key=lambda wave: (-len(wave), wave[0].host in not_workers))
    return [first, [job for job in jobs if job not in first]]

"""The order of a run: a pure function from its state to the next jobs."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

from .._jobs.job import CONTROLLER, Job, Wave
from .._provider_specs.registry import MODULES
from .state import State


def next_wave(state: State) -> Wave:
    """Empty when the run is over."""
    for wave in _waves(state):
        if unanswered := [job for job in wave if job not in state.answers]:
            return unanswered
    return []


def in_turn_with(wave: Wave, state: State) -> list[Wave]:
    """This wave, and after a write on one host, the writes on one host each that follow it. One task does them all."""

    def is_on_one_host(wave: Wave) -> bool:
        return wave[0].host != CONTROLLER and all(job.host == wave[0].host for job in wave)

    if wave[0].step != "apply" or not is_on_one_host(wave):
        return [wave]
    left = ([job for job in later if job not in state.answers] for later in _writes(state))
    return list(takewhile(is_on_one_host, filter(None, left)))


def is_verified(state: State) -> bool:
    request = state.run.request
    is_preview = request.check_mode and not request.only_verifies
    return "verify" in request.parts and not is_preview and not state.is_stopped


def _waves(state: State) -> Iterator[Wave]:
    """Each is made only once all before it are answered."""
    comparisons = list(state.run.comparisons)
    if state.run.present:
        yield [job for job in comparisons if MODULES[job.name].learns]
    yield comparisons
    if state.is_stopped:
        return
    yield list(state.leftovers.jobs)
    has_written = any(job.step == "apply" for job in state.answers)
    if not has_written and state.guard.must_ask:
        yield state.guard.jobs
    if not state.run.request.check_mode:
        yield from _writes(state)
    if is_verified(state):
        yield from state.verification.waves()


def _writes(state: State) -> list[Wave]:
    """Order all writes. An old server goes before its successor starts, and an old firewall after that."""
    own = [job for job in state.to_write if not job.removes]
    old_firewalls = [job for job in state.to_write if job.removes and job.section == "security_groups"]
    other_leftovers = [job for job in state.to_write if job.removes and job.section != "security_groups"]
    if not state.run.present:
        return _in_order(state, [*own, *other_leftovers, *old_firewalls], removing=True)
    return [
        *_in_order(state, other_leftovers, removing=True),
        *_in_order(state, own, removing=False),
        *_in_order(state, old_firewalls, removing=True),
    ]


def _in_order(state: State, jobs: list[Job], *, removing: bool) -> list[Wave]:
    """Write the APIs in turn, the service hosts in turn, one node, then the other nodes. Remove in reverse."""

    def on(place: str) -> list[Job]:
        return [job for job in jobs if MODULES[job.name].runs_on == place]

    apis = [[job] for job in on("controller")]
    service_hosts = _by_host(on("service hosts"))
    nodes = _one_node_first(state, on("nodes"))
    return [*nodes, *service_hosts, *apis] if removing else [*apis, *service_hosts, *nodes]


def _by_host(jobs: list[Job]) -> list[Wave]:
    waves: dict[str, Wave] = {}
    for job in jobs:
        waves.setdefault(job.host, []).append(job)
    return list(waves.values())


def _one_node_first(state: State, jobs: list[Job]) -> list[Wave]:
    """A change that breaks a node then breaks only one: that with the most to write, and a worker if it can be."""
    if not jobs:
        return []
    masters = {node.host for node in state.described.cluster.members if node.roles != ("worker",)}
    first = min(_by_host(jobs), key=lambda wave: (-len(wave), wave[0].host in masters))
    return [first, [job for job in jobs if job not in first]]

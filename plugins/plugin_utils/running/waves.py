"""The order of a run: a pure function from its state to the next jobs."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

from ..jobs import CONTROLLER, Job, Wave
from ..providers.registry import MODULES
from . import guard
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
    has_written = any(job.step == "apply" for job in state.answers)
    if not has_written and guard.harm_in(state):
        yield guard.lookouts(state)
    if not state.run.request.check_mode:
        yield from _writes(state)
    if is_verified(state):
        yield from state.verification.waves()


def _writes(state: State) -> list[Wave]:
    """The APIs in turn, the service hosts in turn, one node, then the other nodes. Teardown goes the other way."""

    def on(place: str) -> list[Job]:
        return [job for job in state.to_write if MODULES[job.name].runs_on == place]

    apis = [[job] for job in on("controller")]
    service_hosts = _by_host(on("service hosts"))
    nodes = _one_node_first(state, on("nodes"))
    return [*apis, *service_hosts, *nodes] if state.run.present else [*nodes, *service_hosts, *apis]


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

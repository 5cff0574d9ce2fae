"""Reports leftovers, and objects of this collection that are in a run's way."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...module_utils._core.checks import leftover
from ...module_utils._core.findings import Finding
from ...module_utils._core.placements import Placement
from ...module_utils._core.roles import BOOTSTRAP
from .._jobs.job import Job, facts_of, findings_in
from . import placements
from .leftovers import Leftover, LeftoverFate, Leftovers
from .placements import location_of, module_call, teardown_command


class Removal(NamedTuple):
    """The placements that one command clears. One command serves all nodes, but only one service host or API."""

    section: str
    provider: str
    placements: list[Placement]

    @property
    def locations(self) -> list[str]:
        return [location_of(placement) for placement in self.placements]


def before_any_write(leftovers: Leftovers) -> Iterator[Finding]:
    """Yield the errors that stop a run. A second provider must not start while the first needs a run of its own."""
    if leftovers.run.present:
        yield from _at_other_apis(leftovers)
        yield from _in_the_way(leftovers)


def at_the_end(leftovers: Leftovers) -> Iterator[Finding]:
    """Yield the findings that do not keep the run from doing the rest of its work."""
    yield from _nodes_that_left(leftovers)
    for earlier in leftovers.all:
        if leftovers.is_unresolved(earlier):
            yield from _unresolved(leftovers, earlier)
    if not leftovers.run.present:
        yield from _at_other_apis(leftovers)
        yield from _not_described(leftovers)


def _removals(found: Iterable[Placement]) -> Iterable[Removal]:
    removals: dict[tuple[str, ...], Removal] = {}
    for placement in found:
        identity = placements.identity_of(placement)
        key = (identity.section, identity.module) if placements.runs_on_nodes(placement) else identity
        removals.setdefault(key, Removal(placement["section"], placement["provider"], [])).placements.append(placement)
    return removals.values()


def _at_other_apis(leftovers: Leftovers) -> Iterator[Finding]:
    if leftovers.run.request.force:
        return
    for removal in _removals(leftovers.placements_with(LeftoverFate.NOT_CONTACTED)):
        command = teardown_command(leftovers.cluster.domain, removal.placements)
        yield leftover.AT_OTHER_API.about(
            removal.locations, section=removal.section, provider=removal.provider, command=command
        )


def _unresolved(leftovers: Leftovers, earlier: Leftover) -> Iterator[Finding]:
    """Report a place where objects may remain, and which this run could not read."""
    placement = earlier.placement
    location, section, provider = location_of(placement), placement["section"], placement["provider"]
    if leftovers.run.request.force:
        yield leftover.FORGOTTEN.about(location, section=section, provider=provider, module=placement["module"])
    elif earlier.fate is LeftoverFate.NOT_IN_INVENTORY:
        yield leftover.NOT_IN_INVENTORY.about(location, section=section, provider=provider)
    elif earlier.job:
        yield leftover.NOT_REMOVED.about(location, section=section, provider=provider)
        causes = [finding for finding in findings_in(leftovers.results[earlier.job]) if finding.status == "fail"]
        yield from (cause.measured_on(location) for cause in causes)


def _not_described(leftovers: Leftovers) -> Iterator[Finding]:
    """Fail a teardown that leaves objects in place, because the description does not ask it to remove them."""
    remaining = [earlier.placement for earlier in leftovers.all if _remains_undescribed(leftovers, earlier)]
    for removal in _removals(remaining):
        command = teardown_command(leftovers.cluster.domain, removal.placements)
        yield leftover.NOT_DESCRIBED.about(
            removal.locations, section=removal.section, provider=removal.provider, command=command
        )


def _remains_undescribed(leftovers: Leftovers, earlier: Leftover) -> bool:
    if earlier.fate is LeftoverFate.CHECK:
        result = leftovers.results.get(earlier.job) if earlier.job else None
        return result is not None and result["changed"]
    if earlier.fate is LeftoverFate.KEEP and placements.runs_on_nodes(earlier.placement):
        # The description lists no nodes. If it names the same provider, the selection of jobs has reported that.
        section = leftovers.cluster.sections[earlier.placement["section"]]
        return not (section.runs_on_nodes and section.provider == earlier.placement["provider"])
    return False


def _nodes_that_left(leftovers: Leftovers) -> Iterator[Finding]:
    bootstrap_hosts = {node["host"] for node in leftovers.run.record["nodes"] if node["role"] == BOOTSTRAP}
    left = leftovers.placements_with(LeftoverFate.LEFT_THE_LIST)
    for removal in _removals(placement for placement in left if placement["host"] not in bootstrap_hosts):
        command = module_call(leftovers.cluster.domain, removal.placements)
        yield leftover.NODE_LEFT.about(
            removal.locations, section=removal.section, provider=removal.provider, command=command
        )


def _in_the_way(leftovers: Leftovers) -> Iterator[Finding]:
    """Explain a conflict whose other side is an earlier provider of this cluster, or another cluster of ours."""
    for owner, found in _conflicting_placements(leftovers).items():
        for removal in _removals(found):
            section, provider = removal.section, removal.provider
            command = teardown_command(owner, removal.placements)
            if owner == leftovers.cluster.domain:
                yield leftover.EARLIER_PROVIDER_IN_THE_WAY.about(
                    removal.locations, section=section, provider=provider, command=command
                )
            else:
                yield leftover.OTHER_CLUSTER_IN_THE_WAY.about(
                    removal.locations, section=section, provider=provider, command=command, owner=owner
                )


def _conflicting_placements(leftovers: Leftovers) -> dict[str, list[Placement]]:
    """Return, by the cluster that owns them, the placements that the run's comparisons are in conflict with."""
    by_owner: dict[str, list[Placement]] = {}
    for job, placement in leftovers.by_job.items():
        findings = findings_in(leftovers.results[job]) if job in leftovers.results else []
        if not any(finding.status == "fail" and finding.code.endswith(".conflict") for finding in findings):
            continue
        for earlier in leftovers.all:
            if job.host and (earlier.placement["section"], earlier.placement["host"]) == (job.section, job.host):
                by_owner.setdefault(leftovers.cluster.domain, []).append(earlier.placement)
        for owner in dict.fromkeys(facts_of(leftovers.results, job).get("other_owners", ())):
            by_owner.setdefault(owner, []).append(_placement_of_owner(leftovers, job, owner) or placement)
    return by_owner


def _placement_of_owner(leftovers: Leftovers, job: Job, owner: str) -> Placement | None:
    """Return the other cluster's placement on the job's host, where it may use another provider than we do."""
    host = facts_of(leftovers.results, job).get("host")
    if not host:
        return None
    for stored_owner, section, tool in host["stored"]:
        if (stored_owner, section) == (owner, job.section):
            return placements.placement_of_tool(section, tool, job.host)
    return None

"""Works out the record that a run leaves in the output folder."""

from __future__ import annotations

from ...module_utils._core.placements import Placement
from .._jobs.job import Job, facts_of
from . import late_manifests
from .leftovers import Leftover, LeftoverFate
from .losses import role_of_node
from .placements import PlacementIdentity, identity_of
from .record import ClusterRecord, RecordedNode, api_addresses_of
from .state import RunState


def before_writing(state: RunState) -> ClusterRecord:
    """Return the record with every place where the run is about to write, in case it is killed."""
    leftovers = state.leftovers
    known = dict(leftovers.known)
    if state.run.present:
        to_write = set(state.to_write)
        for job, placement in leftovers.by_job.items():
            if job.applied() in to_write:
                known[identity_of(placement)] = placement
    return {**state.run.record, "placements": list(known.values())}


def at_the_end(state: RunState) -> ClusterRecord | None:
    """Return the record after this run, or None if a teardown has left nothing to remember."""
    run, leftovers = state.run, state.leftovers
    known = dict(leftovers.known)
    removed: dict[PlacementIdentity, Placement] = {
        identity_of(placement): placement for placement in run.record["removed"]
    }
    gone = [leftover.placement for leftover in leftovers.all if _is_dealt_with(leftover, state)]
    for job, placement in leftovers.by_job.items():
        if run.present and _has_objects(job, state):
            known[identity_of(placement)] = placement
            removed.pop(identity_of(placement), None)
        elif not run.present and state.is_settled(job):
            gone.append(placement)
    for placement in gone:
        known.pop(identity_of(placement), None)
        removed[identity_of(placement)] = placement
    if not run.present and not known and not state.is_stopped and _tears_down_all(state):
        return None
    record: ClusterRecord = {**run.record, "placements": list(known.values()), "removed": list(removed.values())}
    if run.present and not state.is_stopped:
        _add_the_cluster(record, state)
    return record


def _tears_down_all(state: RunState) -> bool:
    return set(state.described.cluster.sections) <= set(state.run.request.parts)


def _add_the_cluster(record: ClusterRecord, state: RunState) -> None:
    """Store what a later run needs to find the cluster, and to tell what its changes would take away."""
    cluster = state.plan.cluster
    if cluster.members:
        record["nodes"] = [
            RecordedNode(name=node.name, host=node.host, role=role_of_node(node), addresses=list(map(str, node.ips)))
            for node in cluster.members
        ]
    record["api_addresses"] = api_addresses_of(cluster)
    record["api_ports"] = [cluster.endpoints.api_port]
    record["load_balancer_sources"] = list(state.plan.parties.get("load_balancer", ()))
    record["requested_records"] = sorted(map(list, state.plan.refused_records))
    record["manifests"] = late_manifests.to_record(state)


def _has_objects(job: Job, state: RunState) -> bool:
    written = state.results.get(job.applied())
    return bool(facts_of(state.results, job).get("has_objects") or (written and written["changed"]))


def _is_dealt_with(leftover: Leftover, state: RunState) -> bool:
    """Return True if later runs need not know of this leftover."""
    job = leftover.job
    if job and (state.is_settled(job) or state.leftovers.is_renamed_host(job)):
        return True
    if state.is_stopped:
        return False
    if state.leftovers.is_unresolved(leftover):
        return state.run.request.force
    return leftover.fate in (LeftoverFate.SUPERSEDED, LeftoverFate.LEFT_THE_LIST)

"""What each job is called with."""

from __future__ import annotations

import importlib

from ...module_utils._batch import runner as visit
from ...module_utils._core.provider import Provider
from .._jobs.job import Arguments, Job
from .._provider_specs.registry import MODULES
from .losses import stored_roles
from .state import State


def arguments_for(job: Job, state: State) -> Arguments:
    """Without credentials, so they may be stored."""
    if job.step == "guard":
        return state.guard.question()
    if job.step == "probe":
        return state.verification.question(job, state.run.token)
    module = MODULES[job.name]
    # What the platform assigned must not come back to it as a demand.
    plan = state.described if module.learns else state.plan
    cluster = plan.cluster
    always = {"cluster": cluster.domain, "force": state.run.request.force, "purge": True}
    if job.removes:
        return {**always, **state.leftover_of(job).placement["connection"], "state": "absent"}
    always |= module.connection(cluster, job)
    if not state.run.present:
        return {**always, "state": "absent"}
    return {**always, "state": "present", "roles": stored_roles(cluster), **module.arguments(plan, job)}


def provider_class(module: str) -> type[Provider]:
    found: type[Provider] = importlib.import_module(f"...modules.{module}", __package__).PROVIDER
    return found


def errand_for(job: Job, state: State) -> visit.BatchJob:
    provider, placements = None, None
    if not job.is_probe:
        kind = provider_class(job.name)
        provider = f"{kind.__module__.rpartition('module_utils')[2]}:{kind.__name__}"
        placements = state.placement_update
    return visit.BatchJob(
        name=job.name,
        provider=provider,
        arguments=arguments_for(job, state),
        writes=job.step == "apply",
        placements=placements,
    )

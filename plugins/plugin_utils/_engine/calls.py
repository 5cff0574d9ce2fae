"""Works out the provider and the arguments of a job."""

from __future__ import annotations

import importlib

from ...module_utils._batch.runner import BatchJob
from ...module_utils._core.provider import Provider
from .._jobs.job import Arguments, Job
from .._provider_specs.registry import MODULES
from .losses import stored_roles
from .state import RunState


def arguments_for(job: Job, state: RunState) -> Arguments:
    """Return a job's arguments. They hold no credentials, so they may be stored."""
    if job.step == "guard":
        return state.guard.probe_arguments()
    if job.step == "probe":
        return state.verification.arguments_for(job, state.run.token)
    module = MODULES[job.name]
    # What the platform has assigned must not come back to it as a demand.
    plan = state.described if module.learns else state.plan
    cluster = plan.cluster
    common = {"cluster": cluster.domain, "force": state.run.request.force, "purge": True}
    if job.removes:
        return {**common, **state.leftover_of(job).placement["connection"], "state": "absent"}
    common |= module.connection(cluster, job)
    if not state.run.present:
        return {**common, "state": "absent"}
    return {**common, "state": "present", "roles": stored_roles(cluster), **module.arguments(plan, job)}


def provider_class(module: str) -> type[Provider]:
    """Return the provider of one of the collection's modules. Only now is it loaded, with its libraries."""
    provider: type[Provider] = importlib.import_module(f"...modules.{module}", __package__).PROVIDER
    return provider


def batch_job_for(job: Job, state: RunState) -> BatchJob:
    """Return a job as it is sent to a host."""
    provider, placements = None, None
    if not job.is_probe:
        found = provider_class(job.name)
        provider = f"{found.__module__.rpartition('module_utils')[2]}:{found.__name__}"
        placements = state.placement_update
    return BatchJob(
        name=job.name,
        provider=provider,
        arguments=arguments_for(job, state),
        writes=job.step == "apply",
        placements=placements,
    )

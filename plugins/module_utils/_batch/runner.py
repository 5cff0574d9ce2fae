"""Runs a host's batch: all the jobs that one wave has for that host, in one start of its Python.

The controller sends the batch as the arguments of the private module `_batch`, and gets one result for each job. So the
cost of SSH and of starting Python is paid once for each host, however many sections have work there.
"""

from __future__ import annotations

import importlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypedDict

from .._core.calls import make_provider
from .._core.placements import PlacementUpdate
from .._core.provider import Provider
from .._core.reconcile import reconcile
from .._core.results import Result, has_failed, unchanged
from .._core.unexpected import unexpected

if TYPE_CHECKING:
    # Ansible sends a host the files that it sees imported. Only those that a job names are then loaded.
    from . import shipped  # noqa: F401


class BatchJob(TypedDict):
    """A job with all that a host needs to run it."""

    name: str  # of a module, or of a probe
    provider: str | None  # `<file>:<class>`; None for a probe
    arguments: Mapping[str, object]
    writes: bool
    placements: PlacementUpdate | None  # for the host to store


def run_batch(host: str, jobs: Sequence[BatchJob]) -> list[Result]:
    """Run the jobs in order, and return their results. After a write that failed, leave out the rest."""
    results = []
    earlier_providers: list[Provider] = []
    for job in jobs:
        try:
            result = _run_job(host, job, earlier_providers)
        except Exception as error:
            result = unchanged(unexpected(job["name"], error))
        results.append(result)
        if job["writes"] and has_failed(result):
            break
    return results


def _run_job(host: str, job: BatchJob, earlier_providers: list[Provider]) -> Result:
    """Run one job. Add a previewed provider to `earlier_providers`, so that later ones can count on its changes."""
    if job["provider"] is None:
        from .._probes.table import run_probe  # a batch without probes does not pay for loading them

        return run_probe(job["name"], job["arguments"])
    file, __, class_name = job["provider"].partition(":")
    provider_class = getattr(importlib.import_module(f".{file}", __package__), class_name)
    provider = make_provider(
        job["name"], provider_class, job["arguments"], inventory_name=host, placements=job["placements"]
    )
    provider.earlier_providers = tuple(earlier_providers)
    result = reconcile(provider, check_mode=not job["writes"])
    if not job["writes"] and not has_failed(result):
        earlier_providers.append(provider)
    return result

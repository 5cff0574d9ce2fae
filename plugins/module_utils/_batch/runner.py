"""Does all of one host's errands in one start of its Python."""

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
    # Ansible sends a host the files that it sees imported. Only those that an errand names are then loaded.
    from . import shipped  # noqa: F401


class BatchJob(TypedDict):
    name: str  # of a module, or of a probe
    provider: str | None  # `<file>:<class>`; None for a probe
    arguments: Mapping[str, object]
    writes: bool
    placements: PlacementUpdate | None  # for the host to store


def run_batch(host: str, errands: Sequence[BatchJob]) -> list[Result]:
    """After a write that failed, the rest are left out."""
    results = []
    earlier_providers: list[Provider] = []
    for errand in errands:
        try:
            results.append(_run(host, errand, earlier_providers))
        except Exception as error:
            results.append(unchanged(unexpected(errand["name"], error)))
        if errand["writes"] and has_failed(results[-1]):
            break
    return results


def _run(host: str, errand: BatchJob, earlier_providers: list[Provider]) -> Result:
    if errand["provider"] is None:
        from .._probes.by_name import run_probe

        return run_probe(errand["name"], errand["arguments"])
    file, __, name = errand["provider"].partition(":")
    kind = getattr(importlib.import_module(f".{file}", __package__), name)
    provider = make_provider(
        errand["name"], kind, errand["arguments"], inventory_name=host, placements=errand["placements"]
    )
    provider.earlier_providers = tuple(earlier_providers)
    result = reconcile(provider, check_mode=not errand["writes"])
    if not errand["writes"] and not has_failed(result):
        earlier_providers.append(provider)
    return result

"""Does all of one host's errands in one start of its Python."""

from __future__ import annotations

import importlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypedDict

from .calls import make_provider
from .findings import unexpected
from .placements import PlacementUpdate
from .provider import Provider
from .reconcile import reconcile
from .results import Result, has_fault, unchanged

if TYPE_CHECKING:
    # Ansible sends a host the files that it sees imported. Only those that an errand names are then loaded.
    from .hosts import shipped  # noqa: F401


class Errand(TypedDict):
    name: str  # of a module, or of a probe
    provider: str | None  # `<file>:<class>`; None for a probe
    arguments: Mapping[str, object]
    writes: bool
    placements: PlacementUpdate | None  # for the host to store


def run_errands(host: str, errands: Sequence[Errand]) -> list[Result]:
    """After a write that failed, the rest are left out."""
    results = []
    previewed: list[Provider] = []
    for errand in errands:
        try:
            results.append(_run(host, errand, previewed))
        except Exception as error:
            results.append(unchanged(unexpected(errand["name"], error)))
        if errand["writes"] and has_fault(results[-1]):
            break
    return results


def _run(host: str, errand: Errand, previewed: list[Provider]) -> Result:
    if errand["provider"] is None:
        from .probes.by_name import run_probe

        return run_probe(errand["name"], errand["arguments"])
    file, __, name = errand["provider"].partition(":")
    kind = getattr(importlib.import_module(file, __package__), name)
    provider = make_provider(
        errand["name"], kind, errand["arguments"], inventory_name=host, placements=errand["placements"]
    )
    provider.previewed = tuple(previewed)
    result = reconcile(provider, check_mode=not errand["writes"])
    if not errand["writes"] and not has_fault(result):
        previewed.append(provider)
    return result

"""Works out what a provider's changes remove and add, and refuses deletions that the caller did not ask for."""

from __future__ import annotations

from collections.abc import Iterable

from .changes import UNKNOWN, AnyItem
from .checks import common
from .dependencies import Dependency, effects_as_json, without_replacement
from .progress import Comparison
from .provider import Provider


def record_effects(provider: Provider, comparison: Comparison) -> None:
    """Put the effects of the changes in the provider's facts. Add an error if they need `purge` and it is not set."""
    changes = comparison.changes
    changed_keys = {change.item.key for change in changes}
    kept = _dependencies_of(provider, (item for key, item in comparison.found.items() if key not in changed_keys))
    before = _dependencies_of(provider, (change.before for change in changes))
    after = _dependencies_of(provider, (change.after for change in changes))
    # An object that is deleted and created again is missing for a while, and may not come back.
    recreated = _dependencies_of(provider, (change.before for change in changes if change.item.recreates))
    removed, added = before - after - kept, after - before - kept
    provider.facts["effects"] = effects_as_json(before | kept, removed | recreated, added)

    if provider.present and not provider.params["purge"]:
        deleted = [str(dependency) for dependency in sorted(without_replacement(removed, added))]
        deleted += _other_deleted_objects(provider, comparison)
        if deleted:
            provider.report(common.PURGE_NEEDED.about(provider.cluster, section=provider.section, deleted=deleted))


def _dependencies_of(provider: Provider, items: Iterable[AnyItem | None]) -> set[Dependency]:
    found: set[Dependency] = set()
    for item in items:
        if item and item.owned and item.value != UNKNOWN:
            found.update(provider.dependencies(item))
    return found


def _other_deleted_objects(provider: Provider, comparison: Comparison) -> list[str]:
    """Name the deleted objects that no dependency stands for, apart from our own housekeeping."""
    names = []
    for change in comparison.changes:
        item = change.item
        is_housekeeping = item.is_bookkeeping or item.is_duplicate or item.kind in provider.housekeeping_kinds
        if change.action == "delete" and not is_housekeeping and not _dependencies_of(provider, [item]):
            names.append(f"the {item.kind} {item.name}")
    return names

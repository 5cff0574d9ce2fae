"""The one reconciler: it reads, compares, refuses or writes the difference, and says how far the writes got."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from . import tls
from .changes import UNKNOWN, AnyItem, Change, Changes, ItemKey, format_value
from .checks import common
from .effects import record_effects
from .findings import FindingError, TransientError, has_errors
from .progress import Comparison, WriteProgress
from .provider import Provider
from .results import Result
from .unexpected import unexpected

RETRY_PAUSES = (0.5, 1, 2, 4)  # in seconds


def reconcile(provider: Provider, check_mode: bool) -> Result:
    """Bring the provider's platform to the desired state, or in check mode only work out what that would change."""
    progress = WriteProgress()
    provider = _attempt_with_retries(provider, check_mode, progress)
    if progress.under_way:
        # A write failed, so read again to learn what was written. If that fails too, the changes are unconfirmed.
        with suppress(Exception):
            reader = provider.fresh_copy()
            with reader.session():
                progress.update_from(_compare(reader))
    changes = progress.reported()
    return Result(
        changed=bool(changes),
        changes=changes.as_json(),
        not_written=progress.not_written.as_json(),
        confirmed=not progress.under_way,
        diff=changes.as_diff(),
        findings=[finding.as_json() for finding in dict.fromkeys(provider.findings)],
        facts=provider.facts,
    )


def _attempt_with_retries(provider: Provider, check_mode: bool, progress: WriteProgress) -> Provider:
    """Start again after each transient error, and return the provider that made the last attempt."""
    pauses = list(RETRY_PAUSES)
    while True:
        try:
            _attempt(provider, check_mode, progress)
        except FindingError as error:
            if isinstance(error, TransientError) and pauses:
                time.sleep(pauses.pop(0))
                provider = provider.fresh_copy()
                continue
            provider.findings.append(error.finding)
        except Exception as error:
            provider.findings.append(unexpected(provider.section, error))
        return provider


def _attempt(provider: Provider, check_mode: bool, progress: WriteProgress) -> None:
    tls.require_readable(provider.params)
    with provider.session():
        comparison = _compare(provider)
        progress.update_from(comparison)
        provider.facts["has_objects"] = any(item.owned and not item.stays for item in comparison.found.values())
        if comparison.changes and not has_errors(provider.findings):
            record_effects(provider, comparison)
        if not has_errors(provider.findings):
            provider.review(comparison.changes)
        if has_errors(provider.findings):
            return
        provider.planned = comparison.changes
        progress.begin(comparison)
        writes = bool(comparison.changes) and not check_mode
        if writes:
            provider.apply(comparison.changes)
        if not has_errors(provider.findings):
            progress.finish()
            if writes and provider.allows_duplicates:
                _require_no_concurrent_change(provider)


def _require_no_concurrent_change(provider: Provider) -> None:
    """Read again after the writes. Of two runs at once, the one that ends last then sees what both wrote."""
    names = [change.item.name for change in _compare(provider.fresh_copy()).changes]
    if names:
        raise FindingError(common.CONCURRENT_CHANGE.about(provider.cluster, section=provider.section, names=names))


def _compare(provider: Provider) -> Comparison:
    """Work out the changes, and report each unmanaged object that is in the way."""
    found = _read_current(provider)
    desired = {item.key: item for item in provider.desired_items()}
    changes = Changes()
    for key, item in desired.items():
        existing = found.get(key)
        if existing is not None and item.value in (existing.value, UNKNOWN):
            continue
        if existing is None or existing.owned:
            changes.append(Change(existing, item))
        else:
            _report_conflict(provider, existing, item)
    for key, item in found.items():
        if key not in desired and item.owned and not item.stays:
            changes.append(Change(item, None))
    return Comparison(found, changes)


def _read_current(provider: Provider) -> dict[ItemKey, AnyItem]:
    """Return the objects as they will be once the earlier providers of the same host batch have written."""
    items = list(provider.current_items())
    if provider.allows_duplicates:
        items = list(_rename_duplicates(items))
    # Where our object and an unmanaged one share a name, ours is sorted last, so it is the one that counts.
    found = {item.key: item for item in sorted(items, key=lambda item: item.owned)}
    for change in provider.earlier_changes():
        if change.after:
            found[change.item.key] = change.after
        else:
            found.pop(change.item.key, None)
    return found


def _rename_duplicates(items: Iterable[AnyItem]) -> Iterator[AnyItem]:
    """Give each further copy of our objects a name that nothing desires, so that the copy is removed."""
    copies = Counter[ItemKey]()
    for item in items:
        if not item.owned:
            yield item
            continue
        copies[item.key] += 1
        if copies[item.key] == 1:
            yield item
        else:
            yield replace(item, name=f"{item.name} (copy {copies[item.key]})", is_duplicate=True)


def _report_conflict(provider: Provider, existing: AnyItem, desired: AnyItem) -> None:
    provider.remember_owner(existing.marker)
    name, section, kind = existing.name, provider.section, existing.kind
    value = "" if existing.is_file or not existing.value else format_value(existing.value)
    if desired.optional:
        provider.report(common.OPTIONAL_ITEM_CONFLICT.about(name, section=section, kind=kind, value=value or "empty"))
    elif value:
        provider.report(common.CONFLICT_WITH_VALUE.about(name, section=section, kind=kind, value=value))
    else:
        provider.report(common.CONFLICT.about(name, section=section, kind=kind))

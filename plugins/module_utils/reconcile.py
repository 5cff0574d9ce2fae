"""The one reconciler: read, compare, refuse or write the difference, and say how far that got."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from . import tls
from .changes import UNKNOWN, Change, Changes, Item, on_one_line
from .effects import record_effects
from .findings import Refusal, Transient, any_fault, fault_if, listed, unexpected
from .progress import Comparison, Progress
from .provider import Provider
from .results import Result

RETRY_PAUSES = (0.5, 1, 2, 4)


def reconcile(provider: Provider, check_mode: bool) -> Result:
    progress, pauses = Progress(), list(RETRY_PAUSES)
    while True:
        try:
            _attempt(provider, check_mode, progress)
        except Refusal as refusal:
            if isinstance(refusal, Transient) and pauses:
                time.sleep(pauses.pop(0))
                provider = provider.afresh()
                continue
            provider.findings.append(refusal.finding)
        except Exception as error:
            provider.findings.append(unexpected(provider.section, error))
        break
    if progress.under_way:
        with suppress(Exception):  # then the changes stay under way, and are reported as unconfirmed
            again = provider.afresh()
            with again.session():
                progress.judge_by(_compare(again))
    changes = progress.reported()
    return Result(
        changed=bool(changes),
        changes=changes.as_json(),
        not_written=progress.left.as_json(),
        confirmed=not progress.under_way,
        diff=changes.as_diff(),
        findings=[finding.as_json() for finding in dict.fromkeys(provider.findings)],
        facts=provider.facts,
    )


def _attempt(provider: Provider, check_mode: bool, progress: Progress) -> None:
    tls.require_readable(provider.params)
    with provider.session():
        comparison = _compare(provider)
        progress.judge_by(comparison)
        provider.facts["has_objects"] = any(item.owned and not item.stays for item in comparison.found.values())
        if comparison.changes and not any_fault(provider.findings):
            record_effects(provider, comparison)
        if not any_fault(provider.findings):
            provider.review(comparison.changes)
        if any_fault(provider.findings):
            return
        provider.planned = comparison.changes
        progress.begin(comparison)
        writes = bool(comparison.changes) and not check_mode
        if writes:
            provider.apply(comparison.changes)
        if not any_fault(provider.findings):
            progress.finish()
            if writes and provider.allows_twins:
                _require_settled(provider)


def _require_settled(provider: Provider) -> None:
    """Of two runs at once, the one that ends last sees what both wrote."""
    if left := [change.item.name for change in _compare(provider.afresh()).changes]:
        message = f"something else changed it during this run: {listed(left, 3)}"
        raise provider.refusal("concurrent", provider.cluster, message, "let any other run end, then run again")


def _compare(provider: Provider) -> Comparison:
    observed = list(provider.observe())
    if provider.allows_twins:
        observed = list(_told_apart(observed))
    # Where ours and a foreign object share a name, ours counts.
    found = {item.key: item for item in sorted(observed, key=lambda item: item.owned)}
    for change in provider.foreseen():
        if change.after:
            found[change.item.key] = change.after
        else:
            found.pop(change.item.key, None)
    wanted = {item.key: item for item in provider.want()}
    changes = Changes()
    for key, item in wanted.items():
        existing = found.get(key)
        if existing is not None and item.value in (existing.value, UNKNOWN):
            continue
        if existing is None or existing.owned:
            changes.append(Change(existing, item))
        else:
            _report_conflict(provider, existing, item)
    changes += [
        Change(item, None) for key, item in found.items() if key not in wanted and item.owned and not item.stays
    ]
    return Comparison(found, changes)


def _told_apart(observed: Iterable[Item]) -> Iterator[Item]:
    """A twin gets a name that nothing wants, so it is removed."""
    copies = Counter[tuple[str, str]]()
    for item in observed:
        if not item.owned:
            yield item
            continue
        copies[item.key] += 1
        if copies[item.key] == 1:
            yield item
        else:
            yield replace(item, name=f"{item.name} (copy {copies[item.key]})", is_twin=True)


def _report_conflict(provider: Provider, existing: Item, wanted: Item) -> None:
    message = f"someone else's {existing.kind} is in the way"
    if existing.value and not existing.is_file:
        message += f" ({on_one_line(existing.value)})"
    provider.remember_owner(existing.marker)
    fix = "nothing: it is left as it is" if wanted.optional else "remove or correct it, or change the description"
    provider.findings.append(fault_if(not wanted.optional, f"{provider.section}.conflict", existing.name, message, fix))

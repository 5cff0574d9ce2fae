"""Tracks which of a provider's changes have been written. After a failure, only reading the platform again tells."""

from __future__ import annotations

from dataclasses import dataclass

from .changes import AnyItem, Change, Changes, ItemKey


@dataclass
class Comparison:
    """One reading of the platform, and the changes that it needs."""

    found: dict[ItemKey, AnyItem]
    changes: Changes

    def owned(self, key: ItemKey) -> AnyItem | None:
        """Return the object with this key, if it exists and this cluster owns it."""
        item = self.found.get(key)
        return item if item and item.owned else None


class WriteProgress:
    """The changes of one provider that are written, under way and not written, across all its attempts."""

    def __init__(self) -> None:
        self.under_way = Changes()
        self.not_written = Changes()  # because of a failure
        self._written = Changes()
        self._at_start = Comparison({}, Changes())

    def begin(self, comparison: Comparison) -> None:
        """Note that these changes are about to be written."""
        self._at_start = comparison
        self.under_way, self.not_written = comparison.changes, Changes()

    def finish(self) -> None:
        """Note that all the changes that were under way have been written."""
        self._written += self.under_way
        self.under_way = Changes()

    def update_from(self, now: Comparison) -> None:
        """Sort the changes that were under way into those that took effect and those that did not."""
        if not self.under_way:
            return
        remaining = {change.item.key for change in now.changes}
        self.not_written = Changes(now.changes)
        for change in self.under_way:
            if change.item.key in remaining:
                continue
            if _took_effect(change, now):
                self._written.append(change)
            elif _is_blocked(change, now):
                self.not_written.append(change)
        # A write that got half-way, or something that the provider made only for the time of its work.
        for change in now.changes:
            at_start = self._at_start.owned(change.item.key)
            if change.before != at_start:
                self._written.append(Change(at_start, change.before))
        self.under_way = Changes()

    def reported(self) -> Changes:
        """Return one change for each object, however many attempts it took, and those that may have been written."""
        net: dict[ItemKey, Change[AnyItem]] = {}
        for change in self._written + self.under_way:
            key = change.item.key
            first = net.get(key, change)
            net[key] = Change(first.before, change.after)
        return Changes(change for change in net.values() if change.before != change.after)


def _took_effect(change: Change[AnyItem], now: Comparison) -> bool:
    """Return True if our write made a change that is no longer needed.

    That it is no longer needed proves nothing by itself, because someone else may have made the object first.
    """
    key = change.item.key
    if change.action == "create":
        return now.owned(key) is not None
    if change.action == "delete":
        return now.owned(key) is None
    if key not in now.found:
        return True  # the update handed it over
    return now.owned(key) not in (None, change.before)


def _is_blocked(change: Change[AnyItem], now: Comparison) -> bool:
    """Return True if an unmanaged object with another value has taken the place of the desired one."""
    found = now.found.get(change.item.key)
    return bool(change.after and found and not found.owned and found.value != change.after.value)

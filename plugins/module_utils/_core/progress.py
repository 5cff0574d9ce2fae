"""What a provider has written. After a failure, only reading again tells."""

from __future__ import annotations

from dataclasses import dataclass

from .changes import AnyItem, Change, Changes, ItemKey


@dataclass
class Comparison:
    found: dict[ItemKey, AnyItem]
    changes: Changes

    def ours(self, key: ItemKey) -> AnyItem | None:
        item = self.found.get(key)
        return item if item and item.owned else None


class Progress:
    def __init__(self) -> None:
        self.under_way = Changes()
        self.not_written = Changes()  # by a failure
        self._written = Changes()
        self._at_start = Comparison({}, Changes())

    def begin(self, comparison: Comparison) -> None:
        self._at_start = comparison
        self.under_way, self.not_written = comparison.changes, Changes()

    def finish(self) -> None:
        self._written += self.under_way
        self.under_way = Changes()

    def update_from(self, now: Comparison) -> None:
        """Sorts the changes that were under way into those that took effect and those that did not."""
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
            at_start = self._at_start.ours(change.item.key)
            if change.before != at_start:
                self._written.append(Change(at_start, change.before))
        self.under_way = Changes()

    def reported(self) -> Changes:
        """One change for each object, however many attempts it took. What is still under way may have been written."""
        net: dict[ItemKey, Change[AnyItem]] = {}
        for change in self._written + self.under_way:
            key = change.item.key
            first = net.get(key, change)
            net[key] = Change(first.before, change.after)
        return Changes(change for change in net.values() if change.before != change.after)


def _took_effect(change: Change[AnyItem], now: Comparison) -> bool:
    """For a change that is no longer asked for. That alone proves nothing: someone else may have got there first."""
    key = change.item.key
    if change.action == "create":
        return now.ours(key) is not None
    if change.action == "delete":
        return now.ours(key) is None
    if key not in now.found:
        return True  # the update handed it over
    return now.ours(key) not in (None, change.before)


def _is_blocked(change: Change[AnyItem], now: Comparison) -> bool:
    found = now.found.get(change.item.key)
    return bool(change.after and found and not found.owned and found.value != change.after.value)

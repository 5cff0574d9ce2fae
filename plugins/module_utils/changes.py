"""Objects as the reconciler compares them, and the differences between them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .findings import listed
from .marks import short_hash
from .results import Action, ChangeJson, Diff

UNKNOWN = "(known once the platform assigns it)"  # as a wanted value: keep whatever is there


@dataclass(frozen=True)
class Item:
    """One object, as it is or as it should be. `kind` and `name` identify it and `value` is compared."""

    kind: str
    name: str
    value: Any = ""
    handle: Any = field(default=None, compare=False)  # whatever the provider needs to write it
    owned: bool = True
    optional: bool = False  # wanted, but gives way to a foreign object
    stays: bool = False  # never removed, even when nothing wants it
    is_twin: bool = False  # a second copy, which two runs at once have made
    is_bookkeeping: bool = False  # repeats the rest, so it counts as a change only when nothing else does
    marker: str | None = field(default=None, compare=False)  # of an unmanaged object: the text that would hold one
    recreates: bool = field(default=False, compare=False)  # the existing object must be deleted to make this one
    shown_as: str = field(default="", compare=False)  # its line in --diff, where the platform stores it differently

    @property
    def key(self) -> tuple[str, str]:
        return self.kind, self.name

    @property
    def is_file(self) -> bool:
        return isinstance(self.value, str) and "\n" in self.value


@dataclass(frozen=True)
class Change:
    before: Item | None
    after: Item | None

    @property
    def item(self) -> Item:
        return next(item for item in (self.after, self.before) if item)

    @property
    def action(self) -> Action:
        if self.before and self.after:
            return "update"
        return "create" if self.after else "delete"

    @property
    def found(self) -> Any:
        """The handle of the object that exists."""
        return self.before.handle if self.before else None


class Changes(list[Change]):
    def of(self, kind: str, *actions: Action) -> list[Change]:
        return [change for change in self if change.item.kind == kind and (not actions or change.action in actions)]

    def as_json(self) -> list[ChangeJson]:
        counted = [change for change in self if not change.item.is_bookkeeping] or self
        reported = []
        for change in counted:
            is_recreated = change.action == "update" and change.item.recreates
            actions: tuple[Action, ...] = ("delete", "create") if is_recreated else (change.action,)
            reported += [ChangeJson(action=action, kind=change.item.kind, name=change.item.name) for action in actions]
        return reported

    def as_diff(self) -> list[Diff]:
        """Each file on its own, then one line for each other object."""
        diffs = [
            Diff(
                before_header=change.item.name,
                after_header=change.item.name,
                before=change.before.value if change.before else "",
                after=change.after.value if change.after else "",
            )
            for change in self
            if change.item.is_file
        ]
        if others := [change for change in self if not change.item.is_file]:
            before, after = _lines(change.before for change in others), _lines(change.after for change in others)
            diffs.append(Diff(before=before, after=after))
        return diffs


def on_one_line(value: object) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{key} {on_one_line(inner)}" for key, inner in value.items() if inner not in (None, [], ""))
    if isinstance(value, list):
        return listed(value, 50)
    return value if isinstance(value, str) else json.dumps(value)


def _lines(items: Iterable[Item | None]) -> str:
    return "".join(_line(item) + "\n" for item in items if item)


def _line(item: Item) -> str:
    if item.shown_as:
        return item.shown_as
    if item.is_bookkeeping and isinstance(item.value, Mapping):
        value = f"checksum {short_hash(json.dumps(item.value, sort_keys=True))}"  # it repeats the files above it
    else:
        value = on_one_line(item.value)
    return f"{item.kind} {item.name}: {value}" if value else f"{item.kind} {item.name}"

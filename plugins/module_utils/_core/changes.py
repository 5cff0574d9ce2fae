"""Objects as the reconciler compares them, and the differences between them.

A provider declares one subclass of `Item` for each kind of object that it manages:

    class Reservation(Item[ReservationValue, ApiRow]):
        kind = "reservation"

The first type is that of the value, which the reconciler compares. The second is that of the handle, which is
whatever the provider needs to write the object. `changes.of(Reservation)` and `isinstance` then give typed items back.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Generic, TypeVar, cast

from .findings import format_list
from .ownership import short_hash
from .results import Action, ChangeJson, Diff

UNKNOWN = "(known once the platform assigns it)"  # as a desired value, it keeps whatever is there
MOST_LISTED_IN_A_VALUE = 50

ValueT_co = TypeVar("ValueT_co", covariant=True)
HandleT_co = TypeVar("HandleT_co", covariant=True)
ItemKey = tuple[str, str]  # the kind and the name


@dataclass(frozen=True)
class Item(Generic[ValueT_co, HandleT_co]):
    """One object, as it is or as it should be. Its kind and name identify it, and its value is compared."""

    kind: ClassVar[str]  # shown to users, in the list of changes

    name: str
    value: ValueT_co
    handle: HandleT_co | None = field(default=None, compare=False)
    owned: bool = True
    optional: bool = False  # it is desired, but gives way to an unmanaged object
    stays: bool = False  # it is never removed, as with an installed package or a pinned MAC address
    is_duplicate: bool = False  # it is a second copy, which two runs at once have made
    is_bookkeeping: bool = False  # a marker or a state file: it is listed as a change only if it is the only one
    marker: str | None = field(default=None, compare=False)  # of an unmanaged object: the text that would hold one
    recreates: bool = field(default=False, compare=False)  # the existing object must be deleted to make this one
    shown_as: str = field(default="", compare=False)  # its line in --diff, where the platform stores it differently

    @property
    def key(self) -> ItemKey:
        return self.kind, self.name

    @property
    def is_file(self) -> bool:
        return isinstance(self.value, str) and "\n" in self.value

    def require_handle(self) -> HandleT_co:
        """Return the handle of an item that the provider always gives one."""
        if self.handle is None:
            raise ValueError(f"the {self.kind} {self.name} has no handle")
        return self.handle


AnyItem = Item[object, object]
ItemT = TypeVar("ItemT", bound=AnyItem)
ChangedItemT_co = TypeVar("ChangedItemT_co", bound=AnyItem, covariant=True)


@dataclass(frozen=True)
class Change(Generic[ChangedItemT_co]):
    """The creation, update or deletion of one object."""

    before: ChangedItemT_co | None
    after: ChangedItemT_co | None

    @property
    def item(self) -> ChangedItemT_co:
        """Return the desired item, or the existing one if it is to be deleted."""
        return self.after or self.existing

    @property
    def existing(self) -> ChangedItemT_co:
        """Return the item that an update or a deletion starts from."""
        if self.before is None:
            raise ValueError("a creation has no existing item")
        return self.before

    @property
    def action(self) -> Action:
        if self.before and self.after:
            return "update"
        return "create" if self.after else "delete"


class Changes(list[Change[AnyItem]]):
    """All the changes of one provider."""

    def of(self, item_type: type[ItemT], *actions: Action) -> list[Change[ItemT]]:
        """Return the changes to one type of item. With `actions`, return only the changes that have one of them."""
        chosen = [change for change in self if isinstance(change.item, item_type)]
        if actions:
            chosen = [change for change in chosen if change.action in actions]
        return cast("list[Change[ItemT]]", chosen)

    def as_json(self) -> list[ChangeJson]:
        """Return the changes as modules and report.json list them."""
        counted = [change for change in self if not change.item.is_bookkeeping] or self
        reported = []
        for change in counted:
            is_recreated = change.action == "update" and change.item.recreates
            actions: tuple[Action, ...] = ("delete", "create") if is_recreated else (change.action,)
            for action in actions:
                reported.append(ChangeJson(action=action, kind=change.item.kind, name=change.item.name))
        return reported

    def as_diff(self) -> list[Diff]:
        """Return one diff for each file, and one more with a line for each other object."""
        diffs = [_file_diff(change) for change in self if change.item.is_file]
        others = [change for change in self if not change.item.is_file]
        if others:
            before = _diff_lines(change.before for change in others)
            after = _diff_lines(change.after for change in others)
            diffs.append(Diff(before=before, after=after))
        return diffs


def format_value(value: object) -> str:
    """Return an item's value on one line, without its empty parts."""
    if isinstance(value, Mapping):
        parts = [f"{key} {format_value(inner)}" for key, inner in value.items() if inner not in (None, [], "")]
        return "; ".join(parts)
    if isinstance(value, list):
        return format_list(value, MOST_LISTED_IN_A_VALUE)
    return value if isinstance(value, str) else json.dumps(value)


def _file_diff(change: Change[AnyItem]) -> Diff:
    return Diff(
        before_header=change.item.name,
        after_header=change.item.name,
        before=str(change.before.value) if change.before else "",
        after=str(change.after.value) if change.after else "",
    )


def _diff_lines(items: Iterable[AnyItem | None]) -> str:
    return "".join(_diff_line(item) + "\n" for item in items if item)


def _diff_line(item: AnyItem) -> str:
    if item.shown_as:
        return item.shown_as
    if item.is_bookkeeping and isinstance(item.value, Mapping):
        value = f"checksum {short_hash(json.dumps(item.value, sort_keys=True))}"  # it repeats the files above it
    else:
        value = format_value(item.value)
    return f"{item.kind} {item.name}: {value}" if value else f"{item.kind} {item.name}"

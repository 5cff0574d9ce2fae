"""OPNsense's settings as tables of rows, and the order in which changes to rows can be written."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar
from uuid import UUID

from ..._core.changes import Change, Item
from .api import Fields

ValueT_co = TypeVar("ValueT_co", covariant=True)


class OpnSenseTable(NamedTuple):
    service: str
    path: str  # with `{}` in the place of the verb
    key: str  # under which a request's body has the row
    unique: str = ""  # a field whose value no two rows may share
    is_referred_to: bool = False  # other rows refer to its rows, which are therefore made first and deleted last


class OpnSenseRow(NamedTuple):
    table: OpnSenseTable
    fields: Fields
    uuid: str | None = None
    original: Fields | None = None  # of someone else's row that we change: written back, in place of deleting the row


class RowItem(Item[ValueT_co, OpnSenseRow]):
    """An item that is stored as one row."""

    @property
    def row(self) -> OpnSenseRow:
        return self.require_handle()

    def with_row(self, row: OpnSenseRow) -> RowItem[ValueT_co]:
        return type(self)(self.name, self.value, row, is_duplicate=self.is_duplicate)


RowChange = Change[RowItem[object]]


def uuid_for(name: str) -> str:
    """Derive a row's id from a name.

    `set` creates a row whose id is new. So other rows can refer to it before it exists, and two runs make one row.
    """
    return str(UUID(bytes=hashlib.sha256(name.encode()).digest()[:16], version=4))


def in_writing_order(changes: Iterable[RowChange]) -> Iterator[RowChange]:
    """Yield the changes in an order in which each write is valid by itself."""
    ordered = sorted(changes, key=lambda change: not change.item.row.table.is_referred_to)
    deletions = [change for change in ordered if not change.after]
    yield from (change for change in deletions if not change.item.row.table.is_referred_to)
    yield from _without_clashes([change for change in ordered if change.after])
    yield from (change for change in deletions if change.item.row.table.is_referred_to)


def _without_clashes(waiting: list[RowChange]) -> Iterator[RowChange]:
    """Yield each change after the one that frees its unique value.

    Where rows swap their values in a ring, one of them is deleted first and created again.
    """
    while waiting:
        holders = {_unique_value(change.before): change for change in waiting}
        holders.pop(None, None)
        blocked = []
        for change in waiting:
            if holders.get(_unique_value(change.after), change) is change:
                yield change
            else:
                blocked.append(change)
        if len(blocked) == len(waiting):
            __, holder = holders.popitem()
            yield Change(holder.before, None)
            blocked[blocked.index(holder)] = Change(None, holder.after)
        waiting = blocked


def _unique_value(item: RowItem[object] | None) -> tuple[OpnSenseTable, str] | None:
    if item is None or not item.row.table.unique:
        return None
    return item.row.table, item.row.fields[item.row.table.unique]

"""OPNsense's settings are tables of rows. Each item's handle is its row."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from uuid import UUID

from ..._core.changes import AnyItem, Change
from .api import Fields


class Table(NamedTuple):
    service: str
    path: str  # with a place for the verb
    key: str  # of a request's body
    unique: str = ""  # a field whose value no two rows may share
    is_referred_to: bool = False  # so its rows come before the others, and go after them


class Row(NamedTuple):
    table: Table
    fields: Fields
    uuid: str | None = None


def uuid_for(name: str) -> str:
    """`set` makes a row whose id is new. So others can refer to it before it exists, and two runs make one row."""
    return str(UUID(bytes=hashlib.sha256(name.encode()).digest()[:16], version=4))


def _claim(item: AnyItem | None) -> tuple[Table, str] | None:
    if item is None or not item.handle.table.unique:
        return None
    return item.handle.table, item.handle.fields[item.handle.table.unique]


def in_order(changes: Iterable[Change]) -> Iterator[Change]:
    """So that each write is valid by itself. Where rows trade addresses in a ring, one is deleted and made anew."""
    ordered = sorted(changes, key=lambda change: not change.item.handle.table.is_referred_to)
    deletions = [change for change in ordered if not change.after]
    yield from (change for change in deletions if not change.item.handle.table.is_referred_to)
    waiting = [change for change in ordered if change.after]
    while waiting:
        holders = {claim: change for change in waiting if (claim := _claim(change.before))}
        blocked = []
        for change in waiting:
            if (claim := _claim(change.after)) and holders.get(claim, change) is not change:
                blocked.append(change)
            else:
                yield change
        if len(blocked) == len(waiting):
            holder, *__ = holders.values()
            yield Change(holder.before, None)
            blocked[blocked.index(holder)] = Change(None, holder.after)
        waiting = blocked
    yield from (change for change in deletions if change.item.handle.table.is_referred_to)

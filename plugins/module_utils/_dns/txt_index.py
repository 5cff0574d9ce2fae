"""The TXT index that lists our records in a zone that other people own, since a record cannot carry a marker.

The index lies in the cluster's own zone, and is read by plain queries:

    _day0.<cluster>     TXT  "day0:1:<cluster> shards=<count>"
    _day0-<n>.<cluster> TXT  "<type> <name> <hash of its values> [<role>]"    at most 50 in each shard
                             "<type> <name> refused"

The first is the index's root. Each value of a shard is one entry. A refused entry claims no record: it remembers that
the server refused the write although it had accepted the trial, so that later runs do not try again.

Every later release must read this format.
"""

from __future__ import annotations

from collections.abc import Iterable

from .._core.changes import Item
from .._core.ownership import OwnershipMarker, short_hash
from .rrsets import Key, RecordSet

SHARD_SIZE = 50  # BIND refuses more than 100 values at one name
Shards = list[list[str]]


class IndexRootItem(Item[str, Key]):
    """The record that holds our marker and the number of shards."""

    kind = "index"


class IndexEntryItem(Item[str, None]):
    """One entry of a shard. Its text is the item's name, so the value is empty."""

    kind = "index entry"


def root_key(cluster: str) -> Key:
    return Key(f"_day0.{cluster}", "TXT")


def shard_key(cluster: str, number: int) -> Key:
    return Key(f"_day0-{number}.{cluster}", "TXT")


def root_text(marker: OwnershipMarker, shard_count: int) -> str:
    return marker.with_note(f"shards={shard_count}")


def shard_count_in(marker: OwnershipMarker, root_texts: Iterable[str]) -> int:
    """Return the number of shards that the root's values give, or 0 if none of them is ours."""
    for text in root_texts:
        note = marker.note_in(text)
        if note:
            return int(note.removeprefix("shards="))
    return 0


def entry_for(key: Key, values: Iterable[str]) -> str:
    """Return the entry for a record, without a role."""
    return f"{key.type} {key.name} {short_hash(' '.join(sorted(values)))}"


def refused_entry(key: Key) -> str:
    return f"{key.type} {key.name} refused"


def is_entry(text: str) -> bool:
    return len(text.split()) >= 3


def key_in(entry: str) -> Key:
    record_type, name = entry.split()[:2]
    return Key(name, record_type)


def with_entries(shards: Shards, added: Iterable[str]) -> Shards:
    """Return a copy of the shards, with each new entry in the first one that has room."""
    grown = [list(shard) for shard in shards]
    number = 0
    for entry in added:
        while number < len(grown) and len(grown[number]) >= SHARD_SIZE:
            number += 1
        if number == len(grown):
            grown.append([])
        grown[number].append(entry)
    return grown


def without_entries(shards: Shards, removed: set[str]) -> Shards:
    """Return a copy of the shards without these entries. An empty shard keeps its place, so no entry ever moves."""
    return [[entry for entry in shard if entry not in removed] for shard in shards]


def root_item(cluster: str, marker: OwnershipMarker, shard_count: int) -> IndexRootItem:
    key, text = root_key(cluster), root_text(marker, shard_count)
    return IndexRootItem(key.name, text, key, is_bookkeeping=True, shown_as=_diff_line(key, text))


def entry_items(cluster: str, shards: Shards) -> dict[str, IndexEntryItem]:
    """Return an item for each entry, by its text."""
    items = {}
    for number, shard in enumerate(shards):
        for entry in shard:
            shown_as = _diff_line(shard_key(cluster, number), entry)
            items[entry] = IndexEntryItem(entry, "", is_bookkeeping=True, shown_as=shown_as)
    return items


def _diff_line(key: Key, text: str) -> str:
    """Return a line for one value, so that --diff shows only the entries that come or go."""
    return f'{RecordSet.kind} {key}: "{text}"'

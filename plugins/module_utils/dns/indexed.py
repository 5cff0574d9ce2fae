"""Records in zones that other people own. A record cannot carry a mark, so a TXT index lists ours.

The index lies in the cluster's own zone, and is read by plain queries:

    _day0.<cluster>     TXT  "day0:1:<cluster> shards=<count>"
    _day0-<n>.<cluster> TXT  "<type> <name> <hash of its values> [<role>]"    at most 50 in each shard

Every later release must read this format.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple, Optional

from .. import rrsets
from ..changes import UNKNOWN, Changes, Item
from ..findings import listed
from ..marks import short_hash
from ..provider import Provider
from ..rrsets import KIND, Key

ENTRY = "index entry"
SHARD_SIZE = 50  # BIND refuses more than 100 values at one name


class RRset(NamedTuple):
    values: list[str]
    ttl: int


Writes = dict[Key, Optional[RRset]]  # None deletes


def _digest(values: Iterable[str]) -> str:
    return short_hash(" ".join(sorted(values)))


def _key_of(entry: str) -> Key:
    kind, name = entry.split()[:2]
    return Key(name, kind)


class IndexedZones(Provider):
    section = "dns"

    def zone_of(self, name: str) -> str | None:
        """The zone on this server that holds the name."""
        raise NotImplementedError

    def read(self, key: Key) -> Mapping[Key, RRset]:
        """What is at this key, and a CNAME that stands in its place."""
        raise NotImplementedError

    def write(self, zone: str, writes: Writes) -> None:
        """In order, and in one transaction where the size allows."""
        raise NotImplementedError

    def require_writable(self, zone: str) -> None:
        """Add a fault if it is not."""

    def _shard(self, number: int) -> Key:
        return Key(f"_day0-{number}.{self.cluster}", "TXT")

    def _texts(self, key: Key) -> list[str]:
        return self.read(key).get(key, RRset([], 0)).values

    def observe(self) -> Iterator[Item]:
        self.root = Key(f"_day0.{self.cluster}", "TXT")
        self.shards: list[list[str]] = []
        if not self.zone_of(self.root.name):
            return
        notes = [note for text in self._texts(self.root) if (note := self.mark.note_in(text))]
        count = int(notes[0].removeprefix("shards=")) if notes else 0
        self.shards = [[text for text in self._texts(self._shard(n)) if len(text.split()) >= 3] for n in range(count)]
        entries = [entry for shard in self.shards for entry in shard]
        self.facts["roles"] = {words[1]: words[3] for words in map(str.split, entries) if len(words) > 3}
        yield from (Item(ENTRY, entry, is_bookkeeping=True) for entry in entries)
        written = {" ".join(entry.split()[:3]) for entry in entries}
        self.indexed = dict.fromkeys(map(_key_of, entries))
        wanted = rrsets.grouped(self.params["records"] if self.present else ())
        found = {
            key: rrset
            for asked in self.indexed | wanted
            if self.zone_of(asked.name)
            for key, rrset in self.read(asked).items()
        }
        self.foreign = {key: rrset.values for key, rrset in found.items() if key not in self.indexed}
        for key in (key for key in self.indexed if key in found):
            # Drift in a wanted record is repaired. One that we no longer want, and someone has changed, is theirs now.
            if key in wanted or f"{key.type} {key.name} {_digest(found[key].values)}" in written:
                yield rrsets.record_item(key, *found[key], handle=key)
        self.in_the_way = list(rrsets.foreign_records(self.foreign, self)) if self.present else []
        yield from self.in_the_way

    def want(self) -> Iterator[Item]:
        records = list(rrsets.wanted_records(self))
        names = [self.root.name, *(item.handle.name for item in records)] if records else []
        missing: dict[str, list[Item]] = {}
        for name, item in zip(names, [records[0], *records] if records else []):
            if not self.zone_of(name):
                missing.setdefault(rrsets.natural_zone(name, self.cluster), []).append(item)
        for zone, items in missing.items():
            report = self.warn if all(item.optional for item in items) and zone != self.cluster else self.fault
            report(
                "zone",
                zone,
                f"the server has no zone for {listed(dict.fromkeys(i.handle.name for i in items))}",
                f"create the zone {zone}",
            )
        if self.cluster in missing:
            return
        theirs = {item.name for item in self.in_the_way} if records else set()
        for item in (item for item in records if self.zone_of(item.handle.name)):
            yield item
            if item.value == UNKNOWN:
                yield from (
                    Item(ENTRY, entry) for shard in self.shards for entry in shard if _key_of(entry) == item.handle
                )
            elif item.name not in theirs:
                key, role = item.handle, self.params["roles"].get(item.handle.name, "")
                yield replace(
                    item,
                    kind=ENTRY,
                    name=f"{key.type} {key.name} {_digest(item.value['to'])} {role}".strip(),
                    value="",
                    is_bookkeeping=True,
                )

    def _zone(self, key: Key) -> str:
        return self.zone_of(key.name) or ""

    def review(self, changes: Changes) -> None:
        keys = [change.item.handle for change in changes.of(KIND)] + ([self.root] if changes else [])
        for zone in sorted(set(map(self._zone, keys))):
            self.require_writable(zone)

    def apply(self, changes: Changes) -> None:
        by_zone: dict[str, Writes] = {}
        for change in changes.of(KIND, "delete") + changes.of(KIND, "create", "update"):
            if change.item.value != UNKNOWN:
                rrset = RRset(change.after.value["to"], change.after.value["ttl"]) if change.after else None
                by_zone.setdefault(self._zone(change.item.handle), {})[change.item.handle] = rrset
        home = self._zone(self.root)
        at_home = by_zone.pop(home, {})
        added, removed = ([change.item.name for change in changes.of(ENTRY, action)] for action in ("create", "delete"))
        # An entry is written before its record and removed after it, however the writes are split.
        if any(self._zone(_key_of(entry)) != home for entry in added):
            self.write(home, self._reindex(added, []) | at_home)
            at_home, added = {}, []
        for zone, writes in by_zone.items():
            self.write(zone, writes)
        growth, shrinkage = self._reindex(added, []), self._reindex([], removed)
        last = {key: rrset for key, rrset in growth.items() if key not in shrinkage} | at_home | shrinkage
        if last:
            self.write(home, last)

    def _reindex(self, added: list[str], removed: list[str]) -> Writes:
        """Entries stay in their shards, so each write stands on its own."""
        before, gone = self.shards, set(removed)
        shards = [[entry for entry in shard if entry not in gone] for shard in before]
        for entry in added:
            if all(len(shard) >= SHARD_SIZE for shard in shards):
                shards.append([])
            next(shard for shard in shards if len(shard) < SHARD_SIZE).append(entry)
        ttl = self.params["ttl"]
        changed = [number for number, shard in enumerate(shards) if number >= len(before) or shard != before[number]]
        writes: Writes = {
            self._shard(number): RRset(shards[number], ttl) if shards[number] else None for number in changed
        }
        self.shards = shards
        if len(shards) > len(before):
            return {self.root: RRset([self.mark.noting(f"shards={len(shards)}")], ttl), **writes}
        return writes | {self.root: None} if removed and not any(shards) else writes

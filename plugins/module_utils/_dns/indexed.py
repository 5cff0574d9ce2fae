"""Records in zones that other people own. A record cannot carry a mark, so a TXT index lists ours.

The index lies in the cluster's own zone, and is read by plain queries:

    _day0.<cluster>     TXT  "day0:1:<cluster> shards=<count>"
    _day0-<n>.<cluster> TXT  "<type> <name> <hash of its values> [<role>]"    at most 50 in each shard

Every later release must read this format.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Optional

from .._core.arguments import CommonArguments, RecordArgument
from .._core.changes import UNKNOWN, AnyItem, Changes, UntypedItem
from .._core.dependencies import Dependency
from .._core.ownership import short_hash
from .._core.provider import Provider
from .._core.roles import append_role, split_role
from . import rrsets
from .delegations import Aliases, Pointers, Unserved, ZoneRecordsArguments, target_without_zone, unserved_findings
from .rrsets import KIND, Key
from .upstream import WILDCARD_TYPES, require_no_ingress_above

ROOT, ENTRY = "index", "index entry"
DISABLED = " (disabled)"  # after a value that is stored and not served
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


def _with_entries(shards: list[list[str]], added: Iterable[str]) -> list[list[str]]:
    """Each new entry goes into the first shard that has room."""
    grown = [list(shard) for shard in shards]
    for entry in added:
        if all(len(shard) >= SHARD_SIZE for shard in grown):
            grown.append([])
        next(shard for shard in grown if len(shard) < SHARD_SIZE).append(entry)
    return grown


def _as_stored(key: Key, text: str) -> str:
    """A line for each value, so that --diff shows only the entries that come or go."""
    return f'{KIND} {key}: "{text}"'


class ZoneOptions(CommonArguments, ZoneRecordsArguments):
    pass


class IndexedZones(Provider):
    section = "dns"
    params: ZoneOptions

    def zone_of(self, name: str) -> str | None:
        """The zone on this server that holds the name."""
        raise NotImplementedError

    def read(self, key: Key) -> Mapping[Key, RRset]:
        """What is at this key, and a CNAME that stands in its place."""
        raise NotImplementedError

    def read_ahead(self, keys: list[Key]) -> None:
        """Fetch at once what `zone_of` and `read` will need for these keys."""

    def obstacle_to(self, name: str) -> Unserved | None:
        """Why a record of this name would not be served, other than that its zone is missing."""

    def require_readable(self, name: str) -> None:
        """Refuse to go on if `zone_of` may have missed this name's zone, and so records of ours."""

    def write(self, zone: str, writes: Writes) -> None:
        """In order, and in one transaction where the size allows."""
        raise NotImplementedError

    def require_writable(self, zone: str, keys: list[Key]) -> None:
        """Add a fault unless each of these can be written there."""

    def _shard(self, number: int) -> Key:
        return Key(f"_day0-{number}.{self.cluster}", "TXT")

    def _texts(self, key: Key) -> list[str]:
        return self.read(key).get(key, RRset([], 0)).values

    def _root_text(self, shard_count: int) -> str:
        return self.marker.with_note(f"shards={shard_count}")

    def _index_items(self, shards: list[list[str]]) -> dict[str, AnyItem]:
        """By entry."""
        items = {}
        for number, shard in enumerate(shards):
            for entry in shard:
                shown_as = _as_stored(self._shard(number), entry)
                items[entry] = UntypedItem(ENTRY, entry, is_bookkeeping=True, shown_as=shown_as)
        return items

    def _root_item(self, shard_count: int) -> AnyItem:
        text = self._root_text(shard_count)
        return UntypedItem(ROOT, self.root.name, text, is_bookkeeping=True, shown_as=_as_stored(self.root, text))

    def _read_shards(self) -> list[list[str]]:
        notes = [note for text in self._texts(self.root) if (note := self.marker.note_in(text))]
        count = int(notes[0].removeprefix("shards=")) if notes else 0
        keys = [self._shard(number) for number in range(count)]
        self.read_ahead(keys)
        return [[text for text in self._texts(key) if len(text.split()) >= 3] for key in keys]

    def current_items(self) -> Iterator[AnyItem]:
        self.root = Key(f"_day0.{self.cluster}", "TXT")
        self.shards: list[list[str]] = []
        self.in_the_way: list[AnyItem] = []
        self._records: list[RecordArgument] = []
        if self.zone_of(self.root.name):
            self.shards = self._read_shards()
        else:
            self.require_readable(self.root.name)
        entries = self._index_items(self.shards)
        if self.present:
            self._pointers = Pointers(self._aliases, self.params["resolvers"], map(_key_of, entries))
            self._records = self._pointers.placed(self.params["records"])
        elif why := self.obstacle_to(self.root.name):
            self.warn("zone", why.zone, f"{why.cause} {self.cluster}", "tear down there too, if it was published there")
        if not self.zone_of(self.root.name):
            return
        if self.shards:
            yield self._root_item(len(self.shards))
        yield from entries.values()
        for entry in entries:
            self.remember_role(split_role(entry)[1], [_key_of(entry).name])
        yield from self._observe_records(list(entries))

    def _aliases(self, names: list[str]) -> Aliases:
        self.read_ahead([Key(name, "PTR") for name in names])
        aliases = {}
        for name in names:
            if not self._why_unserved(name):
                alias = self.read(Key(name, "PTR")).get(Key(name, "CNAME"))
                aliases[name] = alias.values[0] if alias and not alias.values[0].endswith(DISABLED) else None
        return aliases

    def _observe_records(self, entries: list[str]) -> Iterator[AnyItem]:
        written = {split_role(entry)[0] for entry in entries}
        indexed = dict.fromkeys(map(_key_of, entries))
        wanted = rrsets.grouped(self._records)
        keys = list(indexed | wanted)
        self.read_ahead(keys)
        found: dict[Key, RRset] = {}
        for key in keys:
            if self.zone_of(key.name):
                found.update(self.read(key))
            elif key in indexed:
                self.require_readable(key.name)
                if key not in wanted and (why := self.obstacle_to(key.name)):
                    fix = "remove our old record, which the delegation hides, from the zone above it"
                    self.warn("zone", why.zone, f"{why.cause} {key.name}", fix)
        for key in indexed:
            if key not in found:
                continue
            # Drift in a wanted record is repaired. One that we no longer want, and someone has changed, is theirs now.
            if key in wanted or f"{key.type} {key.name} {_digest(found[key].values)}" in written:
                yield rrsets.record_item(key, found[key].values, found[key].ttl, handle=key)
        foreign = {key: rrset.values for key, rrset in found.items() if key not in indexed}
        self.in_the_way = list(rrsets.foreign_records(foreign, self._records, self.params["ttl"]))
        yield from self.in_the_way
        for key, group in wanted.items():
            if key.type == "PTR" and key in foreign and not group[0]["optional"]:
                self._remember_owner_of(foreign[key])

    def _remember_owner_of(self, names: list[str]) -> None:
        """Report the cluster that an unmanaged PTR points into, if that cluster has an index here."""
        for name in names:
            root = Key(f"_day0.{name.partition('.')[2]}", "TXT")
            if root != self.root and self.zone_of(root.name):
                for text in self._texts(root):
                    self.remember_owner(text)

    def desired_items(self) -> Iterator[AnyItem]:
        records = list(rrsets.wanted_records(self._records, self.params["ttl"]))
        if not records:
            return
        self.read_ahead([item.handle for item in records])
        needed = [*records, UntypedItem(ROOT, self.root.name, handle=self.root)]
        unserved = [(item, why) for item in needed if (why := self._why_unserved(item.handle.name))]
        self.findings += unserved_findings(unserved)
        left_out = {item.handle for item, __ in unserved}
        if self.root in left_out:
            return
        records = [item for item in records if item.handle not in left_out]
        yield from records
        entries = list(self._entries_for(records))
        if not entries:
            return
        stored = self._index_items(self.shards)
        shards = _with_entries(self.shards, [entry for entry in entries if entry not in stored])
        yield self._root_item(len(shards))
        items = self._index_items(shards)
        yield from (items[entry] for entry in entries)

    def _why_unserved(self, name: str) -> Unserved | None:
        if (obstacle := self.obstacle_to(name)) or self.zone_of(name):
            return obstacle
        if name in self._pointers.targets:
            return target_without_zone(name)
        zone = rrsets.natural_zone(name, self.cluster)
        return Unserved(zone, "the server has no zone for", f"create the zone {zone}")

    def _entries_for(self, records: list[AnyItem]) -> Iterator[str]:
        theirs = {item.name for item in self.in_the_way}
        for item in records:
            key = item.handle
            if item.value == UNKNOWN:
                yield from (entry for shard in self.shards for entry in shard if _key_of(entry) == key)
            elif item.name not in theirs:
                yield append_role(f"{key.type} {key.name} {_digest(item.value['to'])}", self.role_of(key.name))

    def dependencies(self, item: AnyItem) -> Iterable[Dependency]:
        return rrsets.dependencies_of(item)

    def _zone(self, key: Key) -> str:
        return self.zone_of(key.name) or ""

    def _has_wildcard(self, wildcard: str) -> bool:
        return bool(self.zone_of(wildcard)) and any(self.read(Key(wildcard, kind)) for kind in WILDCARD_TYPES)

    def review(self, changes: Changes) -> None:
        if not changes:
            return
        if changes.of(ROOT, "create"):
            require_no_ingress_above(self, self._has_wildcard)
        added = [change.item.name for change in changes.of(ENTRY, "create")]
        shards = map(self._shard, range(len(_with_entries(self.shards, added))))
        keys_by_zone = {self._zone(self.root): [self.root, *shards]}
        for key in (change.item.handle for change in changes.of(KIND) if change.item.value != UNKNOWN):
            keys_by_zone.setdefault(self._zone(key), []).append(key)
        for zone, keys in sorted(keys_by_zone.items()):
            self.require_writable(zone, keys)

    def apply(self, changes: Changes) -> None:
        by_zone: dict[str, Writes] = {}
        for change in changes.of(KIND, "delete") + changes.of(KIND, "create", "update"):
            if change.item.value != UNKNOWN:
                rrset = RRset(change.after.value["to"], change.after.value["ttl"]) if change.after else None
                by_zone.setdefault(self._zone(change.item.handle), {})[change.item.handle] = rrset
        home = self._zone(self.root)
        at_home = by_zone.pop(home, {})
        added = [change.item.name for change in changes.of(ENTRY, "create")]
        removed = {change.item.name for change in changes.of(ENTRY, "delete")}
        growth = self._reindex(_with_entries(self.shards, added))
        shrinkage = self._reindex([[entry for entry in shard if entry not in removed] for shard in self.shards])
        if changes.of(ROOT, "delete"):
            shrinkage[self.root] = None
        # An entry is written before its record and removed after it, however the writes are split.
        if any(self._zone(_key_of(entry)) != home for entry in added):
            self.write(home, growth | at_home)
            growth, at_home = {}, {}
        for zone, writes in by_zone.items():
            self.write(zone, writes)
        last = {key: rrset for key, rrset in growth.items() if key not in shrinkage} | at_home | shrinkage
        if last:
            self.write(home, last)

    def _reindex(self, shards: list[list[str]]) -> Writes:
        """The writes that lead to these shards. Entries never move, so each write stands on its own."""
        before, ttl = self.shards, self.params["ttl"]
        writes: Writes = {}
        if len(shards) > len(before):
            writes[self.root] = RRset([self._root_text(len(shards))], ttl)
        for number, shard in enumerate(shards):
            if number >= len(before) or shard != before[number]:
                writes[self._shard(number)] = RRset(shard, ttl) if shard else None
        self.shards = shards
        return writes

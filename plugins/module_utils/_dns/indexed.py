"""The base class of the providers that put records in zones that other people own."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Optional

from .._core.changes import UNKNOWN, AnyItem, Change, Changes
from .._core.checks import dns_requests, dns_updates
from .._core.dependencies import Dependency
from .._core.findings import FindingError, TransientError
from .._core.provider import Provider
from .._core.results import Action
from .._core.roles import append_role, split_role
from . import rrsets, txt_index
from .delegations import Aliases, Pointers, UnservedZone, missing_zone, target_without_zone
from .options import RecordArgument, ZoneOptions
from .policy import require_no_ingress_above
from .requested import is_wildcard, report_unserved, request_records
from .rrsets import Key, RecordSet
from .txt_index import IndexEntryItem, IndexRootItem, Shards, key_in
from .upstream import WILDCARD_TYPES

DISABLED = " (disabled)"  # after a value that is stored and not served


class RRset(NamedTuple):
    """The records of one name and type, as a server stores them."""

    values: list[str]
    ttl: int


ZoneWrites = dict[Key, Optional[RRset]]  # None deletes


class RecordsRefusedError(FindingError):
    """Raised by `write` if the server's policy refuses the records, so that trying again would not help."""


class IndexedDnsProvider(Provider):
    """Keeps the cluster's records on a DNS server that has no place for an ownership marker.

    This class decides what to write, and lists our records in a TXT index (see txt_index.py). It never creates a zone.
    A subclass only says how to reach its server: it implements `zone_of`, `read` and `write`, and may override the
    five methods after them.
    """

    section = "dns"
    params: ZoneOptions
    may_refuse_wildcards = False  # even if `refused_among` does not name them, so each is written by itself

    @abstractmethod
    def zone_of(self, name: str) -> str | None:
        """Return the zone on this server that holds a name, or None if there is none."""

    @abstractmethod
    def read(self, key: Key) -> Mapping[Key, RRset]:
        """Return the records at a key, and any CNAME at its name. Return an empty mapping if there is neither."""

    @abstractmethod
    def write(self, zone: str, writes: ZoneWrites) -> None:
        """Write records to one zone in the given order, and in one transaction where the size allows."""

    def read_ahead(self, keys: list[Key]) -> None:
        """Fetch at once what `zone_of` and `read` will need for these keys."""

    def why_hidden(self, name: str) -> UnservedZone | None:
        """Return why a record of this name would not be served, for any reason other than a missing zone."""

    def require_readable(self, name: str) -> None:
        """Raise an error if `zone_of` may have missed this name's zone, and so records of ours."""

    def check_writable(self, zone: str, keys: list[Key]) -> None:
        """Report an error unless each of these keys can be written to the zone."""

    def refused_among(self, zone: str, keys: list[Key]) -> list[Key]:
        """Return the keys that the server's policy does not let us write to the zone."""
        return []

    # What exists.

    def current_items(self) -> Iterator[AnyItem]:
        self._root = txt_index.root_key(self.cluster)
        self._shards = self._read_shards()
        self._unmanaged_names: set[str] = set()  # of the items that are in the place of desired ones
        self._records: list[RecordArgument] = []
        entries = txt_index.entry_items(self.cluster, self._shards)
        claims = [entry for entry in entries if entry != txt_index.refused_entry(key_in(entry))]
        self._indexed = set(map(key_in, claims))
        self._refused_before = set(map(key_in, entries)) - self._indexed
        self.desired_keys: list[Key] = []  # of our own records and our index, once the changes are written
        if self.present:
            self._pointers = Pointers(self._aliases, self.params["resolvers"], self._indexed)
            self._records = self._pointers.placed(self.params["records"])
        else:
            hidden = self.why_hidden(self._root.name)
            if hidden:
                self.report(dns_updates.CLUSTER_ZONE_ELSEWHERE.about(hidden.zone, cluster=self.cluster))
        if not self.zone_of(self._root.name):
            return
        if self._shards:
            yield txt_index.root_item(self.cluster, self.marker, len(self._shards))
        yield from entries.values()
        for entry in entries:
            self.remember_role(split_role(entry)[1], [key_in(entry).name])
        yield from self._current_records(claims)

    def _values_at(self, key: Key) -> list[str]:
        found = self.read(key)
        return found[key].values if key in found else []

    def _read_shards(self) -> Shards:
        if not self.zone_of(self._root.name):
            self.require_readable(self._root.name)
            return []
        count = txt_index.shard_count_in(self.marker, self._values_at(self._root))
        keys = [txt_index.shard_key(self.cluster, number) for number in range(count)]
        self.read_ahead(keys)
        return [list(filter(txt_index.is_entry, self._values_at(key))) for key in keys]

    def _aliases(self, names: list[str]) -> Aliases:
        """Return the target of any alias at these PTR names, and leave out the names that the server does not serve."""
        self.read_ahead([Key(name, "PTR") for name in names])
        aliases = {}
        for name in names:
            if not self._why_unserved(name):
                alias = self.read(Key(name, "PTR")).get(Key(name, "CNAME"))
                aliases[name] = alias.values[0] if alias and not alias.values[0].endswith(DISABLED) else None
        return aliases

    def _current_records(self, entries: list[str]) -> Iterator[RecordSet]:
        entries_without_roles = {split_role(entry)[0] for entry in entries}
        indexed = dict.fromkeys(map(key_in, entries))
        desired = rrsets.grouped(self._records)
        found = self._read_records(indexed, desired)
        for key in indexed:
            if key not in found:
                continue
            # Drift in a desired record is fixed. One that is no longer desired, and was changed, is no longer ours.
            is_as_written = txt_index.entry_for(key, found[key].values) in entries_without_roles
            if key in desired or is_as_written:
                yield rrsets.record_item(key, found[key].values, found[key].ttl)

        unmanaged = {key: rrset.values for key, rrset in found.items() if key not in indexed}
        for item in rrsets.unmanaged_records(unmanaged, self._records, self.params["ttl"]):
            self._unmanaged_names.add(item.name)
            yield item
        for key, group in desired.items():
            if key.type == "PTR" and key in unmanaged and not group[0]["optional"]:
                self._remember_owner_of(unmanaged[key])

    def _read_records(self, indexed: Mapping[Key, object], desired: Mapping[Key, object]) -> dict[Key, RRset]:
        keys = list({**indexed, **desired})
        self.read_ahead(keys)
        found: dict[Key, RRset] = {}
        for key in keys:
            if self.zone_of(key.name):
                found.update(self.read(key))
            elif key in indexed:
                self.require_readable(key.name)
                hidden = None if key in desired else self.why_hidden(key.name)
                if hidden:
                    self.report(dns_updates.OLD_RECORD_HIDDEN.about(hidden.zone, name=key.name))
        return found

    def _remember_owner_of(self, targets: list[str]) -> None:
        """Report the cluster that an unmanaged PTR points into, if that cluster has an index here."""
        for target in targets:
            root = txt_index.root_key(target.partition(".")[2])
            if root != self._root and self.zone_of(root.name):
                for text in self._values_at(root):
                    self.remember_owner(text)

    # What should exist.

    def desired_items(self) -> Iterator[AnyItem]:
        records, requested = self._servable(list(rrsets.wanted_records(self._records, self.params["ttl"])))
        refused = self._refused(records)
        request_records(self, self._records, [*requested, *refused])
        remembered = [
            txt_index.refused_entry(item.require_handle()) for item in records if item.handle in self._refused_before
        ]
        left_out = set(refused)
        records = [item for item in records if item.handle not in left_out]
        yield from records
        claims = list(self._entries_for(records))
        entries = claims + remembered
        if not entries:
            return
        stored = txt_index.entry_items(self.cluster, self._shards)
        shards = txt_index.with_entries(self._shards, [entry for entry in entries if entry not in stored])
        yield txt_index.root_item(self.cluster, self.marker, len(shards))
        shard_keys = [txt_index.shard_key(self.cluster, number) for number in range(len(shards))]
        self.desired_keys = [*dict.fromkeys(map(key_in, claims)), self._root, *shard_keys]
        items = txt_index.entry_items(self.cluster, shards)
        for entry in entries:
            yield items[entry]

    def _servable(self, records: list[RecordSet]) -> tuple[list[RecordSet], list[Key]]:
        """Return the records that the server would serve, and the keys to request. Both need a place for the index."""
        if not records:
            return [], []
        self.read_ahead([item.require_handle() for item in records])
        unserved = []
        for item in (*records, RecordSet(str(self._root), UNKNOWN, self._root)):
            reason = self._why_unserved(item.require_handle().name)
            if reason:
                unserved.append((item, reason))
        requested = report_unserved(self, unserved, self._indexed)
        left_out = {item.handle for item, __ in unserved}
        if self._root in left_out:
            return [], []
        return [item for item in records if item.handle not in left_out], requested

    def _refused(self, records: list[RecordSet]) -> list[Key]:
        """Report and return the new PTR records and wildcards that the server does not let us write."""
        refused = []
        to_try: dict[str, list[Key]] = {}
        for item in records:
            key = item.require_handle()
            if key in self._indexed or item.name in self._unmanaged_names:
                continue
            if key in self._refused_before:
                refused.append(key)
            elif item.value != UNKNOWN and (key.type == "PTR" or is_wildcard(key)):
                to_try.setdefault(self.zone_holding(key), []).append(key)
        in_trial = [key for zone, keys in to_try.items() for key in self.refused_among(zone, keys)]
        # Credentials that may not even write the index are simply wrong, which `review` reports.
        if in_trial and not self.refused_among(self.zone_holding(self._root), [self._root]):
            refused += in_trial

        pointers_by_zone: dict[str, list[str]] = {}
        for key in refused:
            if is_wildcard(key):
                self.report(dns_requests.WILDCARD_REFUSED.about(key.name))
            else:
                pointers_by_zone.setdefault(self.zone_holding(key), []).append(key.name)
        for zone, names in pointers_by_zone.items():
            self.report(dns_requests.PTR_RECORDS_REFUSED.about(zone, names=names))
        return refused

    def _why_unserved(self, name: str) -> UnservedZone | None:
        hidden = self.why_hidden(name)
        if hidden or self.zone_of(name):
            return hidden
        if name in self._pointers.targets:
            return target_without_zone(name)
        return missing_zone(rrsets.natural_zone(name, self.cluster))

    def _entries_for(self, records: list[RecordSet]) -> Iterator[str]:
        stored: dict[Key, list[str]] = {}
        for entry in txt_index.entry_items(self.cluster, self._shards):
            if key_in(entry) in self._indexed:
                stored.setdefault(key_in(entry), []).append(entry)
        for item in records:
            key = item.require_handle()
            if item.value == UNKNOWN:
                yield from stored.get(key, ())
            elif item.name not in self._unmanaged_names:
                yield append_role(txt_index.entry_for(key, item.values), self.role_of(key.name))

    def dependencies(self, item: AnyItem) -> Iterable[Dependency]:
        return rrsets.dependencies_of(item)

    # Checking and writing.

    def zone_holding(self, key: Key) -> str:
        """Return the zone of a key that is known to have one."""
        return self.zone_of(key.name) or ""

    def review(self, changes: Changes) -> None:
        if not changes:
            return
        if changes.of(IndexRootItem, "create"):
            require_no_ingress_above(self, self._has_wildcard)
        shard_count = len(txt_index.with_entries(self._shards, _entries(changes, "create")))
        shard_keys = [txt_index.shard_key(self.cluster, number) for number in range(shard_count)]
        keys_by_zone = {self.zone_holding(self._root): [self._root, *shard_keys]}
        for zone, writes in self._record_writes(changes).items():
            keys_by_zone.setdefault(zone, []).extend(writes)
        for zone, keys in sorted(keys_by_zone.items()):
            self.check_writable(zone, keys)

    def _has_wildcard(self, wildcard: str) -> bool:
        if not self.zone_of(wildcard):
            return False
        return any(self.read(Key(wildcard, record_type)) for record_type in WILDCARD_TYPES)

    def apply(self, changes: Changes) -> None:
        """Write each entry before its record and remove it after, however the writes are split."""
        index_zone = self.zone_holding(self._root)
        wildcards = Changes(change for change in changes.of(RecordSet, "create") if self._may_be_refused(change))
        in_other_zones = self._record_writes(Changes(change for change in changes if change not in wildcards))
        in_index_zone = in_other_zones.pop(index_zone, {})
        added = _entries(changes, "create")
        grown = txt_index.with_entries(self._shards, added)
        shrunk = txt_index.without_entries(grown, set(_entries(changes, "delete")))
        additions, removals = self._index_writes(self._shards, grown), self._index_writes(grown, shrunk)
        if changes.of(IndexRootItem, "delete"):
            removals[self._root] = None

        if any(self.zone_holding(key_in(entry)) != index_zone for entry in added):
            self.write(index_zone, additions | in_index_zone)
            additions, in_index_zone = {}, {}
        for zone, writes in in_other_zones.items():
            self.write(zone, writes)
        additions = {key: rrset for key, rrset in additions.items() if key not in removals}
        remaining = additions | in_index_zone | removals
        if remaining:
            self.write(index_zone, remaining)
        self._write_wildcards(wildcards, shrunk)

    def _may_be_refused(self, change: Change[RecordSet]) -> bool:
        return self.may_refuse_wildcards and is_wildcard(change.item.require_handle())

    def _write_wildcards(self, wildcards: Changes, shards: Shards) -> None:
        """Write each wildcard by itself. Store any refusal in the index and start again, which then requests it."""
        errors: dict[Key, RecordsRefusedError] = {}
        for zone, writes in self._record_writes(wildcards).items():
            for key, rrset in writes.items():
                try:
                    self.write(zone, {key: rrset})
                except RecordsRefusedError as error:
                    errors[key] = error
        if not errors:
            return
        claims = {entry for entry in txt_index.entry_items(self.cluster, shards) if key_in(entry) in errors}
        updated = txt_index.with_entries(
            txt_index.without_entries(shards, claims), map(txt_index.refused_entry, errors)
        )
        self.write(self.zone_holding(self._root), self._index_writes(shards, updated))
        raise TransientError(next(iter(errors.values())).finding)

    def _record_writes(self, changes: Changes) -> dict[str, ZoneWrites]:
        """Return the writes of records by zone, with the deletions first."""
        by_zone: dict[str, ZoneWrites] = {}
        for change in changes.of(RecordSet, "delete") + changes.of(RecordSet, "create", "update"):
            if change.item.value != UNKNOWN:
                key = change.item.require_handle()
                rrset = RRset(change.after.values, self.params["ttl"]) if change.after else None
                by_zone.setdefault(self.zone_holding(key), {})[key] = rrset
        return by_zone

    def _index_writes(self, before: Shards, after: Shards) -> ZoneWrites:
        """Return the writes that lead from one index to another. Entries never move, so each stands on its own."""
        ttl = self.params["ttl"]
        writes: ZoneWrites = {}
        if len(after) > len(before):
            writes[self._root] = RRset([txt_index.root_text(self.marker, len(after))], ttl)
        for number, shard in enumerate(after):
            if number >= len(before) or shard != before[number]:
                writes[txt_index.shard_key(self.cluster, number)] = RRset(shard, ttl) if shard else None
        return writes


def _entries(changes: Changes, action: Action) -> list[str]:
    return [change.item.name for change in changes.of(IndexEntryItem, action)]

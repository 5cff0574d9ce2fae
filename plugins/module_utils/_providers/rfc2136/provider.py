"""Records on any DNS server that takes signed dynamic updates (RFC 2136), Active Directory included.

The base class decides what to write. queries.py reads the server, and this file sends the updates. credentials.py
chooses who signs them: signing.py with a shared key, or gss_tsig.py with a Kerberos ticket from kerberos.py.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ..._core.changes import AnyItem, Changes
from ..._core.checks import dns_requests, dns_updates
from ..._core.concurrency import concurrently
from ..._core.findings import Finding, FindingError, has_errors
from ..._core.libraries import missing_library, require_version
from ..._dns.delegations import UnservedZone
from ..._dns.indexed import IndexedDnsProvider, RecordsRefusedError, RRset, ZoneWrites
from ..._dns.requested import is_wildcard
from ..._dns.rrsets import Key, RecordSet, zone_text
from .connection import Rfc2136Server
from .credentials import signer_for
from .options import Rfc2136Options
from .queries import CONNECTIONS, ZoneReader, primary_in, soa_key
from .signing import UpdateReply

try:
    import dns.update

    HAS_DNSPYTHON = True
except ImportError:
    HAS_DNSPYTHON = False

BYTES_PER_TRIAL_RECORD = 300  # for one of the longest names
BYTES_PER_RECORD = 16  # beside its name and its value
ABSENT_VALUES = {"A": "240.0.0.0", "AAAA": "100::", "SRV": "0 0 0 day0-absent.invalid."}
ABSENT_NAME = "day0-absent.invalid."
REFUSALS = ("REFUSED", "NOTIMP", "FORMERR")  # the server works, and will never take this update


class Rfc2136Provider(IndexedDnsProvider):
    params: Rfc2136Options
    options_class = Rfc2136Options

    def current_items(self) -> Iterator[AnyItem]:
        require_version("dnspython")
        if not HAS_DNSPYTHON:
            raise missing_library("dnspython")
        server = Rfc2136Server(self.params["address"], self.params["port"])
        self.signer = signer_for(self.params, server, self._look_up)
        self.reader = ZoneReader(server, self.signer.sign_query)
        self._uses_kerberos = bool(self.params["principal"])
        self.may_refuse_wildcards = self._uses_kerberos  # Windows does
        self._passed_trial: set[Key] = set()
        self._found_absent: set[Key] = set()
        self._is_stored_by_key: dict[Key, bool] = {}
        return super().current_items()

    # Reading.

    def _look_up(self, key: Key) -> list[str]:
        return self.reader.values(key)

    def read_ahead(self, keys: list[Key]) -> None:
        self.reader.prefetch([*(soa_key(key.name) for key in keys), *keys])
        self.reader.prefetch(_absent_child(key) for key in keys if self.reader.records_by_type(key))

    def zone_of(self, name: str) -> str | None:
        return self.reader.zone_of(name)

    def why_hidden(self, name: str) -> UnservedZone | None:
        if self.zone_of(name):
            return None
        return self.reader.delegation_of(name) or self.reader.unreadable_zone_of(name)

    def require_readable(self, name: str) -> None:
        unreadable = self.reader.unreadable_zone_of(name)
        if unreadable:
            check = unreadable.error
            raise FindingError(check.about(unreadable.zone, names=[name]))

    def read(self, key: Key) -> Mapping[Key, RRset]:
        found = self.reader.records_by_type(key)
        if not found or self._comes_from_wildcard(key, found):
            self._found_absent.add(key)
            return {}
        return {Key(key.name, record_type): rrset for record_type, rrset in found.items()}

    def _comes_from_wildcard(self, key: Key, found: dict[str, RRset]) -> bool:
        """Return True if a wildcard gave this answer. No wildcard applies below a name that really exists."""
        if self.reader.records_by_type(_absent_child(key)) != found:
            return False
        if self._uses_kerberos:  # Samba applies wildcards below such names as well
            return not self._is_stored(Key(key.name, next(iter(found))))
        return True

    def _is_stored(self, key: Key) -> bool:
        """Return True if a record really exists. This asks with an update's condition, which no wildcard meets."""
        if key not in self._is_stored_by_key:
            zone = self.zone_holding(key)
            update = dns.update.UpdateMessage(zone)
            update.present(key.name + ".", key.type)
            status = self.signer.send_update(zone, update).status
            if status in ("NOERROR", "NXRRSET", "NXDOMAIN"):
                self._is_stored_by_key[key] = status == "NOERROR"
            elif status in REFUSALS and is_wildcard(key):
                self._is_stored_by_key[key] = not self._equals_higher_wildcard(key)
            else:
                raise FindingError(self.signer.zone_denied(zone, status, self._primary_of(zone)))
        return self._is_stored_by_key[key]

    def _equals_higher_wildcard(self, wildcard: Key) -> bool:
        """Return True if a wildcard further up in the zone gives the same answer as this one."""
        domain = wildcard.name.removeprefix("*.")
        if domain == self.zone_holding(wildcard):
            return False
        beside = _absent_child(Key(domain.partition(".")[2], wildcard.type))
        return self.reader.records_by_type(beside) == self.reader.records_by_type(wildcard)

    def _primary_of(self, zone: str) -> str:
        return primary_in(self._look_up(Key(zone, "SOA")))

    # Checking the permissions.

    def refused_among(self, zone: str, keys: list[Key]) -> list[Key]:
        refused = []
        for batch in self._trial_batches(keys):
            reply = self._send_trial(zone, batch)
            if reply.status in REFUSALS:
                statuses = self._status_of_each(zone, batch)
                refused += [key for key in batch if statuses[key] in REFUSALS]
            elif reply.status == "NOERROR" and reply.is_verified:
                self._passed_trial.update(batch)
        return refused

    def check_writable(self, zone: str, keys: list[Key]) -> None:
        for batch in self._trial_batches([key for key in keys if key not in self._passed_trial]):
            reply = self._send_trial(zone, batch)
            if reply.status != "NOERROR":
                self.report(self._why_denied(zone, batch, reply.status))
                return
            if not reply.is_verified:
                self.report(dns_updates.PERMISSION_NOT_VERIFIED.about(zone))

    def _trial_batches(self, keys: list[Key]) -> list[list[Key]]:
        size = self.signer.largest_message // BYTES_PER_TRIAL_RECORD
        return [keys[start : start + size] for start in range(0, len(keys), size)]

    def _status_of_each(self, zone: str, keys: list[Key]) -> dict[Key, str]:
        return concurrently(lambda key: self._send_trial(zone, [key]).status, keys, CONNECTIONS)

    def _send_trial(self, zone: str, keys: list[Key]) -> UpdateReply:
        """Send an update that deletes values which are not there. The server's policy still checks each key."""
        trial = dns.update.UpdateMessage(zone)
        for key in keys:
            trial.delete(key.name + ".", key.type, ABSENT_VALUES.get(key.type, ABSENT_NAME))
        return self.signer.send_update(zone, trial)

    def _why_denied(self, zone: str, keys: list[Key], status: str) -> Finding:
        primary = self._primary_of(zone)
        if self.reader.is_surely_a_copy(zone):
            return dns_updates.ZONE_IS_A_COPY.about(zone, primary=primary)
        statuses = self._status_of_each(zone, keys)
        denied = [key for key in keys if statuses[key] != "NOERROR"]
        # Active Directory grants rights name by name, so there the names matter even if all are denied.
        if denied and (len(denied) < len(keys) or self._uses_kerberos):
            return self.signer.records_denied(zone, denied, status)
        return self.signer.zone_denied(zone, status, primary)

    # Scavenging. Active Directory puts a time stamp on each dynamic record, and may delete it when that is old.

    def review(self, changes: Changes) -> None:
        super().review(changes)
        if not self._uses_kerberos or has_errors(self.findings):
            return
        self.facts["aging_records"] = [[self.zone_holding(key), key.name, key.type] for key in self.desired_keys]
        written = [change.item.require_handle() for change in changes.of(RecordSet, "create", "update")]
        if written:
            self.report(dns_requests.RECORDS_MAY_BE_SCAVENGED.about(sorted(set(map(self.zone_holding, written)))))
        if not self.is_preview:
            self._refresh_stored_records()

    def _refresh_stored_records(self) -> None:
        """Refresh the records here and not in `apply`, which a run with nothing to change never calls."""
        stored_by_zone: dict[str, ZoneWrites] = {}
        for key in self.desired_keys:
            if key not in self._found_absent and not is_wildcard(key):
                stored_by_zone.setdefault(self.zone_holding(key), {})[key] = self.read(key).get(key)
        for zone, stored in stored_by_zone.items():
            for batch in self._batches({key: rrset for key, rrset in stored.items() if rrset}):
                self._refresh(zone, batch)

    def _refresh(self, zone: str, stored: ZoneWrites) -> None:
        """Send an update with only prerequisites. It changes no record, and Windows renews their time stamps."""
        update = dns.update.UpdateMessage(zone)
        for key, rrset in stored.items():
            if rrset:
                update.present(key.name + ".", key.type, *_zone_texts(key, rrset))
        status = self.signer.send_update(zone, update).status
        if status != "NOERROR":
            self.report(dns_requests.REFRESH_REFUSED.about(zone, status=status))

    # Writing.

    def write(self, zone: str, writes: ZoneWrites) -> None:
        for batch in self._batches(writes):
            self._send_batch(zone, batch)

    def _batches(self, writes: ZoneWrites) -> Iterator[ZoneWrites]:
        batch: ZoneWrites = {}
        batch_bytes = 0
        for key, rrset in writes.items():
            size = _size_in_update(key, rrset)
            if batch and batch_bytes + size > self.signer.largest_message:
                yield batch
                batch, batch_bytes = {}, 0
            batch[key] = rrset
            batch_bytes += size
        if batch:
            yield batch

    def _send_batch(self, zone: str, writes: ZoneWrites) -> None:
        update = dns.update.UpdateMessage(zone)
        for key, rrset in writes.items():
            if key in self._found_absent:  # so that a record that someone made meanwhile is never overwritten
                self._found_absent.remove(key)
                update.absent(key.name + ".", key.type)
            update.delete(key.name + ".", key.type)
            if rrset:
                update.add(key.name + ".", rrset.ttl, key.type, *_zone_texts(key, rrset))
        reply = self.signer.send_update(zone, update)
        if reply.status == "YXRRSET":
            raise FindingError(dns_updates.ZONE_CHANGED_MEANWHILE.about(zone))
        if reply.status != "NOERROR":
            error_type = RecordsRefusedError if reply.status in REFUSALS else FindingError
            raise error_type(self.signer.records_denied(zone, list(writes), reply.status))
        if self._uses_kerberos or not reply.is_verified:
            self._require_served(zone, writes)

    def _require_served(self, zone: str, writes: ZoneWrites) -> None:
        """Read the records back, where the reply to an update does not prove that it was applied."""
        self.reader.forget([*writes, *map(_absent_child, writes)])
        self._is_stored_by_key.clear()
        self.read_ahead(list(writes))
        wrong = [
            key for key, rrset in writes.items() if _sorted_values(self.read(key).get(key)) != _sorted_values(rrset)
        ]
        if wrong:
            raise FindingError(dns_updates.UPDATE_NOT_SERVED.about(zone, records=wrong))


def _absent_child(key: Key) -> Key:
    return Key(f"day0-absent.{key.name}", key.type)


def _sorted_values(rrset: RRset | None) -> list[str]:
    return sorted(rrset.values) if rrset else []


def _zone_texts(key: Key, rrset: RRset) -> list[str]:
    return [zone_text(key.type, value) for value in rrset.values]


def _size_in_update(key: Key, rrset: RRset | None) -> int:
    """Return the most bytes that one write can take in an update."""
    texts = _zone_texts(key, rrset) if rrset else []
    record_count = len(texts) + 2  # with the condition and the deletion
    return record_count * (len(key.name) + BYTES_PER_RECORD) + sum(map(len, texts))

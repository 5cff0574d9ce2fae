"""Records on any name server that takes signed dynamic updates."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ansible.module_utils.basic import missing_required_lib

from ..._core.arguments import COMMON, RECORDS, text
from ..._core.changes import AnyItem
from ..._core.concurrency import concurrently
from ..._core.findings import FindingError, format_list
from ..._dns.delegations import RESOLVERS, Unserved
from ..._dns.indexed import IndexedZones, RRset, Writes, ZoneOptions
from ..._dns.rrsets import Key, plain_name, zone_text
from .connection import Server
from .credentials import CREDENTIALS, Credentials, signer_for
from .queries import CONNECTIONS, Queries, zone_question
from .signing import Reply

try:
    import dns.update

    HAS_DNSPYTHON = True
except ImportError:
    HAS_DNSPYTHON = False

REHEARSAL_BYTES = 300  # for one of the longest names
NO_SUCH_VALUE = {"A": "240.0.0.0", "AAAA": "100::", "SRV": "0 0 0 day0-absent.invalid."}


class Rfc2136Options(ZoneOptions, Credentials):
    address: str
    port: int


def _made_up_child(key: Key) -> Key:
    return Key(f"day0-absent.{key.name}", key.type)


class Rfc2136(IndexedZones):
    params: Rfc2136Options
    arguments = {
        **COMMON,
        **RECORDS,
        **RESOLVERS,
        **CREDENTIALS,
        "address": text(required=True),
        "port": {"type": "int", "default": 53},
    }

    def current_items(self) -> Iterator[AnyItem]:
        if not HAS_DNSPYTHON:
            fix = "run `pip install dnspython` for the Python that runs Ansible"
            raise FindingError("platform.library", "dnspython", missing_required_lib("dnspython"), fix)
        self.server = Server(self.params["address"], self.params["port"])
        self.signer = signer_for(self.params, self.server, self._look_up)
        self.queries = Queries(self.server, self.signer.sign_query)
        self._uses_kerberos = bool(self.params["principal"])
        self._absent: set[Key] = set()
        self._exists: dict[Key, bool] = {}
        return super().current_items()

    def _look_up(self, key: Key) -> list[str]:
        return self.queries.values(key)

    def read_ahead(self, keys: list[Key]) -> None:
        self.queries.ask_at_once([*(zone_question(key.name) for key in keys), *keys])
        self.queries.ask_at_once(_made_up_child(key) for key in keys if self.queries.at(key))

    def zone_of(self, name: str) -> str | None:
        return self.queries.zone_of(name)

    def obstacle_to(self, name: str) -> Unserved | None:
        return None if self.zone_of(name) else self.queries.delegation_of(name) or self.queries.hidden_zone_of(name)

    def require_readable(self, name: str) -> None:
        if hidden := self.queries.hidden_zone_of(name):
            raise self.refusal("zone", hidden.zone, f"{hidden.cause} {name}", hidden.fix)

    def read(self, key: Key) -> Mapping[Key, RRset]:
        found = self.queries.at(key)
        if found and self._comes_from_wildcard(key, found):
            found = {}
        if not found:
            self._absent.add(key)
        return {Key(key.name, kind): rrset for kind, rrset in found.items()}

    def _comes_from_wildcard(self, key: Key, found: dict[str, RRset]) -> bool:
        """Below a name that exists no wildcard applies, so a made-up child answers only if this name is made up too."""
        if self.queries.at(_made_up_child(key)) != found:
            return False
        # Samba applies wildcards below such names as well.
        return not (self._uses_kerberos and self._is_stored(Key(key.name, next(iter(found)))))

    def _is_stored(self, key: Key) -> bool:
        """No wildcard meets the condition of an update."""
        if key not in self._exists:
            update = dns.update.UpdateMessage(zone := self._zone(key))
            update.present(key.name + ".", key.type)
            if (code := self.signer.send(zone, update).code) not in ("NOERROR", "NXRRSET", "NXDOMAIN"):
                raise self._not_allowed(zone, "the zone", code)
            self._exists[key] = code == "NOERROR"
        return self._exists[key]

    def _rehearse(self, zone: str, keys: list[Key]) -> Reply:
        """A policy judges each name and type in an update. Deleting a value that is not there changes nothing."""
        rehearsal = dns.update.UpdateMessage(zone)
        for key in keys:
            rehearsal.delete(key.name + ".", key.type, NO_SUCH_VALUE.get(key.type, "day0-absent.invalid."))
        return self.signer.send(zone, rehearsal)

    def require_writable(self, zone: str, keys: list[Key]) -> None:
        at_once = self.signer.message_bytes // REHEARSAL_BYTES
        for start in range(0, len(keys), at_once):
            batch = keys[start : start + at_once]
            reply = self._rehearse(zone, batch)
            if reply.code != "NOERROR":
                self.findings.append(self._explain_rehearsal(zone, batch, reply.code).finding)
                return
            if not reply.is_verified:
                message = f"the server's reply cannot be verified, so it is not known that {self.signer.who} may write"
                self.warn("privileges", zone, message, "nothing: each write is read back")

    def _explain_rehearsal(self, zone: str, keys: list[Key], code: str) -> FindingError:
        primary = plain_name(self._look_up(Key(zone, "SOA"))[0].split()[0])
        use_primary = f"set `dns.address` to the zone's primary (its SOA record names {primary})"
        if self.queries.is_surely_a_copy(zone):
            return self.refusal("privileges", zone, "this server holds only a copy of the zone", use_primary)
        replies = concurrently(lambda key: self._rehearse(zone, [key]), keys, CONNECTIONS)
        refused = [key for key in keys if replies[key].code != "NOERROR"]
        if 0 < len(refused) < len(keys):
            return self._not_allowed(zone, format_list(refused), code)
        what = format_list(refused) if refused and self._uses_kerberos else "the zone"
        return self._not_allowed(zone, what, code, f"; or, if this server is a secondary, {use_primary}")

    def _not_allowed(self, zone: str, what: str, code: str, other_fix: str = "") -> FindingError:
        message = f"the server does not let {self.signer.who} update {what} ({code})"
        return self.refusal("privileges", zone, message, self.signer.how_to_allow + other_fix)

    def write(self, zone: str, writes: Writes) -> None:
        batch: Writes = {}
        size = 0
        for key, rrset in writes.items():
            texts = _texts(key, rrset)
            record_count = len(texts) + 2  # with the condition and the deletion
            cost = record_count * (len(key.name) + 16) + sum(map(len, texts))
            if batch and size + cost > self.signer.message_bytes:
                self._send(zone, batch)
                batch, size = {}, 0
            batch[key] = rrset
            size += cost
        self._send(zone, batch)

    def _send(self, zone: str, writes: Writes) -> None:
        update = dns.update.UpdateMessage(zone)
        for key, rrset in writes.items():
            if key in self._absent:  # so that a record someone made meanwhile is never overwritten
                self._absent.remove(key)
                update.absent(key.name + ".", key.type)
            update.delete(key.name + ".", key.type)
            if rrset:
                update.add(key.name + ".", rrset.ttl, key.type, *_texts(key, rrset))
        reply = self.signer.send(zone, update)
        if reply.code == "YXRRSET":
            raise self.refusal("conflict", zone, "someone else changed the zone during this run", "run again")
        if reply.code != "NOERROR":
            raise self._not_allowed(zone, format_list(writes), reply.code, "; then run again")
        if self._uses_kerberos or not reply.is_verified:
            self._read_back(zone, writes)

    def _read_back(self, zone: str, writes: Writes) -> None:
        self.queries.forget([*writes, *map(_made_up_child, writes)])
        self._exists.clear()
        self.read_ahead(list(writes))
        if wrong := [key for key, rrset in writes.items() if not _is_same(self.read(key).get(key), rrset)]:
            message = f"the server seemed to take the update, but does not serve it for {format_list(wrong)}"
            fix = "see the server's log, and check that nothing else answers at `dns.address`; then run again"
            raise self.refusal("not_served", zone, message, fix)


def _texts(key: Key, rrset: RRset | None) -> list[str]:
    return [zone_text(key.type, value) for value in rrset.values] if rrset else []


def _is_same(found: RRset | None, written: RRset | None) -> bool:
    return sorted(found.values if found else ()) == sorted(written.values if written else ())

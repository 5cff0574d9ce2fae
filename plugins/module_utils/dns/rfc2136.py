"""Records on any name server that takes signed dynamic updates."""

from __future__ import annotations

import socket
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

from ansible.module_utils.basic import missing_required_lib

from ..arguments import COMMON, RECORDS, text
from ..changes import Item
from ..concurrency import concurrently
from ..findings import Refusal, listed
from ..rrsets import Key, is_reverse, plain_name, plain_value, zone_text
from .indexed import IndexedZones, RRset, Writes, ZoneOptions

try:
    import dns.exception
    import dns.flags
    import dns.message
    import dns.query
    import dns.rcode
    import dns.rdatatype
    import dns.tsig
    import dns.update

    HAS_DNSPYTHON = True
except ImportError:
    HAS_DNSPYTHON = False

TIMEOUT = 15
CONNECTIONS = 16  # PowerDNS serves 20 at a time, and makes the rest wait
MESSAGE_BYTES = 60_000
REHEARSED_AT_ONCE = 200  # of the longest names, they fit in one message
NO_SUCH_VALUE = {"A": "240.0.0.0", "AAAA": "100::", "SRV": "0 0 0 day0-absent.invalid."}
ALGORITHMS = ["hmac-md5", "hmac-sha1", "hmac-sha224", "hmac-sha256", "hmac-sha384", "hmac-sha512"]


class Rfc2136Options(ZoneOptions):
    address: str
    port: int
    key_name: str
    key_secret: str
    key_algorithm: str


def _zone_question(name: str) -> Key:
    return Key(name.removeprefix("*."), "SOA")


def _made_up_child(key: Key) -> Key:
    return Key(f"day0-absent.{key.name}", key.type)


class Rfc2136(IndexedZones):
    params: Rfc2136Options
    arguments = {
        **COMMON,
        **RECORDS,
        "address": text(required=True),
        "port": {"type": "int", "default": 53},
        "key_name": text(required=True, no_log=False),
        "key_secret": text(required=True, no_log=True),
        "key_algorithm": text(default="hmac-sha256", choices=ALGORITHMS),
    }

    def observe(self) -> Iterator[Item]:
        if not HAS_DNSPYTHON:
            fix = "run `pip install dnspython` for the Python that runs Ansible"
            raise Refusal("platform.library", "dnspython", missing_required_lib("dnspython"), fix)
        self.server = f"{self.params['address']} port {self.params['port']}"
        self._answers: dict[Key, dns.message.Message] = {}
        self._absent: set[Key] = set()
        return super().observe()

    @cached_property
    def _key(self) -> dns.tsig.Key:
        algorithm = self.params["key_algorithm"].replace("hmac-md5", "hmac-md5.sig-alg.reg.int")
        try:
            return dns.tsig.Key(self.params["key_name"], self.params["key_secret"], algorithm)
        except (ValueError, dns.exception.DNSException):
            message = "the key's name is not a DNS name, or its secret is not base64"
            raise Refusal("platform.credentials", self.server, message, "correct day0_credentials.rfc2136") from None

    @contextmanager
    def _connection(self) -> Iterator[socket.socket]:
        """Turns what goes wrong on it into refusals. None is kept open, since servers soon close an idle one."""
        try:
            with socket.create_connection((self.params["address"], self.params["port"]), TIMEOUT) as connection:
                connection.setblocking(False)  # as dnspython requires
                yield connection
        except (dns.tsig.PeerError, dns.tsig.BadSignature, dns.tsig.BadTime) as error:
            fix = "check the key's name, secret and algorithm, and both clocks"
            raise Refusal("platform.credentials", self.server, f"the server refused the key ({error})", fix) from None
        except (OSError, EOFError, dns.exception.DNSException) as error:
            fix = "check `dns.address`, and that TCP reaches it; then run again"
            raise Refusal("platform.unreachable", self.server, f"it does not answer ({error})", fix) from None

    def _exchange(self, message: dns.message.Message, connection: socket.socket) -> dns.message.Message:
        """Queries are signed too, so that a server with views shows the one that the key updates."""
        message.use_tsig(self._key)
        return dns.query.tcp(message, connection.getpeername()[0], TIMEOUT, sock=connection)

    def _ask_in_turn(self, questions: Iterable[Key]) -> None:
        with self._connection() as connection:
            for key in questions:
                self._answers[key] = self._exchange(dns.message.make_query(key.name, key.type, flags=0), connection)

    def _ask_at_once(self, questions: Iterable[Key]) -> None:
        new = [key for key in dict.fromkeys(questions) if key not in self._answers]
        shares = [tuple(new[start::CONNECTIONS]) for start in range(min(len(new), CONNECTIONS))]
        concurrently(self._ask_in_turn, shares, CONNECTIONS)

    def read_ahead(self, keys: list[Key]) -> None:
        self._ask_at_once([*(_zone_question(key.name) for key in keys), *keys])
        self._ask_at_once(_made_up_child(key) for key in keys if self._answers[key].answer)

    def _ask(self, key: Key) -> dns.message.Message:
        if key not in self._answers:
            self._ask_in_turn([key])
        if self._answers[key].rcode() == dns.rcode.SERVFAIL:
            raise self.refusal("server", self.server, f"it fails to answer for {key.name}", "repair that zone")
        return self._answers[key]

    def zone_of(self, name: str) -> str | None:
        answer = self._ask(_zone_question(name))
        if any(rrset.rdtype == dns.rdatatype.CNAME for rrset in answer.answer):
            return self.zone_of(name.partition(".")[2])
        if not answer.flags & dns.flags.AA:
            return None
        for rrset in (*answer.answer, *answer.authority):
            # BIND's built-in empty zones for private ranges name no contact.
            if rrset.rdtype == dns.rdatatype.SOA and not (is_reverse(name) and str(rrset[0].rname) == "."):
                return plain_name(str(rrset.name))
        return None

    def _at(self, key: Key) -> dict[str, RRset]:
        """By type."""
        found = {}
        for rrset in self._ask(key).answer:
            if plain_name(str(rrset.name)) == key.name:
                kind = dns.rdatatype.to_text(rrset.rdtype)
                found[kind] = RRset(sorted(plain_value(kind, str(value)) for value in rrset), rrset.ttl)
        return found

    def read(self, key: Key) -> Mapping[Key, RRset]:
        found = self._at(key)
        if found and self._comes_from_wildcard(key, found):
            found = {}
        if not found:
            self._absent.add(key)
        return {Key(key.name, kind): rrset for kind, rrset in found.items()}

    def _comes_from_wildcard(self, key: Key, found: dict[str, RRset]) -> bool:
        """Below a name that exists no wildcard applies, so a made-up child answers only if this name is made up too."""
        return self._at(_made_up_child(key)) == found

    def _answer_to(self, update: dns.update.UpdateMessage) -> dns.rcode.Rcode:
        with self._connection() as connection:
            return self._exchange(update, connection).rcode()

    def _rehearse(self, zone: str, keys: list[Key]) -> dns.rcode.Rcode:
        """A policy judges each name and type in an update. Deleting a value that is not there changes nothing."""
        rehearsal = dns.update.UpdateMessage(zone)
        for key in keys:
            rehearsal.delete(key.name + ".", key.type, NO_SUCH_VALUE.get(key.type, "day0-absent.invalid."))
        return self._answer_to(rehearsal)

    def require_writable(self, zone: str, keys: list[Key]) -> None:
        for start in range(0, len(keys), REHEARSED_AT_ONCE):
            batch = keys[start : start + REHEARSED_AT_ONCE]
            if (code := self._rehearse(zone, batch)) == dns.rcode.NOERROR:
                continue
            codes = concurrently(lambda key: self._rehearse(zone, [key]), batch, CONNECTIONS)
            refused = [key for key in batch if codes[key] != dns.rcode.NOERROR]
            what = listed(refused) if 0 < len(refused) < len(batch) else "the zone"
            message = f"the server does not let this key update {what} ({dns.rcode.to_text(code)})"
            self.fault("privileges", zone, message, "allow the key in the zone's `allow-update` or `update-policy`")
            return

    def write(self, zone: str, writes: Writes) -> None:
        update, size = dns.update.UpdateMessage(zone), 0
        for key, rrset in writes.items():
            texts = [zone_text(key.type, value) for value in rrset.values] if rrset else []
            record_count = len(texts) + 2  # with the condition and the deletion
            cost = record_count * (len(key.name) + 16) + sum(map(len, texts))
            if size + cost > MESSAGE_BYTES:
                self._send(zone, update)
                update, size = dns.update.UpdateMessage(zone), 0
            size += cost
            if key in self._absent:  # so that a record someone made meanwhile is never overwritten
                self._absent.remove(key)
                update.absent(key.name + ".", key.type)
            update.delete(key.name + ".", key.type)
            if rrset:
                update.add(key.name + ".", rrset.ttl, key.type, *texts)
        self._send(zone, update)

    def _send(self, zone: str, update: dns.update.UpdateMessage) -> None:
        code = self._answer_to(update)
        if code == dns.rcode.YXRRSET:
            raise self.refusal("conflict", zone, "someone else changed the zone during this run", "run again")
        if code != dns.rcode.NOERROR:
            fix = "allow the key to change these names, and TXT under the cluster's domain"
            raise self.refusal("privileges", zone, f"the server refused the update ({dns.rcode.to_text(code)})", fix)

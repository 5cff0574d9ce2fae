"""Records on any name server that takes signed dynamic updates."""

from __future__ import annotations

import socket
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from ansible.module_utils.basic import missing_required_lib

from ..arguments import COMMON, RECORDS, text
from ..changes import Item
from ..findings import Refusal
from ..rrsets import Key, is_reverse, plain_name, plain_value, zone_text
from .indexed import IndexedZones, RRset, Writes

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
MESSAGE_BYTES = 60_000
ALGORITHMS = ["hmac-md5", "hmac-sha1", "hmac-sha224", "hmac-sha256", "hmac-sha384", "hmac-sha512"]


class Rfc2136(IndexedZones):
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
        self._answers: dict[Key, Any] = {}
        self._absent: set[Key] = set()
        return super().observe()

    @cached_property
    def _key(self) -> Any:
        algorithm = self.params["key_algorithm"].replace("hmac-md5", "hmac-md5.sig-alg.reg.int")
        try:
            return dns.tsig.Key(self.params["key_name"], self.params["key_secret"], algorithm)
        except (ValueError, dns.exception.DNSException):
            message = "the key's name is not a DNS name, or its secret is not base64"
            raise Refusal("platform.credentials", self.server, message, "correct day0_credentials.rfc2136") from None

    @cached_property
    def _connection(self) -> socket.socket:
        connection = socket.create_connection((self.params["address"], self.params["port"]), TIMEOUT)
        connection.setblocking(False)  # as dnspython requires
        return connection

    def _exchange(self, message: Any) -> Any:
        """Queries are signed too, so that a server with views shows the one that the key updates."""
        message.use_tsig(self._key)
        try:
            return dns.query.tcp(message, self._connection.getpeername()[0], TIMEOUT, sock=self._connection)
        except (dns.tsig.PeerError, dns.tsig.BadSignature, dns.tsig.BadTime) as error:
            fix = "check the key's name, secret and algorithm, and both clocks"
            raise Refusal("platform.credentials", self.server, f"the server refused the key ({error})", fix) from None
        except (OSError, EOFError, dns.exception.DNSException) as error:
            fix = "check `dns.address`, and that TCP reaches it; then run again"
            raise Refusal("platform.unreachable", self.server, f"it does not answer ({error})", fix) from None

    def _ask(self, key: Key) -> Any:
        if key not in self._answers:
            answer = self._exchange(dns.message.make_query(key.name, key.type, flags=0))
            if answer.rcode() == dns.rcode.SERVFAIL:
                raise self.refusal("server", self.server, f"it fails to answer for {key.name}", "repair that zone")
            self._answers[key] = answer
        return self._answers[key]

    def zone_of(self, name: str) -> str | None:
        answer = self._ask(Key(name.removeprefix("*."), "SOA"))
        if any(rrset.rdtype == dns.rdatatype.CNAME for rrset in answer.answer):
            return self.zone_of(name.partition(".")[2])
        for rrset in (*answer.answer, *answer.authority) if answer.flags & dns.flags.AA else ():
            # BIND's built-in empty zones for private ranges name no contact.
            if rrset.rdtype == dns.rdatatype.SOA and not (is_reverse(name) and str(rrset[0].rname) == "."):
                return plain_name(str(rrset.name))
        return None

    def _at(self, key: Key) -> dict[str, RRset]:
        rrsets = (rrset for rrset in self._ask(key).answer if plain_name(str(rrset.name)) == key.name)
        by_type = {dns.rdatatype.to_text(rrset.rdtype): rrset for rrset in rrsets}
        return {
            kind: RRset(sorted(plain_value(kind, str(v)) for v in rrset), rrset.ttl) for kind, rrset in by_type.items()
        }

    def read(self, key: Key) -> Mapping[Key, RRset]:
        found = self._at(key)
        if found and self._comes_from_wildcard(key, found):
            found = {}
        if not found:
            self._absent.add(key)
        return {Key(key.name, kind): rrset for kind, rrset in found.items()}

    def _comes_from_wildcard(self, key: Key, found: dict[str, RRset]) -> bool:
        """Below a name that exists no wildcard applies, so a made-up child answers only if this name is made up too."""
        return self._at(Key(f"day0-absent.{key.name}", key.type)) == found

    def require_writable(self, zone: str) -> None:
        rehearsal = dns.update.UpdateMessage(zone)
        rehearsal.present(zone + ".", "SOA")  # a condition alone changes nothing
        if (code := self._exchange(rehearsal).rcode()) != dns.rcode.NOERROR:
            message = f"the server does not let this key update the zone ({dns.rcode.to_text(code)})"
            self.fault("privileges", zone, message, "allow the key in the zone's `allow-update` or `update-policy`")

    def write(self, zone: str, writes: Writes) -> None:
        update, size = dns.update.UpdateMessage(zone), 0
        for key, rrset in writes.items():
            texts = [zone_text(key.type, value) for value in rrset.values] if rrset else []
            cost = sum(len(key.name) + len(value) + 16 for value in ("", "", *texts))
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

    def _send(self, zone: str, update: Any) -> None:
        code = self._exchange(update).rcode()
        if code == dns.rcode.YXRRSET:
            raise self.refusal("conflict", zone, "someone else changed the zone during this run", "run again")
        if code != dns.rcode.NOERROR:
            fix = "allow the key to change these names, and TXT under the cluster's domain"
            raise self.refusal("privileges", zone, f"the server refused the update ({dns.rcode.to_text(code)})", fix)

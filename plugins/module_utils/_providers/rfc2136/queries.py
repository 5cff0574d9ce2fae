"""Reads a name server's zones by plain queries, since few allow a transfer."""

from __future__ import annotations

import copy
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress

from ..._core.concurrency import concurrently
from ..._core.findings import FindingError
from ..._dns.delegations import Unserved, delegated, parents
from ..._dns.indexed import RRset
from ..._dns.rrsets import Key, is_reverse, is_under, plain_name, plain_value
from .connection import Server, Unsigned

with suppress(ImportError):  # the provider reports it
    import dns.edns
    import dns.flags
    import dns.message
    import dns.rcode
    import dns.rdatatype
    import dns.update

CONNECTIONS = 16  # PowerDNS serves 20 at a time, and makes the rest wait


def zone_question(name: str) -> Key:
    return Key(name.removeprefix("*."), "SOA")


class Queries:
    """Each question is asked once."""

    def __init__(self, server: Server, sign: Callable[[dns.message.Message], None]) -> None:
        self._server, self._sign = server, sign
        self._answers: dict[Key, dns.message.Message] = {}
        self._codes_for_updates: dict[str, dns.rcode.Rcode] = {}

    def _exchange(self, message: dns.message.Message, connection: socket.socket | None = None) -> dns.message.Message:
        self._sign(signed := copy.copy(message))
        try:
            return self._server.exchange(signed, connection)
        except Unsigned:
            # Knot signs nothing for a zone that it lacks, and dnspython 2.9 does not show such a reply.
            reply = self._server.exchange(message, connection)
            if reply.rcode() not in (dns.rcode.REFUSED, dns.rcode.NOTAUTH):
                raise
            return reply

    def _ask_in_turn(self, questions: Iterable[Key]) -> None:
        with self._server.connection() as connection:
            for key in questions:
                self._answers[key] = self._exchange(dns.message.make_query(key.name, key.type, flags=0), connection)

    def ask_at_once(self, questions: Iterable[Key]) -> None:
        new = [key for key in dict.fromkeys(questions) if key not in self._answers]
        shares = [tuple(new[start::CONNECTIONS]) for start in range(min(len(new), CONNECTIONS))]
        concurrently(self._ask_in_turn, shares, CONNECTIONS)

    def forget(self, questions: Iterable[Key]) -> None:
        for key in questions:
            self._answers.pop(key, None)
            self._answers.pop(Key(key.name, "CNAME"), None)

    def _ask(self, key: Key) -> dns.message.Message:
        self.ask_at_once([key])
        if (code := dns.rcode.to_text(self._answers[key].rcode())) in ("NOERROR", "NXDOMAIN", "REFUSED"):
            return self._answers[key]
        # Samba fails on an alias whose target lies outside its zones, unless it is asked for the alias itself.
        self.ask_at_once([alias := Key(key.name, "CNAME")])
        if self._answers[alias].answer:
            return self._answers[alias]
        message = f"it fails to answer for {key.name} ({code})"
        raise FindingError("dns.server", self._server.title, message, "repair that zone")

    def at(self, key: Key) -> dict[str, RRset]:
        """By type."""
        reply, found = self._ask(key), {}
        if not reply.answer and reply.rcode() == dns.rcode.NOERROR and key.type in ("PTR", "SRV", "TXT"):
            reply = self._ask(Key(key.name, "CNAME"))  # Samba shows an alias only to a question for an address
        for rrset in reply.answer:
            if plain_name(str(rrset.name)) == key.name:
                kind = dns.rdatatype.to_text(rrset.rdtype)
                found[kind] = RRset(sorted(plain_value(kind, str(value)) for value in rrset), rrset.ttl)
        return found

    def values(self, key: Key) -> list[str]:
        return self.at(key).get(key.type, RRset([], 0)).values

    def zone_of(self, name: str) -> str | None:
        answer = self._ask(zone_question(name))
        if any(rrset.rdtype == dns.rdatatype.CNAME for rrset in answer.answer):
            return self.zone_of(name.partition(".")[2])
        if not answer.flags & dns.flags.AA:
            return None
        for rrset in (*answer.answer, *answer.authority):
            # BIND's built-in empty zones for private ranges name no contact.
            if rrset.rdtype == dns.rdatatype.SOA and not (is_reverse(name) and str(rrset[0].rname) == "."):
                return plain_name(str(rrset.name))
        return None

    def delegation_of(self, name: str) -> Unserved | None:
        """A server with a cache also refers to zones that it has nothing to do with."""
        for rrset in self._ask(zone_question(name)).authority:
            cut = plain_name(str(rrset.name))
            is_referral = rrset.rdtype == dns.rdatatype.NS and "." in cut and is_under(name, cut)
            if is_referral and self.zone_of(cut.partition(".")[2]):
                return delegated(cut, map(str, rrset))
        return None

    def hidden_zone_of(self, name: str) -> Unserved | None:
        """A server refuses a query both when it lacks the zone, and when it may not tell us. An update tells which."""
        if self._ask(zone_question(name)).rcode() != dns.rcode.REFUSED:
            return None
        allow = "let this machine or its key query the zone, as in `allow-query { key NAME; ... }`"
        if_absent = self._code_for_update("day0-absent.invalid")
        for zone in parents(name):
            if self._code_for_update(zone) != if_absent:
                return Unserved(zone, "the server has this zone, but refuses queries for", allow)
        if if_absent == dns.rcode.NOTAUTH:
            return None
        return Unserved(self._server.title, "it refuses queries for", f"{allow}; create the zone if there is none")

    def _code_for_update(self, zone: str) -> dns.rcode.Rcode:
        """An empty one."""
        if zone not in self._codes_for_updates:
            self._codes_for_updates[zone] = self._exchange(dns.update.UpdateMessage(zone)).rcode()
        return self._codes_for_updates[zone]

    def is_surely_a_copy(self, zone: str) -> bool:
        """A secondary counts down to the expiry of its copy (RFC 7314). Not every server tells."""
        asks_expiry = dns.edns.GenericOption(dns.edns.OptionType.EXPIRE, b"")
        reply = self._exchange(dns.message.make_query(zone, "SOA", flags=0, options=[asks_expiry]))
        left = [option.to_wire() or b"" for option in reply.options if option.otype == asks_expiry.otype]
        return bool(left and reply.answer) and int.from_bytes(left[0], "big") < reply.answer[0][0].expire

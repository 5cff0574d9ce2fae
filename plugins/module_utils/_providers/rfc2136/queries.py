"""Reads a DNS server's zones by plain queries, since few servers allow a zone transfer."""

from __future__ import annotations

import copy
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress

from ..._core.checks import dns_updates
from ..._core.concurrency import concurrently
from ..._core.findings import FindingError
from ..._dns.delegations import UnservedZone, delegated
from ..._dns.indexed import RRset
from ..._dns.rrsets import Key, is_reverse, is_under, parents, plain_name, plain_value
from .connection import Rfc2136Server, UnsignedReplyError

with suppress(ImportError):  # the provider reports it
    import dns.edns
    import dns.flags
    import dns.message
    import dns.rcode
    import dns.rdatatype
    import dns.update

CONNECTIONS = 16  # PowerDNS serves 20 at a time, and makes the rest wait


def soa_key(name: str) -> Key:
    """Return the query whose reply says which zone holds a name."""
    return Key(name.removeprefix("*."), "SOA")


def primary_in(soa_values: list[str]) -> str:
    """Return the name of the primary server, from the values of a zone's SOA record."""
    return plain_name(soa_values[0].split()[0])


class ZoneReader:
    """Answers what the provider needs to know about a server's zones. Each query is sent only once."""

    def __init__(self, server: Rfc2136Server, sign: Callable[[dns.message.Message], None]) -> None:
        self._server, self._sign = server, sign
        self._replies: dict[Key, dns.message.Message] = {}
        self._update_codes: dict[str, dns.rcode.Rcode] = {}

    def prefetch(self, keys: Iterable[Key]) -> None:
        """Send the queries that have no reply yet, over several connections at once."""
        new = [key for key in dict.fromkeys(keys) if key not in self._replies]
        batches = [tuple(new[start::CONNECTIONS]) for start in range(min(len(new), CONNECTIONS))]
        concurrently(self._query_in_turn, batches, CONNECTIONS)

    def forget(self, keys: Iterable[Key]) -> None:
        """Drop the stored replies for keys that were written, so that they are queried again."""
        for key in keys:
            self._replies.pop(key, None)
            self._replies.pop(Key(key.name, "CNAME"), None)

    def records_by_type(self, key: Key) -> dict[str, RRset]:
        """Return what a query for a key finds at its very name: records of its type, or a CNAME."""
        reply = self._reply_for(key)
        if not reply.answer and reply.rcode() == dns.rcode.NOERROR and key.type in ("PTR", "SRV", "TXT"):
            reply = self._reply_for(Key(key.name, "CNAME"))  # Samba shows an alias only to a query for an address
        found = {}
        for rrset in reply.answer:
            if plain_name(str(rrset.name)) == key.name:
                record_type = dns.rdatatype.to_text(rrset.rdtype)
                found[record_type] = RRset(sorted(plain_value(record_type, str(value)) for value in rrset), rrset.ttl)
        return found

    def values(self, key: Key) -> list[str]:
        return self.records_by_type(key).get(key.type, RRset([], 0)).values

    def zone_of(self, name: str) -> str | None:
        """Return the zone that holds a name, if this server is authoritative for it."""
        reply = self._reply_for(soa_key(name))
        if any(rrset.rdtype == dns.rdatatype.CNAME for rrset in reply.answer):
            return self.zone_of(name.partition(".")[2])
        if not reply.flags & dns.flags.AA:
            return None
        for rrset in (*reply.answer, *reply.authority):
            # BIND's built-in empty zones for private ranges name no contact.
            if rrset.rdtype == dns.rdatatype.SOA and not (is_reverse(name) and str(rrset[0].rname) == "."):
                return plain_name(str(rrset.name))
        return None

    def delegation_of(self, name: str) -> UnservedZone | None:
        """Return the delegation by which one of this server's own zones hands a name on."""
        for rrset in self._reply_for(soa_key(name)).authority:
            zone = plain_name(str(rrset.name))
            is_referral = rrset.rdtype == dns.rdatatype.NS and "." in zone and is_under(name, zone)
            # A server with a cache also refers to zones that it has nothing to do with.
            if is_referral and self.zone_of(zone.partition(".")[2]):
                return delegated(zone, map(str, rrset))
        return None

    def unreadable_zone_of(self, name: str) -> UnservedZone | None:
        """Return the reason if the server may have a name's zone, and does not let us query it.

        A server refuses a query both when it lacks the zone, and when it may not tell us. An update tells which.
        """
        if self._reply_for(soa_key(name)).rcode() != dns.rcode.REFUSED:
            return None
        code_for_absent_zone = self._code_for_empty_update("day0-absent.invalid")
        for zone in parents(name):
            if self._code_for_empty_update(zone) != code_for_absent_zone:
                return UnservedZone(
                    zone,
                    dns_updates.ZONE_QUERIES_REFUSED,
                    dns_updates.OPTIONAL_ZONE_QUERIES_REFUSED,
                    is_unreadable=True,
                )
        if code_for_absent_zone == dns.rcode.NOTAUTH:
            return None
        return UnservedZone(
            self._server.label, dns_updates.QUERIES_REFUSED, dns_updates.OPTIONAL_QUERIES_REFUSED, is_unreadable=True
        )

    def is_surely_a_copy(self, zone: str) -> bool:
        """Return True if the server counts down to a zone's expiry, as a secondary does. Not all tell (RFC 7314)."""
        expire_option = dns.edns.GenericOption(dns.edns.OptionType.EXPIRE, b"")
        reply = self._exchange(dns.message.make_query(zone, "SOA", flags=0, options=[expire_option]))
        for option in reply.options:
            if option.otype == expire_option.otype and reply.answer:
                seconds_left = int.from_bytes(option.to_wire() or b"", "big")
                return bool(seconds_left < reply.answer[0][0].expire)
        return False

    def _reply_for(self, key: Key) -> dns.message.Message:
        self.prefetch([key])
        status = dns.rcode.to_text(self._replies[key].rcode())
        if status in ("NOERROR", "NXDOMAIN", "REFUSED"):
            return self._replies[key]
        # Samba fails on an alias whose target lies outside its zones, unless it is asked for the alias itself.
        alias = Key(key.name, "CNAME")
        self.prefetch([alias])
        if self._replies[alias].answer:
            return self._replies[alias]
        raise FindingError(dns_updates.QUERY_FAILED.about(self._server.label, name=key.name, status=status))

    def _code_for_empty_update(self, zone: str) -> dns.rcode.Rcode:
        if zone not in self._update_codes:
            self._update_codes[zone] = self._exchange(dns.update.UpdateMessage(zone)).rcode()
        return self._update_codes[zone]

    def _query_in_turn(self, keys: Iterable[Key]) -> None:
        with self._server.connection() as connection:
            for key in keys:
                self._replies[key] = self._exchange(dns.message.make_query(key.name, key.type, flags=0), connection)

    def _exchange(self, message: dns.message.Message, connection: socket.socket | None = None) -> dns.message.Message:
        signed = copy.copy(message)
        self._sign(signed)
        try:
            return self._server.exchange(signed, connection)
        except UnsignedReplyError:
            # Knot signs nothing for a zone that it lacks, and dnspython 2.9 does not show such a reply.
            reply = self._server.exchange(message, connection)
            if reply.rcode() not in (dns.rcode.REFUSED, dns.rcode.NOTAUTH):
                raise
            return reply

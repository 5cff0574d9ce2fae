"""How messages to a DNS server are signed, and the signer that uses a shared key (TSIG)."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import suppress
from typing import ClassVar, NamedTuple

from ..._core.checks import dns_updates
from ..._core.findings import Finding, FindingError
from ..._dns.rrsets import Key
from .connection import Rfc2136Server

with suppress(ImportError):  # the provider reports it
    import dns.exception
    import dns.message
    import dns.rcode
    import dns.tsig
    import dns.update


class UpdateReply(NamedTuple):
    status: str  # the response code, such as NOERROR
    is_verified: bool  # it has the server's signature


class UpdateSigner(ABC):
    """One way of proving to a DNS server who we are: a shared key, or a Kerberos account.

    A signer also words the error for an update that the server denies, since the fix depends on the credentials.
    """

    largest_message: ClassVar[int]  # in bytes

    @abstractmethod
    def sign_query(self, query: dns.message.Message) -> None:
        """Add a signature to a query, if the server needs one."""

    @abstractmethod
    def send_update(self, zone: str, update: dns.update.UpdateMessage) -> UpdateReply:
        """Sign and send an update, and return the server's reply."""

    @abstractmethod
    def zone_denied(self, zone: str, status: str, primary: str) -> Finding:
        """Return the error for a zone that takes no update from these credentials."""

    @abstractmethod
    def records_denied(self, zone: str, keys: list[Key], status: str) -> Finding:
        """Return the error for records that these credentials may not update."""


class TsigSigner(UpdateSigner):
    largest_message = 60_000

    def __init__(self, server: Rfc2136Server, name: str, secret: str, algorithm: str) -> None:
        self._server = server
        try:
            self._key = dns.tsig.Key(name, secret, algorithm.replace("hmac-md5", "hmac-md5.sig-alg.reg.int"))
        except (ValueError, dns.exception.DNSException):
            raise FindingError(dns_updates.KEY_MALFORMED.about(server.label)) from None

    def sign_query(self, query: dns.message.Message) -> None:
        """Sign a query too, so that a server with views shows the one that the key updates."""
        query.use_tsig(self._key)

    def send_update(self, zone: str, update: dns.update.UpdateMessage) -> UpdateReply:
        update.use_tsig(self._key)
        reply = self._server.exchange(update)
        return UpdateReply(dns.rcode.to_text(reply.rcode()), reply.had_tsig)

    def zone_denied(self, zone: str, status: str, primary: str) -> Finding:
        return dns_updates.KEY_MAY_NOT_UPDATE_ZONE.about(zone, status=status, primary=primary)

    def records_denied(self, zone: str, keys: list[Key], status: str) -> Finding:
        return dns_updates.KEY_MAY_NOT_UPDATE_RECORDS.about(zone, records=keys, status=status)

"""How messages to a name server are signed, and the way with a shared key (TSIG)."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple, Protocol

from ..._core.findings import FindingError
from .connection import Server

with suppress(ImportError):  # the provider reports it
    import dns.exception
    import dns.message
    import dns.rcode
    import dns.tsig
    import dns.update

ALGORITHMS = ["hmac-md5", "hmac-sha1", "hmac-sha224", "hmac-sha256", "hmac-sha384", "hmac-sha512"]


class Reply(NamedTuple):
    code: str
    is_verified: bool


class Signer(Protocol):
    who: str  # in a message
    how_to_allow: str
    message_bytes: int

    def sign_query(self, query: dns.message.Message) -> None: ...

    def send(self, zone: str, update: dns.update.UpdateMessage) -> Reply: ...


class SharedKey:
    who = "this key"
    message_bytes = 60_000
    how_to_allow = "allow the key in the zone's `allow-update` or `update-policy`"

    def __init__(self, server: Server, name: str, secret: str, algorithm: str) -> None:
        self._server = server
        try:
            self._key = dns.tsig.Key(name, secret, algorithm.replace("hmac-md5", "hmac-md5.sig-alg.reg.int"))
        except (ValueError, dns.exception.DNSException):
            message = "the key's name is not a DNS name, or its secret is not base64"
            raise FindingError(
                "platform.credentials", server.title, message, "correct day0_credentials.rfc2136"
            ) from None

    def sign_query(self, query: dns.message.Message) -> None:
        """So that a server with views shows the one that the key updates."""
        query.use_tsig(self._key)

    def send(self, zone: str, update: dns.update.UpdateMessage) -> Reply:
        update.use_tsig(self._key)
        reply = self._server.exchange(update)
        return Reply(dns.rcode.to_text(reply.rcode()), reply.had_tsig)

"""TCP connections to one DNS server."""

from __future__ import annotations

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..._core.checks import dns_updates
from ..._core.findings import FindingError

with suppress(ImportError):  # the provider reports it
    import dns.exception
    import dns.message
    import dns.query
    import dns.tsig

TIMEOUT = 15


class UnsignedReplyError(FindingError):
    """Raised when the reply to a signed message has no signature."""


class Rfc2136Server:
    """Sends messages to one server. No connection is kept open, since servers soon close an idle one."""

    def __init__(self, address: str, port: int) -> None:
        self.address, self.port = address, port
        self.label = f"{address} port {port}"

    @contextmanager
    def connection(self) -> Iterator[socket.socket]:
        """Open a connection, and turn whatever goes wrong on it into a FindingError."""
        try:
            with socket.create_connection((self.address, self.port), TIMEOUT) as connection:
                self.address = connection.getpeername()[0]  # a name may stand for several servers
                connection.setblocking(False)  # as dnspython requires
                yield connection
        except (dns.tsig.BadTime, dns.tsig.PeerBadTime):
            raise FindingError(dns_updates.CLOCKS_DIFFER.about(self.label)) from None
        except (dns.tsig.PeerError, dns.tsig.BadSignature) as error:
            raise FindingError(dns_updates.KEY_REFUSED.about(self.label, reason=error)) from None
        except (OSError, EOFError, dns.exception.DNSException) as error:
            raise FindingError(dns_updates.UNREACHABLE.about(self.label, cause=error)) from None

    def exchange(self, message: dns.message.Message, connection: socket.socket | None = None) -> dns.message.Message:
        """Send a message and return the reply, on a new connection unless one is given."""
        if connection is None:
            with self.connection() as new_connection:
                return self.exchange(message, new_connection)
        try:
            return dns.query.tcp(message, self.address, TIMEOUT, sock=connection)
        except dns.exception.FormError as error:
            if not message.had_tsig:
                raise
            raise UnsignedReplyError(dns_updates.REPLY_NOT_SIGNED.about(self.label, reason=error)) from None

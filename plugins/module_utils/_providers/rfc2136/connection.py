"""TCP connections to one name server."""

from __future__ import annotations

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..._core.findings import FindingError

with suppress(ImportError):  # the provider reports it
    import dns.exception
    import dns.message
    import dns.query
    import dns.tsig

TIMEOUT = 15
CHECK_THE_KEY = "check the key's name, secret and algorithm; Active Directory takes no key, but a `principal`"


class Unsigned(FindingError):
    """The reply to a signed message."""


class Server:
    def __init__(self, address: str, port: int) -> None:
        self.address, self.port = address, port
        self.title = f"{address} port {port}"

    @contextmanager
    def connection(self) -> Iterator[socket.socket]:
        """Turns what goes wrong on it into refusals. None is kept open, since servers soon close an idle one."""
        try:
            with socket.create_connection((self.address, self.port), TIMEOUT) as connection:
                self.address = connection.getpeername()[0]  # a name may stand for several servers
                connection.setblocking(False)  # as dnspython requires
                yield connection
        except (dns.tsig.BadTime, dns.tsig.PeerBadTime):
            raise clocks_differ(self.title) from None
        except (dns.tsig.PeerError, dns.tsig.BadSignature) as error:
            message = f"the server refused the key ({error})"
            raise FindingError("platform.credentials", self.title, message, CHECK_THE_KEY) from None
        except (OSError, EOFError, dns.exception.DNSException) as error:
            fix = "check `dns.address`, and that TCP reaches it; then run again"
            raise FindingError("platform.unreachable", self.title, f"it does not answer ({error})", fix) from None

    def exchange(self, message: dns.message.Message, connection: socket.socket | None = None) -> dns.message.Message:
        if connection is None:
            with self.connection() as new:
                return self.exchange(message, new)
        try:
            return dns.query.tcp(message, self.address, TIMEOUT, sock=connection)
        except dns.exception.FormError as error:
            if not message.had_tsig:
                raise
            said = f"the server did not sign its reply ({error})"
            raise Unsigned("platform.credentials", self.title, said, f"{CHECK_THE_KEY}; then run again") from None


def clocks_differ(subject: str) -> FindingError:
    message = "the server's clock and this machine's are too far apart"
    return FindingError("platform.credentials", subject, message, "set both by NTP, to within five minutes")

"""Updates that are signed with Kerberos (GSS-TSIG, RFC 3645), as Active Directory wants them."""

from __future__ import annotations

import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress

from ..._core.findings import FindingError
from ..._dns.rrsets import Key, plain_name
from . import kerberos
from .connection import Server
from .signing import Reply

with suppress(ImportError):  # the provider reports it
    import dns.message
    import dns.name
    import dns.rcode
    import dns.rdataclass
    import dns.rdatatype
    import dns.rdtypes.ANY.TKEY
    import dns.tsig
    import dns.update
    import gssapi

GSS_API_MODE = 3  # of a TKEY record
KEY_SECONDS = 3600


class _Signatures:
    """Stands between dnspython and the security context, so that a reply can be read even if its signature is bad."""

    def __init__(self, context: gssapi.SecurityContext) -> None:
        self.get_signature, self._verify = context.get_signature, context.verify_signature
        self.is_verified = False

    def verify_signature(self, data: bytes, signature: bytes) -> None:
        """The data starts with the length of the request's signature, which Samba 4.17 leaves out.

        With an error, Samba and Windows send the request's own signature back, and that verifies in neither way.
        """
        for signed in (data, data[2:]):
            with suppress(gssapi.exceptions.GSSError):
                self._verify(signed, signature)
                self.is_verified = True
                return


class GssTsig:
    message_bytes = 16_000  # Samba cannot point at a name beyond 16 KiB, so it would apply more and answer SERVFAIL
    how_to_allow = (
        "a name belongs to the account that made it, even after it is deleted: give this account write access to"
        " these names, and the right to create others in the zone"
    )

    def __init__(self, server: Server, account: kerberos.Account, look_up: Callable[[Key], list[str]]) -> None:
        kerberos.require_library()
        self.who = str(account)
        self._server, self._account, self._look_up = server, account, look_up
        self._key: dns.tsig.Key | None = None
        self._one_at_a_time = threading.Lock()  # a context numbers its messages

    def sign_query(self, query: dns.message.Message) -> None:
        """Active Directory has no views by key, and takes queries from anyone."""

    def send(self, zone: str, update: dns.update.UpdateMessage) -> Reply:
        with self._one_at_a_time:
            self._key = self._key or self._agree_on_key(zone)
            signatures = _Signatures(self._key.secret)
            update.use_tsig(dns.tsig.Key(self._key.name, signatures, dns.tsig.GSS_TSIG))  # type: ignore[arg-type]
            return Reply(dns.rcode.to_text(self._server.exchange(update).rcode()), signatures.is_verified)

    def _agree_on_key(self, zone: str) -> dns.tsig.Key:
        """Each domain controller names itself in the SOA record, whichever name or address it was reached by."""
        host = plain_name(self._look_up(Key(zone, "SOA"))[0].split()[0])
        context, token = kerberos.begin_context(self._account, host, self._kdcs(host))
        key = dns.tsig.Key(dns.name.from_text(str(uuid.uuid4())), context, dns.tsig.GSS_TSIG)
        with suppress(gssapi.exceptions.GSSError):
            self._server.exchange(_offer(key, token))
            if context.complete:
                return key
        fix = f"set `dns.address` to {host}, and check that it takes secure updates and that the clocks agree"
        raise FindingError(
            "platform.credentials", self._server.title, f"it does not accept a ticket for DNS/{host}", fix
        )

    def _kdcs(self, host: str) -> list[str]:
        """The server itself, if it is one, so that this machine needs no krb5.conf and none of the domain's names."""
        services = self._look_up(Key(f"_kerberos._tcp.{self._account.realm.lower()}", "SRV"))
        if host not in (service.split()[-1] for service in services):
            return []
        return list(dict.fromkeys([self._server.address, *self._look_up(Key(host, "A"))]))


def _offer(key: dns.tsig.Key, token: bytes) -> dns.message.Message:
    """Reading the reply completes the key's context."""
    kind, now = (dns.rdataclass.ANY, dns.rdatatype.TKEY), int(time.time())
    record = dns.rdtypes.ANY.TKEY.TKEY(*kind, dns.tsig.GSS_TSIG, now, now + KEY_SECONDS, GSS_API_MODE, 0, token)
    query = dns.message.make_query(key.name, dns.rdatatype.TKEY, dns.rdataclass.ANY, flags=0)
    query.find_rrset(query.additional, key.name, *kind, create=True).add(record)
    query.keyring = dns.tsig.GSSTSigAdapter({key.name: key})
    return query

"""Updates that are signed with Kerberos (GSS-TSIG, RFC 3645), as Active Directory wants them."""

from __future__ import annotations

import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress

from ..._core.checks import dns_updates
from ..._core.findings import Finding, FindingError
from ..._dns.rrsets import Key
from . import kerberos
from .connection import Rfc2136Server
from .queries import primary_in
from .signing import UpdateReply, UpdateSigner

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


class _LenientContext:
    """Wraps a security context for dnspython, so that a reply can be read even if its signature is bad."""

    def __init__(self, context: gssapi.SecurityContext) -> None:
        self.get_signature, self._verify = context.get_signature, context.verify_signature
        self.is_verified = False

    def verify_signature(self, data: bytes, signature: bytes) -> None:
        """Set `is_verified` if a signature is good, and raise no error if it is not.

        The data starts with the length of the request's signature, which Samba 4.17 leaves out. With an error, Samba
        and Windows send the request's own signature back, and that verifies in neither way.
        """
        for signed in (data, data[2:]):
            with suppress(gssapi.exceptions.GSSError):
                self._verify(signed, signature)
                self.is_verified = True
                return


class GssTsigSigner(UpdateSigner):
    largest_message = 16_000  # Samba cannot point at a name beyond 16 KiB, so it would apply more and answer SERVFAIL

    def __init__(
        self, server: Rfc2136Server, account: kerberos.KerberosAccount, look_up: Callable[[Key], list[str]]
    ) -> None:
        kerberos.require_gssapi()
        self._server, self._account, self._look_up = server, account, look_up
        self._key: dns.tsig.Key | None = None
        self._one_at_a_time = threading.Lock()  # a context numbers its messages

    def sign_query(self, query: dns.message.Message) -> None:
        """Leave a query unsigned: Active Directory has no views by key, and takes queries from anyone."""

    def send_update(self, zone: str, update: dns.update.UpdateMessage) -> UpdateReply:
        with self._one_at_a_time:
            if self._key is None:
                self._key = self._negotiate_key(zone)
            context = _LenientContext(self._key.secret)
            update.use_tsig(dns.tsig.Key(self._key.name, context, dns.tsig.GSS_TSIG))  # type: ignore[arg-type]
            reply = self._server.exchange(update)
            return UpdateReply(dns.rcode.to_text(reply.rcode()), context.is_verified)

    def zone_denied(self, zone: str, status: str, primary: str) -> Finding:
        account = self._account
        return dns_updates.ACCOUNT_MAY_NOT_UPDATE_ZONE.about(zone, account=account, status=status, primary=primary)

    def records_denied(self, zone: str, keys: list[Key], status: str) -> Finding:
        account = self._account
        return dns_updates.ACCOUNT_MAY_NOT_UPDATE_RECORDS.about(zone, account=account, records=keys, status=status)

    def _negotiate_key(self, zone: str) -> dns.tsig.Key:
        # Each domain controller names itself in the SOA record, whichever name or address it was reached by.
        host = primary_in(self._look_up(Key(zone, "SOA")))
        context, token = kerberos.begin_context(self._account, host, self._kdc_addresses(host))
        key = dns.tsig.Key(dns.name.from_text(str(uuid.uuid4())), context, dns.tsig.GSS_TSIG)
        with suppress(gssapi.exceptions.GSSError):
            self._server.exchange(_tkey_query(key, token))
            if context.complete:
                return key
        raise FindingError(dns_updates.TICKET_NOT_ACCEPTED.about(self._server.label, host=host))

    def _kdc_addresses(self, host: str) -> list[str]:
        """Return the server's addresses if it is a KDC. This machine then needs no krb5.conf, nor the domain's DNS."""
        services = self._look_up(Key(f"_kerberos._tcp.{self._account.realm.lower()}", "SRV"))
        if host not in [service.split()[-1] for service in services]:
            return []
        return list(dict.fromkeys([self._server.address, *self._look_up(Key(host, "A"))]))


def _tkey_query(key: dns.tsig.Key, token: bytes) -> dns.message.Message:
    """Return the query that offers a Kerberos token. Reading its reply completes the key's security context."""
    class_and_type = (dns.rdataclass.ANY, dns.rdatatype.TKEY)
    now = int(time.time())
    record = dns.rdtypes.ANY.TKEY.TKEY(
        *class_and_type, dns.tsig.GSS_TSIG, now, now + KEY_SECONDS, GSS_API_MODE, 0, token
    )
    query = dns.message.make_query(key.name, dns.rdatatype.TKEY, dns.rdataclass.ANY, flags=0)
    query.find_rrset(query.additional, key.name, *class_and_type, create=True).add(record)
    query.keyring = dns.tsig.GSSTSigAdapter({key.name: key})
    return query

"""Gets a Kerberos ticket for a service. All tickets stay in memory, and the user's own cache is only read."""

from __future__ import annotations

import os
import re
import sys
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..._core.checks import dns_updates
from ..._core.findings import Finding, FindingError
from ..._core.libraries import require_version

try:
    import gssapi

    HAS_GSSAPI = True
except ImportError:
    HAS_GSSAPI = False

# The library adds this base to the error codes of RFC 4120, and to its own.
ERROR_BASE = 0x96C73A00
UNKNOWN_CLIENT, UNKNOWN_SERVER, CLIENT_REVOKED, KEY_EXPIRED, PREAUTH_FAILED, CLOCK_SKEW = 6, 7, 18, 23, 24, 37
REALM_UNKNOWN, KDC_UNREACHABLE = 154, 156


@dataclass(frozen=True)
class KerberosAccount:
    """An account in a realm. With neither a password nor a keytab, it must have a ticket already."""

    name: str
    realm: str
    password: str | None = field(repr=False)
    keytab: str | None

    def __str__(self) -> str:
        return f"{self.name}@{self.realm}"


def require_gssapi() -> None:
    require_version("gssapi")
    if not HAS_GSSAPI:
        raise FindingError(dns_updates.KERBEROS_LIBRARY_MISSING.about("gssapi", python=sys.executable))
    if not hasattr(gssapi.raw, "acquire_cred_from"):
        raise FindingError(dns_updates.KERBEROS_LIBRARY_UNSUITABLE.about("gssapi"))


def parse_account(principal: str, password: str | None, keytab: str | None) -> KerberosAccount:
    """Return the account for a principal such as `user@AD.EXAMPLE.COM`, and raise an error for any other form."""
    match = re.fullmatch(r"([^@\\]+)@([\w.-]+)", principal)
    if not match:
        # A short domain name cannot be turned into a realm, and a guess could lock someone else's account.
        user = principal.rpartition("\\")[2].partition("@")[0] or "user"
        raise FindingError(dns_updates.PRINCIPAL_WITHOUT_REALM.about(principal, user=user))
    if keytab and not (os.path.isfile(keytab) and os.access(keytab, os.R_OK)):
        raise FindingError(dns_updates.KEYTAB_UNREADABLE.about(keytab))
    return KerberosAccount(match[1], match[2].upper(), password, keytab)


def begin_context(account: KerberosAccount, host: str, kdcs: Sequence[str]) -> tuple[gssapi.SecurityContext, bytes]:
    """Start a security context with a host's DNS service, and return it with the first token to send."""
    service = _principal(f"DNS/{host}@{account.realm}")  # in full, so that the library looks up no name
    flag = gssapi.RequirementFlag
    flags = [flag.mutual_authentication, flag.integrity, flag.replay_detection]
    try:
        with _extra_kdcs(account.realm, kdcs):
            context = gssapi.SecurityContext(name=service, creds=_credentials(account), flags=flags, usage="initiate")
            return context, context.step()
    except gssapi.exceptions.GSSError as error:
        finding = _known_cause(error.min_code - ERROR_BASE, account, host) or _other_cause(error, account)
        raise FindingError(finding) from None


def _principal(name: str) -> gssapi.Name:
    return gssapi.Name(name, gssapi.NameType.kerberos_principal)


def _credentials(account: KerberosAccount) -> gssapi.Credentials:
    name = _principal(str(account))
    use = {"usage": "initiate", "mechs": [gssapi.MechType.kerberos]}
    if account.password:
        return gssapi.raw.acquire_cred_with_password(name, account.password.encode(), **use).creds
    store = {"ccache": f"MEMORY:{uuid.uuid4()}"}
    if account.keytab:
        store["client_keytab"] = f"FILE:{account.keytab}"
    else:
        _copy_users_tickets(account, store["ccache"])
    return gssapi.Credentials(name=name, store=store, **use)


def _copy_users_tickets(account: KerberosAccount, to_cache: str) -> None:
    """Copy an account's tickets from the user's cache. GSS-API cannot, and writes to whichever cache it is given."""
    require_version("krb5")
    try:
        import krb5
    except ImportError:
        raise FindingError(dns_updates.KERBEROS_LIBRARY_MISSING.about("krb5", python=sys.executable)) from None
    try:
        context = krb5.init_context()
        principal = krb5.parse_name_flags(context, str(account).encode())
        users_cache = krb5.cc_cache_match(context, principal)
        our_cache = krb5.cc_resolve(context, to_cache.encode())
        krb5.cc_initialize(context, our_cache, principal)
        for ticket in users_cache:
            krb5.cc_store_cred(context, our_cache, ticket)
    except krb5.Krb5Error:
        raise FindingError(dns_updates.NO_TICKET.about(account)) from None


@contextmanager
def _extra_kdcs(realm: str, kdcs: Sequence[str]) -> Iterator[None]:
    """Let the library try these KDCs after any in this machine's krb5.conf. Only the environment can tell it so."""
    addresses = [f"[{kdc}]" if ":" in kdc else kdc for kdc in kdcs]
    lines = ["[libdefaults]", "udp_preference_limit = 1", "[realms]", realm + " = {"]
    lines += [f"kdc = {address}" for address in addresses]
    lines += [f"master_kdc = {address}" for address in addresses]
    lines.append("}")
    before = os.environ.get("KRB5_CONFIG")
    with tempfile.NamedTemporaryFile("w", prefix="day0-krb5-") as file:
        file.write("\n".join(lines) + "\n")
        file.flush()
        os.environ["KRB5_CONFIG"] = f"{before or '/etc/krb5.conf'}:{file.name}"
        try:
            yield
        finally:
            if before is None:
                del os.environ["KRB5_CONFIG"]
            else:
                os.environ["KRB5_CONFIG"] = before


def _known_cause(code: int, account: KerberosAccount, host: str) -> Finding | None:
    """Return the finding for an error code that has a fix of its own."""
    server_realm = host.partition(".")[2].upper()
    findings = {
        UNKNOWN_CLIENT: dns_updates.UNKNOWN_ACCOUNT.about(account),
        UNKNOWN_SERVER: dns_updates.UNKNOWN_SERVICE.about(account, host=host),
        CLIENT_REVOKED: dns_updates.ACCOUNT_DISABLED.about(account),
        KEY_EXPIRED: dns_updates.PASSWORD_EXPIRED.about(account),
        PREAUTH_FAILED: dns_updates.SECRET_REFUSED.about(account, option="keytab" if account.keytab else "password"),
        CLOCK_SKEW: dns_updates.CLOCKS_DIFFER.about(host),
        REALM_UNKNOWN: dns_updates.KDC_UNKNOWN.about(account, realm=account.realm, server_realm=server_realm),
        KDC_UNREACHABLE: dns_updates.KDC_UNREACHABLE.about(account, realm=account.realm),
    }
    return findings.get(code)


def _other_cause(error: gssapi.exceptions.GSSError, account: KerberosAccount) -> Finding:
    """Return a finding with the library's own words, and the fix for the way in which the account signs in."""
    if isinstance(error, gssapi.exceptions.ExpiredCredentialsError):
        return dns_updates.TICKET_EXPIRED.about(account)
    reason = "; ".join(error.get_all_statuses(error.min_code, False))
    if account.keytab:
        return dns_updates.KEYTAB_GIVES_NO_TICKET.about(account, reason=reason, keytab=account.keytab)
    if account.password:
        return dns_updates.PASSWORD_GIVES_NO_TICKET.about(account, reason=reason)
    return dns_updates.TICKET_UNUSABLE.about(account, reason=reason)

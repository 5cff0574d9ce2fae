"""Gets a Kerberos ticket for a service. All tickets stay in memory, and the user's own cache is only read."""

from __future__ import annotations

import os
import re
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from ansible.module_utils.basic import missing_required_lib

from ..._core.findings import FindingError
from .connection import clocks_differ
from .ticket_cache import copy_tickets

try:
    import gssapi

    HAS_GSSAPI = True
except ImportError:
    HAS_GSSAPI = False

FIRST_ERROR = 0x96C73A00  # the library adds this to the error codes of RFC 4120, and to its own
CLOCK_SKEW = 37
CAUSES = {
    6: ("the domain has no such account", "correct `principal`; it takes the logon name, not the mail address"),
    7: ("the domain does not know the service {service}", "set `dns.address` to a domain controller"),
    18: ("the account is disabled, expired or locked out", "have it enabled or unlocked"),
    23: ("its password has expired, or must be changed first", "set a new password"),
    24: ("the domain refused its {secret}", "correct `{secret}` in day0_credentials.rfc2136"),
    156: ("no KDC of {realm} answers", "open TCP port 88 of the domain controller to this machine"),
    154: ("no KDC of {realm} is known", "correct the realm (the name server's is {domain}), or add it to krb5.conf"),
}


def require_library() -> None:
    if not HAS_GSSAPI:
        fix = (
            "install python3-gssapi, or run `pip install gssapi` for the Python that runs Ansible, which needs a"
            " compiler and libkrb5-dev or krb5-devel"
        )
        raise FindingError("platform.library", "gssapi", missing_required_lib("gssapi"), fix)
    if not hasattr(gssapi.raw, "acquire_cred_from"):
        message = "its Kerberos library cannot keep tickets in memory, as that of macOS cannot"
        raise FindingError("platform.library", "gssapi", message, "build gssapi with MIT Kerberos")


@dataclass(frozen=True)
class Account:
    """With neither a password nor a keytab, it must have a ticket already."""

    name: str
    realm: str
    password: str | None = field(repr=False)
    keytab: str | None

    def __str__(self) -> str:
        return f"{self.name}@{self.realm}"


def account(principal: str, password: str | None, keytab: str | None) -> Account:
    """A short domain name cannot be turned into a realm, and a guess could lock someone else's account."""
    if not (match := re.fullmatch(r"([^@\\]+)@([\w.-]+)", principal)):
        user = principal.rpartition("\\")[2].partition("@")[0] or "user"
        fix = f"write it with the domain's full DNS name, as in {user}@AD.EXAMPLE.COM"
        raise FindingError("platform.credentials", principal, "the principal names no Kerberos realm", fix)
    if keytab and not (os.path.isfile(keytab) and os.access(keytab, os.R_OK)):
        fix = "correct `keytab`, which is a path on the machine that runs Ansible"
        raise FindingError("platform.credentials", keytab, "this keytab is missing or cannot be read", fix)
    return Account(match[1], match[2].upper(), password, keytab)


def begin_context(account: Account, host: str, kdcs: Sequence[str]) -> tuple[gssapi.SecurityContext, bytes]:
    """With the DNS service of that host. Returns the first token too."""
    service = f"DNS/{host}@{account.realm}"  # in full, so that the library looks up no name
    flag = gssapi.RequirementFlag
    flags = [flag.mutual_authentication, flag.integrity, flag.replay_detection]
    try:
        with _also_trying(account.realm, kdcs):
            credentials = _credentials(account)
            context = gssapi.SecurityContext(name=_name(service), creds=credentials, flags=flags, usage="initiate")
            return context, context.step()
    except gssapi.exceptions.GSSError as error:
        raise _explained(error, account, host) from None


def _name(principal: object) -> gssapi.Name:
    return gssapi.Name(str(principal), gssapi.NameType.kerberos_principal)


def _credentials(account: Account) -> gssapi.Credentials:
    name, use = _name(account), {"usage": "initiate", "mechs": [gssapi.MechType.kerberos]}
    if account.password:
        return gssapi.raw.acquire_cred_with_password(name, account.password.encode(), **use).creds
    store = {"ccache": f"MEMORY:{uuid.uuid4()}"}
    if account.keytab:
        store["client_keytab"] = f"FILE:{account.keytab}"
    elif not copy_tickets(str(account), store["ccache"]):
        raise _without_ticket(account, "this user's cache has none")
    return gssapi.Credentials(name=name, store=store, **use)


def _without_ticket(account: Account, reason: str) -> FindingError:
    fix = f"run `kinit {account}`, or give a `password` or a `keytab`"
    return FindingError("platform.credentials", account, f"it has no valid ticket ({reason})", fix)


@contextmanager
def _also_trying(realm: str, kdcs: Sequence[str]) -> Iterator[None]:
    """After those of this machine's krb5.conf, if it has one. Only the environment can tell the library so."""
    addresses = [f"[{kdc}]" if ":" in kdc else kdc for kdc in kdcs]
    lines = [f"{key} = {address}\n" for key in ("kdc", "master_kdc") for address in addresses]
    before = os.environ.get("KRB5_CONFIG")
    with tempfile.NamedTemporaryFile("w", prefix="day0-krb5-") as file:
        file.write(f"[libdefaults]\nudp_preference_limit = 1\n[realms]\n{realm} = {{\n{''.join(lines)}}}\n")
        file.flush()
        os.environ["KRB5_CONFIG"] = f"{before or '/etc/krb5.conf'}:{file.name}"
        try:
            yield
        finally:
            del os.environ["KRB5_CONFIG"]
            os.environ.update({} if before is None else {"KRB5_CONFIG": before})


def _explained(error: gssapi.exceptions.GSSError, account: Account, host: str) -> FindingError:
    code = error.min_code - FIRST_ERROR
    if code == CLOCK_SKEW:
        return clocks_differ(host)
    if isinstance(error, gssapi.exceptions.ExpiredCredentialsError):
        said = "it has expired"
    else:
        said = "; ".join(error.get_all_statuses(error.min_code, False))
    if code in CAUSES:
        words = {
            "service": f"DNS/{host}",
            "realm": account.realm,
            "domain": host.partition(".")[2].upper(),
            "secret": "keytab" if account.keytab else "password",
        }
        message, fix = (text.format(**words) for text in CAUSES[code])
    elif account.keytab:
        message, fix = f"its keytab gives no ticket ({said})", f"compare `principal` with `klist -k {account.keytab}`"
    elif account.password:
        message, fix = f"Kerberos gives it no ticket ({said})", f"check krb5.conf, and try `kinit {account}`"
    else:
        return _without_ticket(account, said)
    return FindingError("platform.credentials", account, message, fix)

"""Chooses how to sign, by the credentials that were given."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypedDict

from ..._core.arguments import text
from ..._core.findings import FindingError, format_list
from ..._dns.rrsets import Key
from .connection import Server
from .signing import ALGORITHMS, SharedKey, Signer

CREDENTIALS = {
    "key_name": text(no_log=False),
    "key_secret": text(no_log=True),
    "key_algorithm": text(default="hmac-sha256", choices=ALGORITHMS),
    "principal": text(),
    "password": text(no_log=True),
    "keytab": {"type": "path", "no_log": False},
}
FORMS = "give `key_name` and `key_secret`; or, for Kerberos, `principal` with `password`, with `keytab`, or alone"


class Credentials(TypedDict):
    key_name: str | None
    key_secret: str | None
    key_algorithm: str
    principal: str | None
    password: str | None
    keytab: str | None


def _mistake(credentials: Credentials) -> str | None:
    given = {name: value for name, value in credentials.items() if name in CREDENTIALS and value is not None}
    of_key = [name for name in ("key_name", "key_secret") if name in given]
    of_kerberos = [name for name in ("principal", "password", "keytab") if name in given]
    if of_key and of_kerberos:
        return f"it mixes a TSIG key with Kerberos ({format_list(of_key + of_kerberos)})"
    if "password" in given and "keytab" in given:
        return "it has both a password and a keytab"
    needed = ("principal",) if of_kerberos else ("key_name", "key_secret")
    if missing := [name for name in needed if name not in given]:
        return f"it lacks {format_list(missing)}"
    if empty := [name for name, value in given.items() if not value]:
        return f"its {empty[0]} is empty"
    return None


def signer_for(credentials: Credentials, server: Server, look_up: Callable[[Key], list[str]]) -> Signer:
    if mistake := _mistake(credentials):
        raise FindingError("platform.credentials", "day0_credentials.rfc2136", mistake, FORMS)
    if not credentials["principal"]:
        name, secret = credentials["key_name"] or "", credentials["key_secret"] or ""
        return SharedKey(server, name, secret, credentials["key_algorithm"])
    from . import gss_tsig, kerberos  # they load gssapi, which nothing else needs

    account = kerberos.account(credentials["principal"], credentials["password"], credentials["keytab"])
    return gss_tsig.GssTsig(server, account, look_up)

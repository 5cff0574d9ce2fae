"""Chooses how to sign, by the credentials that were given."""

from __future__ import annotations

from collections.abc import Callable

from ..._core.checks import dns_updates
from ..._core.findings import FindingError
from ..._dns.rrsets import Key
from .connection import Rfc2136Server
from .options import Rfc2136CredentialOptions
from .signing import TsigSigner, UpdateSigner

VARIABLE = "day0_credentials.rfc2136"
TSIG_OPTIONS = ("key_name", "key_secret")
KERBEROS_OPTIONS = ("principal", "password", "keytab")


def signer_for(
    credentials: Rfc2136CredentialOptions, server: Rfc2136Server, look_up: Callable[[Key], list[str]]
) -> UpdateSigner:
    """Return the signer for a TSIG key or a Kerberos account. `look_up` queries the server."""
    _require_one_complete_form(credentials)
    if not credentials["principal"]:
        name, secret = credentials["key_name"] or "", credentials["key_secret"] or ""
        return TsigSigner(server, name, secret, credentials["key_algorithm"])
    from . import gss_tsig, kerberos  # they load gssapi, which nothing else needs

    account = kerberos.parse_account(credentials["principal"], credentials["password"], credentials["keytab"])
    return gss_tsig.GssTsigSigner(server, account, look_up)


def _require_one_complete_form(credentials: Rfc2136CredentialOptions) -> None:
    tsig = [option for option in TSIG_OPTIONS if credentials.get(option) is not None]
    kerberos = [option for option in KERBEROS_OPTIONS if credentials.get(option) is not None]
    given = tsig + kerberos
    if tsig and kerberos:
        raise FindingError(dns_updates.KEY_MIXED_WITH_KERBEROS.about(VARIABLE, options=given))
    if "password" in given and "keytab" in given:
        raise FindingError(dns_updates.PASSWORD_AND_KEYTAB.about(VARIABLE))
    required = ("principal",) if kerberos else TSIG_OPTIONS
    missing = [option for option in required if option not in given]
    if missing:
        raise FindingError(dns_updates.CREDENTIALS_INCOMPLETE.about(VARIABLE, options=missing))
    for option in given:
        if not credentials.get(option):
            raise FindingError(dns_updates.CREDENTIAL_EMPTY.about(VARIABLE, option=option))

"""Reads the user's Kerberos tickets. GSS-API cannot be used for that: it writes to whichever cache it is given."""

from __future__ import annotations

from contextlib import ExitStack, suppress
from ctypes import CDLL, byref, c_void_p

with suppress(ImportError):  # kerberos.py reports it
    import gssapi


def copy_tickets(principal: str, to_cache: str) -> bool:
    """Whether there were any, in a cache of whatever kind."""
    krb5 = CDLL(gssapi.raw.creds.__file__)  # and so the Kerberos library that gssapi was built with
    context, name, source, target = (c_void_p() for __ in range(4))
    with ExitStack() as stack:
        if krb5.krb5_init_context(byref(context)):
            return False
        stack.callback(krb5.krb5_free_context, context)
        if krb5.krb5_parse_name(context, principal.encode(), byref(name)):
            return False
        stack.callback(krb5.krb5_free_principal, context, name)
        if krb5.krb5_cc_cache_match(context, name, byref(source)):
            return False
        stack.callback(krb5.krb5_cc_close, context, source)
        if krb5.krb5_cc_resolve(context, to_cache.encode(), byref(target)):
            return False
        stack.callback(krb5.krb5_cc_close, context, target)
        return not (krb5.krb5_cc_initialize(context, target, name) or krb5.krb5_cc_copy_creds(context, source, target))

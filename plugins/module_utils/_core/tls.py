"""Trusts a CA that the user names, and explains why a certificate was not trusted."""

from __future__ import annotations

import os
import re
import ssl
from collections.abc import Mapping
from typing import Any

from .checks import api
from .findings import FindingError


def require_readable(params: Mapping[str, Any]) -> None:
    """Raise an error if a provider's options name a CA file that is needed and cannot be read."""
    path = params.get("ca_path")
    if path and params["validate_certs"] is not False and not os.access(path, os.R_OK):
        raise FindingError(api.CA_FILE_UNREADABLE.about(path))


def trust_as_named(context: ssl.SSLContext) -> ssl.SSLContext:
    """Accept a CA that lacks an extension of RFC 5280. The chain, the name and the dates are still checked.

    Python 3.13 requires those extensions by default, but private CAs often lack one: Proxmox's did until 2026.
    """
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def certificate_problem(error: Exception) -> str | None:
    """Return the reason if an untrusted certificate caused the error, however a library has wrapped it."""
    found = re.search(r"certificate verify failed: (.*?)\.? \(_ssl", str(error))
    if not found and re.search(r"hostname '[^']+' doesn't match", str(error)):  # urllib3's own check
        return "Hostname mismatch, certificate is for another name or IP address"
    return found[1] if found else None

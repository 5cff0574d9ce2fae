"""Trust in a CA that the user names, and the words for a certificate that fails."""

from __future__ import annotations

import os
import re
import ssl
from collections.abc import Mapping
from typing import Any, TypedDict

from .findings import FindingError


class TlsOptions(TypedDict):
    validate_certs: bool
    ca_path: str | None


def require_readable(params: Mapping[str, Any]) -> None:
    path = params.get("ca_path")
    if path and params["validate_certs"] is not False and not os.access(path, os.R_OK):
        fix = "copy the CA's certificate there, or correct `ca_path`"
        raise FindingError("platform.certificate", path, "this CA file is missing or unreadable", fix)


def trust_as_named(context: ssl.SSLContext) -> ssl.SSLContext:
    """Chain, name and dates are still checked.

    Python 3.13 also wants each extension in RFC 5280. Private CAs often lack one: Proxmox's did until 2026.
    """
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def untrusted(subject: str, error: Exception, fix: str) -> FindingError | None:
    """If a certificate caused the error, however a library has wrapped it."""
    found = re.search(r"certificate verify failed: (.*?)\.? \(_ssl", str(error))
    if not found:
        return None
    return FindingError("platform.certificate", subject, f"its certificate is not trusted ({found[1]})", fix)

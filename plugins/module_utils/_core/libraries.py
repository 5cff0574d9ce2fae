"""Reports a Python library that a provider needs, and that the controller lacks or has in too old a version."""

from __future__ import annotations

import re
import sys

from .checks import api
from .findings import FindingError

# By the name that pip knows. requirements.txt has the same bounds.
OLDEST_VERSIONS = {
    "dnspython": "2.3",
    "gssapi": "1.6",
    "krb5": "0.3",
    "openstacksdk": "1.0",
    "proxmoxer": "2.0",
    "pyvmomi": "8.0",
    "requests": "2.25",
}
# Later versions that do not work either, each with the version that fixed it. These replace the CAs that a user chose.
FIXED_VERSIONS = {"requests": {"2.32.0": "2.32.3", "2.32.1": "2.32.3", "2.32.2": "2.32.3"}}


def missing_library(name: str) -> FindingError:
    """Return an error that gives the command to install a library for the Python that is running."""
    return FindingError(api.LIBRARY_MISSING.about(name, python=sys.executable))


def require_version(name: str) -> None:
    """Raise an error if a library is installed in too old a version. The library itself is not imported."""
    from importlib import metadata  # it takes 20 ms to load, and most modules never get here

    try:
        installed = metadata.version(name)
    except metadata.PackageNotFoundError:
        return  # either the import reports it, or it was copied into place and has no version to read
    needed = FIXED_VERSIONS.get(name, {}).get(installed, OLDEST_VERSIONS[name])
    if _numbers(installed) < _numbers(needed):
        raise FindingError(api.LIBRARY_TOO_OLD.about(name, installed=installed, needed=needed, python=sys.executable))


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]

"""Reports a Python library that a provider needs and the controller lacks."""

from __future__ import annotations

import sys

from .checks import api
from .findings import FindingError


def missing_library(name: str) -> FindingError:
    """Return an error that gives the command to install a library for the Python that is running."""
    return FindingError(api.LIBRARY_MISSING.about(name, python=sys.executable))

"""Formats an entry of the description's `extra_flows`, for a fix that says how to keep a port open."""

from __future__ import annotations

import json
from collections.abc import Iterable


def format_extra_flow(protocol: str, port: int, sources: Iterable[str], destination: str | None) -> str:
    """Return one entry as YAML on one line, which the user can paste into the description."""
    quoted_sources = json.dumps(list(dict.fromkeys(sources)))
    return f"{{protocol: {protocol}, ports: {port}, sources: {quoted_sources}, destinations: [{destination}]}}"

"""Writes systemd units, and reads the status and the log of services."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from . import commands

UNITS = "/etc/systemd/system"
AFTER_THE_NETWORK = ("After=network-online.target", "Wants=network-online.target")
RESTART_PAUSE = "RestartSec=3"  # slow enough that systemd never gives up on a daemon whose address is late
# The first pattern is tried first, since a healthy daemon may log the words of the second too.
ERROR_PATTERNS = ("error|alert|fatal|cannot|denied|in use", "fail|exited")


def unit_lines(description: str, *service: str, ordering: Iterable[str] = AFTER_THE_NETWORK) -> list[str]:
    """Return the lines of a unit that starts at boot. `service` has the lines of its [Service] section."""
    return [
        "[Unit]",
        f"Description={description}",
        *ordering,
        "[Service]",
        *service,
        "[Install]",
        "WantedBy=multi-user.target",
    ]


def is_running() -> bool:
    """Return True if the host was booted with systemd."""
    return os.path.isdir("/run/systemd/system")


def is_active(unit: str) -> bool:
    return commands.attempt("systemctl", "is-active", unit).ok


def enablement(unit: str) -> str:
    """Return what `systemctl is-enabled` prints, such as `enabled`, `disabled` or `masked-runtime`."""
    return commands.attempt("systemctl", "is-enabled", unit).output.strip()


def logged_error(units: Iterable[str], since: float) -> str | None:
    """Return the line of these services' log that best tells what went wrong."""
    commands.attempt("journalctl", "--sync", seconds=10)  # the last lines may still be on their way
    selection = [f"--unit={unit}" for unit in units]
    log = commands.attempt("journalctl", *selection, f"--since=@{since:f}", "--lines=30", "--output=cat").output
    for pattern in ERROR_PATTERNS:
        for line in log.splitlines():
            if re.search(pattern, line, re.IGNORECASE):
                return line.strip()[:200]
    return None

"""Runs the host's own programs, with a fixed PATH and in English."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from .._core.checks import on_host
from .._core.findings import FindingError

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
ENVIRONMENT = {"PATH": PATH, "LC_ALL": "C", "DEBIAN_FRONTEND": "noninteractive"}
LONGEST_REASON = 400


class CommandFailed(FindingError):
    """Raised when one of the host's programs ends with an error."""


class CommandResult(NamedTuple):
    program: str
    ok: bool
    output: str
    errors: str

    @property
    def reason(self) -> str:
        """Return the end of what the program printed, on one line."""
        return " ".join((self.errors or self.output).split())[-LONGEST_REASON:]


def attempt(*command: str, feed: str = "", seconds: int = 120, groups: Sequence[int] | None = None) -> CommandResult:
    """Run a command that may fail or be missing, with `feed` as its input, and as a member of `groups` if given."""
    try:
        process = subprocess.run(
            command,
            input=feed,
            capture_output=True,
            text=True,
            errors="replace",
            env={**os.environ, **ENVIRONMENT},
            timeout=seconds,
            extra_groups=groups,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return CommandResult(command[0], False, "", str(error))
    return CommandResult(command[0], process.returncode == 0, process.stdout, process.stderr)


def run(*command: str, seconds: int = 120) -> str:
    """Run a command that must succeed, and return its output."""
    result = attempt(*command, seconds=seconds)
    if not result.ok:
        error = result.reason.rstrip(".")
        raise CommandFailed(on_host.COMMAND_FAILED.about(socket.gethostname(), command=" ".join(command), error=error))
    return result.output


def run_to_the_end(script: str, *units: str, seconds: int = 120) -> None:
    """Run a shell script that goes on even if this process is killed, or loses its SSH session.

    The script gets the names of the services that it works on as its arguments.
    """
    result = attempt("setsid", "--wait", "sh", "-c", f'trap "" PIPE; {script}', "sh", *units, seconds=seconds)
    if not result.ok:
        error = result.reason.rstrip(".")
        raise CommandFailed(on_host.SCRIPT_FAILED.about(socket.gethostname(), units=units, error=error))


def exists(program: str) -> bool:
    """Return True if the host has this program."""
    return shutil.which(program, path=PATH) is not None

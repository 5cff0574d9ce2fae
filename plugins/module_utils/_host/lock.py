"""Lets one run at a time work on a host, and reports the errors of that work under the host's name."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from .._core.checks import on_host
from .._core.findings import FindingError
from .._core.waiting import wait_until
from .commands import CommandFailed

LOCK = "/run/day0.lock"
LOCK_SECONDS = 300


@contextmanager
def host_lock(host: str, section: str) -> Iterator[None]:
    """Wait for any other run to end, and then keep other runs out. Only root may take the lock."""
    if os.geteuid() != 0:
        raise FindingError(on_host.NOT_ROOT.about(host, section=section))
    with open(LOCK, "w") as lock:
        if not wait_until(lambda: _try_lock(lock.fileno()), LOCK_SECONDS, interval=0.2):
            raise FindingError(on_host.BUSY.about(host, section=section))
        yield


def _try_lock(file_descriptor: int) -> bool:
    try:
        fcntl.flock(file_descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def errors_as_findings(host: str, section: str) -> Iterator[None]:
    """Turn a failed command, read or write into a finding about the host, as the inventory names it."""
    try:
        yield
    except CommandFailed as failure:
        raise FindingError(replace(failure.finding, subjects=(host,))) from None
    except OSError as error:
        if error.filename:
            finding = on_host.FILE_ERROR.about(host, section=section, path=error.filename, error=error.strerror)
        else:
            finding = on_host.SYSTEM_ERROR.about(host, section=section, error=error.strerror)
        raise FindingError(finding) from None

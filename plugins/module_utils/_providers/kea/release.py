"""Tells which keys the host's Kea understands. Before Kea is installed, it tells that of the package to come."""

from __future__ import annotations

import re
from functools import cached_property

from ..._host import commands, files, packages
from .objects import CLASS_KEYS, FORMER_CLASS_KEYS, KeaClassKeys

CLASS_KEYS_SINCE = (2, 7, 4)


class KeaRelease:
    def __init__(self, program: str, package: str) -> None:
        self.program, self.package = program, package

    @cached_property
    def _installed(self) -> tuple[int, ...]:
        return _numbers_in(commands.attempt(self.program, "-v").output)

    @property
    def can_retry_sockets(self) -> bool:
        """Return True for Kea 2.2 or later. Of the systems that we know, only Ubuntu 22.04 has an older one."""
        if not self._installed:
            return "jammy" not in (files.read("/etc/os-release") or "")
        return self._installed >= (2, 2)

    @cached_property
    def class_keys(self) -> KeaClassKeys:
        """Return the keys that this release prefers. An unknown one gets the former keys, which Kea 3.0 still reads."""
        numbers = self._installed or _numbers_in(packages.offered_version(self.package))
        return CLASS_KEYS if numbers >= CLASS_KEYS_SINCE else FORMER_CLASS_KEYS


def _numbers_in(version: str) -> tuple[int, ...]:
    """Return (3, 0, 4) for a text such as `3.0.4-1`, and an empty tuple if it does not start with a version."""
    match = re.match(r"(\d+)\.(\d+)\.(\d+)", version)
    return tuple(map(int, match.groups())) if match else ()

"""A network namespace that only this process holds, so that it and its link vanish with the process."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from ..._host import system

CLONE_NEWNET = 0x40000000
LINK = "eth0"
# A new namespace copies these from the host's.
AS_ON_A_NEW_MACHINE = (
    "ip_forward",
    *(f"conf/{of}/{name}" for of in ("all", "default") for name in ("rp_filter", "accept_redirects")),
)
Value = TypeVar("Value")


def _in_a_thread(work: Callable[[], Value]) -> Value:
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work).result()


def _libc(function: str, *arguments: int) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


class Namespace:
    def __init__(self) -> None:
        self.descriptor = _in_a_thread(self._create)
        self.path = f"/proc/{os.getpid()}/fd/{self.descriptor}"

    @staticmethod
    def _create() -> int:
        _libc("unshare", CLONE_NEWNET)
        for name in AS_ON_A_NEW_MACHINE:
            with suppress(OSError):
                Path("/proc/sys/net/ipv4", name).write_text("0")
        return os.open("/proc/thread-self/ns/net", os.O_RDONLY)

    def call(self, work: Callable[[], Value]) -> Value:
        """The sockets, threads and programs that `work` starts belong to this namespace."""

        def inside() -> Value:
            _libc("setns", self.descriptor, CLONE_NEWNET)
            return work()

        return _in_a_thread(inside)

    def ip(self, *commands: str) -> system.Outcome:
        """Goes on after a command that fails."""
        return self.call(lambda: system.attempt("ip", "-force", "-batch", "-", feed="\n".join(commands) + "\n"))

    def close(self) -> None:
        self.ip(f"link delete {LINK}")  # the kernel would do it too, but not at once
        os.close(self.descriptor)

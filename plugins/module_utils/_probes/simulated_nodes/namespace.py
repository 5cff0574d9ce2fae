"""A network namespace that only this process holds, so that it and its link vanish with the process."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from ..._host import commands

CLONE_NEWNET = 0x40000000
LINK = "eth0"
# A new namespace copies these sysctls from the host. A new machine has them at 0.
INHERITED_SYSCTLS = (
    "ip_forward",
    "conf/all/rp_filter",
    "conf/all/accept_redirects",
    "conf/default/rp_filter",
    "conf/default/accept_redirects",
)
T = TypeVar("T")


def _in_new_thread(function: Callable[[], T]) -> T:
    """Call a function in a thread of its own. A namespace belongs to a thread, so the caller's stays as it is."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function).result()


def _call_libc(function: str, *arguments: int) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


class NetworkNamespace:
    def __init__(self) -> None:
        self.file_number = _in_new_thread(self._create)
        self.path = f"/proc/{os.getpid()}/fd/{self.file_number}"

    @staticmethod
    def _create() -> int:
        _call_libc("unshare", CLONE_NEWNET)
        for name in INHERITED_SYSCTLS:
            with suppress(OSError):
                Path("/proc/sys/net/ipv4", name).write_text("0")
        return os.open("/proc/thread-self/ns/net", os.O_RDONLY)

    def call(self, function: Callable[[], T]) -> T:
        """Call a function inside this namespace. The sockets, threads and programs that it starts stay there."""

        def inside() -> T:
            _call_libc("setns", self.file_number, CLONE_NEWNET)
            return function()

        return _in_new_thread(inside)

    def ip(self, *lines: str) -> commands.CommandResult:
        """Run `ip` commands inside this namespace, and go on after one that fails."""
        return self.call(lambda: commands.attempt("ip", "-force", "-batch", "-", feed="\n".join(lines) + "\n"))

    def close(self) -> None:
        self.ip(f"link delete {LINK}")  # the kernel would do it too, but not at once
        os.close(self.file_number)

"""What a rehearsal borrows that does not vanish with its process. It is stored first, so a later run can undo it."""

from __future__ import annotations

import json
import socket
import threading
from typing import NamedTuple

from ..._core.waiting import wait_until
from ..._host import files

PATH = "/run/day0-rehearsal.json"


class BorrowedLease(NamedTuple):
    interface: str
    mac: str
    address: str  # with its prefix
    server: str
    router: str


class RehearsalState:
    def __init__(self) -> None:
        stored = json.loads(files.read(PATH) or "{}")
        # The interfaces that have our `tc` filters, each with whether we also made its queue.
        self.filtered: dict[str, bool] = stored.get("filtered", {})
        self.leases = [BorrowedLease(*lease) for lease in stored.get("leases", ())]
        self._saving = threading.Lock()

    def save(self) -> None:
        """Write the file, or remove it if there is nothing to undo."""
        with self._saving:
            text = json.dumps({"filtered": self.filtered, "leases": self.leases})
            files.write(PATH, text if self.filtered or self.leases else None)


def lock_host(timeout: float) -> socket.socket | None:
    """Take the lock that allows one rehearsal on a host. It lasts until the socket is closed, or its process dies."""
    lock = socket.socket(socket.AF_UNIX)

    def try_to_lock() -> bool:
        try:
            lock.bind("\0day0-rehearsal")
        except OSError:
            return False
        return True

    if wait_until(try_to_lock, timeout, 0.5):
        return lock
    lock.close()
    return None

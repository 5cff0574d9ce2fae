"""What a rehearsal borrows that does not vanish with its process. It is noted first, so a later run can undo it."""

from __future__ import annotations

import json
import socket
import threading
import time
from contextlib import suppress
from typing import NamedTuple

from ..._host import files

PATH = "/run/day0-rehearsal.json"


class Lease(NamedTuple):
    interface: str
    mac: str
    address: str  # with its prefix
    server: str
    router: str


class Note:
    def __init__(self) -> None:
        stored = json.loads(files.read(PATH) or "{}")
        self.filtered: dict[str, bool] = stored.get("filtered", {})  # by interface, whether we made its queue too
        self.leases = [Lease(*lease) for lease in stored.get("leases", ())]
        self._saving = threading.Lock()

    def save(self) -> None:
        with self._saving:
            text = json.dumps({"filtered": self.filtered, "leases": self.leases})
            files.write(PATH, text if self.filtered or self.leases else None)


def take_turn(seconds: float) -> socket.socket | None:
    """One rehearsal at a time on a host. The turn lasts until the socket is closed, or its process dies."""
    turn, deadline = socket.socket(socket.AF_UNIX), time.monotonic() + seconds
    while True:
        with suppress(OSError):
            turn.bind("\0day0-rehearsal")
            return turn
        if time.monotonic() > deadline:
            turn.close()
            return None
        time.sleep(0.5)

"""Says what a slow call is waiting for."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

FIRST_PAUSE, LATER_PAUSE = 4, 15


@contextmanager
def announced(work: str, show: Callable[[str], None]) -> Iterator[Callable[[str], None]]:
    """Yields a function that the work can call to say more exactly what it waits for."""
    subjects, done, started = [work], threading.Event(), time.monotonic()

    def remind() -> None:
        pause = FIRST_PAUSE
        while not done.wait(pause):
            show(f"Waiting for {subjects[-1]} ({time.monotonic() - started:.0f} s)")
            pause = LATER_PAUSE

    reminder = threading.Thread(target=remind, daemon=True)
    reminder.start()
    try:
        yield subjects.append
    finally:
        done.set()
        reminder.join()

"""Tells the user what a slow job is waiting for."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

FIRST_PAUSE, LATER_PAUSE = 4, 15  # in seconds


@contextmanager
def showing_progress(work: str, show: Callable[[str], None]) -> Iterator[Callable[[str], None]]:
    """Show a line now and then while the block runs. Yield a function by which it can say what it now waits for."""
    waits = [work]
    done = threading.Event()
    started = time.monotonic()

    def show_until_done() -> None:
        pause = FIRST_PAUSE
        while not done.wait(pause):
            show(f"Waiting for {waits[-1]} ({time.monotonic() - started:.0f} s)")
            pause = LATER_PAUSE

    thread = threading.Thread(target=show_until_done, daemon=True)
    thread.start()
    try:
        yield waits.append
    finally:
        done.set()
        thread.join()

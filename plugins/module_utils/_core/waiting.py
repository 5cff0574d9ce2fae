"""The one polling loop."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def wait_until(condition: Callable[[], T], timeout: float, interval: float = 0.05, longest_interval: float = 0) -> T:
    """Call `condition` until it returns a true value or `timeout` seconds have passed, and return its last value.

    The condition is called at least once, and once more at the deadline. With `longest_interval`, each pause is half
    as long again as the one before, up to that limit, which spares a slow API.
    """
    deadline = time.monotonic() + timeout
    while True:
        value = condition()
        remaining = deadline - time.monotonic()
        if value or remaining <= 0:
            return value
        time.sleep(min(interval, remaining))
        interval = max(interval, min(interval * 1.5, longest_interval))

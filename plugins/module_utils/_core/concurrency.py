"""Runs calls that mostly wait, such as API reads and probes, in threads."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar, cast

ArgumentT = TypeVar("ArgumentT")
ResultT = TypeVar("ResultT")

READS_AT_ONCE = 24  # on one API. NSX refuses a client's 41st concurrent request


def concurrently(
    function: Callable[[ArgumentT], ResultT], arguments: Iterable[ArgumentT], at_most: int = 200
) -> dict[ArgumentT, ResultT]:
    """Call a function once for each distinct argument, and return the results by argument.

    If a call raises an exception, the calls that have not started are dropped, and the exception is raised here.
    """
    distinct = list(dict.fromkeys(arguments))
    if len(distinct) <= 1:
        return {argument: function(argument) for argument in distinct}
    has_failed = threading.Event()

    def call_unless_failed(argument: ArgumentT) -> ResultT:
        if has_failed.is_set():
            return cast(ResultT, None)  # no caller sees this, because the exception is raised instead
        try:
            return function(argument)
        except BaseException:
            has_failed.set()
            raise

    with ThreadPoolExecutor(min(len(distinct), at_most)) as pool:
        return dict(zip(distinct, pool.map(call_unless_failed, distinct)))


def in_background(function: Callable[[], ResultT]) -> Future[ResultT]:
    """Start a function in a thread, and return at once."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(function)
    pool.shutdown(wait=False)
    return future

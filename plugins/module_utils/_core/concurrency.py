"""Many questions at once."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar, cast

Question = TypeVar("Question")
Answer = TypeVar("Answer")

READS_AT_ONCE = 24  # of one API. NSX refuses a client's 41st


def concurrently(
    ask: Callable[[Question], Answer], questions: Iterable[Question], at_most: int = 200
) -> dict[Question, Answer]:
    """Each distinct question is asked once. After an error, those that have not started are dropped."""
    asked = list(dict.fromkeys(questions))
    if len(asked) <= 1:
        return {question: ask(question) for question in asked}
    has_failed = threading.Event()

    def ask_unless_failed(question: Question) -> Answer:
        if has_failed.is_set():
            return cast(Answer, None)  # never seen, since the error is raised instead
        try:
            return ask(question)
        except BaseException:
            has_failed.set()
            raise

    with ThreadPoolExecutor(min(len(asked), at_most)) as pool:
        return dict(zip(asked, pool.map(ask_unless_failed, asked)))


def meanwhile(work: Callable[[], Answer]) -> Future[Answer]:
    """Starts it, and returns at once."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    return future

"""Many questions at once."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Question = TypeVar("Question")
Answer = TypeVar("Answer")


def concurrently(
    ask: Callable[[Question], Answer], questions: Iterable[Question], at_most: int = 200
) -> dict[Question, Answer]:
    """Each distinct question is asked once. After an error, those that have not started are dropped."""
    asked = list(dict.fromkeys(questions))
    with ThreadPoolExecutor(max(1, min(len(asked), at_most))) as pool:
        return dict(zip(asked, pool.map(ask, asked)))

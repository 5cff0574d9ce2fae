"""Checks that a DNS server still answers for its other clients after our change.

A provider makes an `AnswerWatch` before it writes, with a sample of other clients' names. After the write it calls
`wait_for_answers`. If any name stays lost, it undoes the write.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import product

from .._core.concurrency import concurrently
from .._core.waiting import wait_until
from .lookup import resolve
from .rrsets import Key

QUERIES_AT_ONCE = 64
SECONDS_BETWEEN_QUERIES = 0.2


class AnswerWatch:
    """Remembers which keys resolved before a write.

    `servers` gives the server's addresses, which the write may change. A key resolves if any of them answers for it.
    `may_change` says of a value that our write may rightly remove it, so that an answer with it is not watched.
    """

    def __init__(
        self, servers: Callable[[], Sequence[str]], may_change: Callable[[str], bool] = lambda value: False
    ) -> None:
        self._servers = servers
        self._may_change = may_change
        self.before: dict[Key, tuple[str, ...]] = {}

    def add(self, keys: Iterable[Key]) -> None:
        """Query these keys now, and watch those that resolve."""
        self.before |= self._resolve(list(keys))

    def wait_for_answers(self, timeout: float) -> list[Key]:
        """Wait until each watched key has resolved again, and return those that have not."""
        lost = set(self.before)

        def all_are_back() -> bool:
            lost.difference_update(self._resolve(sorted(lost)))
            return not lost

        wait_until(all_are_back, timeout, SECONDS_BETWEEN_QUERIES)
        return sorted(lost)

    def _resolve(self, keys: list[Key]) -> dict[Key, tuple[str, ...]]:
        if not keys:
            return {}
        queries = product(self._servers(), keys)
        answers = concurrently(lambda query: resolve(query[0], *query[1]), queries, QUERIES_AT_ONCE)
        resolved = {}
        for (__, key), answer in answers.items():
            if answer.values and not any(map(self._may_change, answer.values)):
                resolved[key] = answer.values
        return resolved

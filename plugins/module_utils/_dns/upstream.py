"""Looks up what resolves through a DNS server today. `policy.py` decides whether our records would hide it."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from .._core.concurrency import concurrently
from .lookup import REFUSED, TYPES, Answer, resolve
from .rrsets import Key

QUERIES_AT_ONCE = 32
WILDCARD_TYPES = ("A", "AAAA", "CNAME")
ABSENT_LABEL = "day0-absent"  # nobody has this name, so only a wildcard answers for it


def _absent_sibling(key: Key) -> Key:
    """Return the key of a name that does not exist, in the same domain."""
    return Key(f"{ABSENT_LABEL}.{key.name.partition('.')[2]}".rstrip("."), key.type)


class Upstream:
    """One DNS server, whose answers are kept so that each query is sent once."""

    def __init__(self, server: str) -> None:
        self.server = server
        self._answers: dict[Key, Answer] = {}

    def records(self, keys: Sequence[Key]) -> dict[Key, set[str]]:
        """Return the values of the keys that exist. An answer that a wildcard gives for any name does not count."""
        self._query(keys)
        found = [key for key in keys if self._answers[key].values]
        self._query([_absent_sibling(key) for key in found])
        existing = {}
        for key in found:
            if key.type == "SOA" or self._answers[key] != self._answers[_absent_sibling(key)]:
                existing[key] = set(self._answers[key].values)
        return existing

    def other_types(self, name: str, carried: Collection[Key]) -> list[Key]:
        """Return the keys that exist at this name, apart from those in `carried`."""
        keys = [Key(name, record_type) for record_type in TYPES]
        return list(self.records([key for key in keys if key not in carried]))

    def knows(self, key: Key) -> bool:
        """Return True if the server can say whether the record exists."""
        self._query([key])
        return self._answers[key].is_certain

    def has_wildcard(self, wildcard: str) -> bool:
        """Return True if this very wildcard answers, and not only one further up."""
        domain = wildcard.removeprefix("*.")
        below = [Key(f"{ABSENT_LABEL}.{domain}", record_type) for record_type in WILDCARD_TYPES]
        beside = [_absent_sibling(Key(domain, record_type)) for record_type in WILDCARD_TYPES]
        self._query([*below, *beside])
        for key_below, key_beside in zip(below, beside):
            values = self._answers[key_below].values
            if values and values != self._answers[key_beside].values:
                return True
        return False

    def records_at(self, name: str) -> list[Key]:
        """Return the keys of every type that exist at this name."""
        keys = [Key(name, record_type) for record_type in TYPES]
        self._query([*keys, _absent_sibling(Key(name, "A"))])  # `has_names_below` needs it, and this saves a round
        return list(self.records(keys))

    def has_names_below(self, name: str) -> bool:
        """Return True if a name that has no records of its own has other names below it.

        No server lists those names. But it gives an empty answer for their parent, and NXDOMAIN for an absent name.
        """
        key = Key(name, "A")
        sibling = _absent_sibling(key)
        self._query([key, sibling])
        answer = self._answers[key]
        return answer.name_exists and answer != self._answers[sibling] and self.knows(sibling)

    @property
    def unanswered(self) -> list[Key]:
        """Return the keys that the server tried to look up and could not. One with no upstream refuses instead."""
        failed = (key for key, answer in self._answers.items() if not answer.is_certain and answer.status != REFUSED)
        return [key for key in failed if key != _absent_sibling(key)]

    def _query(self, keys: Sequence[Key]) -> None:
        """Fetch the answers that are not known yet. Give up on a silent server, since each timeout takes time."""
        new = [key for key in dict.fromkeys(keys) if key not in self._answers]
        for start in range(0, len(new), QUERIES_AT_ONCE):
            answers = concurrently(lambda key: resolve(self.server, *key), new[start : start + QUERIES_AT_ONCE])
            self._answers |= answers
            if not any(answer.answered for answer in answers.values()):
                self._answers |= dict.fromkeys(new[start:], Answer((), "silence", answered=False))
                return

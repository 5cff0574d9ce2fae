"""Where a value stands in the input, so that an error can give its file, line and key."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple


class Place(NamedTuple):
    """A position in the input. It prints as `cluster.yml line 7 (nodes[0].ip)`."""

    file: str
    line: int | None = None
    key: str = ""

    def __str__(self) -> str:
        shown = self.file
        if self.line:
            shown += f" line {self.line}"
        if self.key:
            shown += f" ({self.key})"
        return shown

    def below(self, key: str | int, line: int | None = None) -> Place:
        """Return the place of a key of this mapping, or of an index of this list."""
        if isinstance(key, int):
            return Place(self.file, line, f"{self.key}[{key}]")
        shown = key if is_showable(key) else "?"
        return Place(self.file, line, f"{self.key}.{shown}" if self.key else shown)


@lru_cache  # the same few keys come again for every node
def is_showable(key: str) -> bool:
    """Return True if the text looks like a key, and not like a secret that was pasted in the wrong place."""
    return len(key) <= 40 and key.replace("-", "_").replace(".", "_").isidentifier()

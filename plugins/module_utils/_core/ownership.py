"""The mark that says which cluster an object belongs to: `day0:<format>:<cluster>`, then an optional note.

Releases store marks on platforms and hosts, so every later release must read this format.
"""

from __future__ import annotations

import hashlib
import re

from .findings import FindingError

FORMAT = 1
LONGEST_OWNER = 110  # leaves room for a note in Designate's 160 characters
MARK = re.compile(r"day0:(\d+):(\S+)(?: (.*))?")


def short_hash(text: str, length: int = 8) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def newer_format(subject: object) -> FindingError:
    message = "a newer release of day0.network wrote this, in a format that this one does not know"
    return FindingError("platform.format", subject, message, "upgrade the collection")


def owner_in(text: str) -> str | None:
    """The cluster whose mark this text starts with."""
    match = MARK.match(text)
    return match[2] if match else None


class OwnershipMarker:
    def __init__(self, cluster: str) -> None:
        self.owner = cluster
        if len(cluster) > LONGEST_OWNER:
            suffix = f"-{short_hash(cluster, 16)}"
            self.owner = cluster[: LONGEST_OWNER - len(suffix)] + suffix

    def __str__(self) -> str:
        return f"day0:{FORMAT}:{self.owner}"

    def with_note(self, note: str) -> str:
        return f"{self} {note}".rstrip()

    def note_in(self, text: str | None) -> str | None:
        """The note after our mark, which may be empty; None when the text does not start with our mark."""
        match = MARK.match(text or "")
        if not match or match[2] != self.owner:
            return None
        if int(match[1]) > FORMAT:
            raise newer_format(match[0])
        return match[3] or ""

    def owns(self, text: str | None) -> bool:
        return self.note_in(text) is not None


SHARED = OwnershipMarker("*")  # on what several clusters use together; the last one to leave removes it

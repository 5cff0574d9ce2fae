"""The marker that says which cluster owns an object: `day0:<format>:<cluster>`, then an optional note.

Releases store markers on platforms and hosts, so every later release must read this format.
"""

from __future__ import annotations

import hashlib
import re

from .checks import common
from .findings import FindingError

FORMAT = 1
LONGEST_OWNER = 110  # leaves room for a note in Designate's 160 characters
MARKER_PATTERN = re.compile(r"day0:(\d+):(\S+)(?: (.*))?")


def short_hash(text: str, length: int = 8) -> str:
    """Return the start of the text's SHA-256. Releases store these in names, so the algorithm must never change."""
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def newer_format(subject: object) -> FindingError:
    """Return the error for stored data whose format is newer than this release knows."""
    return FindingError(common.NEWER_FORMAT.about(subject))


def owner_in(text: str) -> str | None:
    """Return the cluster whose marker this text starts with, if it starts with one."""
    match = MARKER_PATTERN.match(text)
    return match[2] if match else None


class OwnershipMarker:
    """One cluster's marker. `str()` gives the text that is stored on its objects."""

    def __init__(self, cluster: str) -> None:
        self.owner = cluster
        if len(cluster) > LONGEST_OWNER:
            suffix = f"-{short_hash(cluster, 16)}"
            self.owner = cluster[: LONGEST_OWNER - len(suffix)] + suffix

    def __str__(self) -> str:
        return f"day0:{FORMAT}:{self.owner}"

    def with_note(self, note: str) -> str:
        """Return the marker, followed by a note."""
        return f"{self} {note}".rstrip()

    def note_in(self, text: str | None) -> str | None:
        """Return the note after this marker, which may be empty, or None if the text does not start with the marker."""
        match = MARKER_PATTERN.match(text or "")
        if not match or match[2] != self.owner:
            return None
        if int(match[1]) > FORMAT:
            raise newer_format(match[0])
        return match[3] or ""

    def owns(self, text: str | None) -> bool:
        """Return True if the text starts with this marker."""
        return self.note_in(text) is not None


SHARED = OwnershipMarker("*")  # on what several clusters use together; the last one to leave removes it

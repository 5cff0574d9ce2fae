"""Ownership markers in tags, for a change to an object whose description belongs to someone else."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.ownership import OwnershipMarker, short_hash
from .client import OpenStackCloud
from .resources import Resource

LONGEST_TAG = 60  # up to Wallaby


class MarkerTags:
    """Reads and writes one cluster's tags. Each is its marker and a note, such as `pair=10.0.0.5`."""

    def __init__(self, cloud: OpenStackCloud, cluster: str) -> None:
        self._cloud = cloud
        self._marker = OwnershipMarker(cluster)
        self._short_marker = OwnershipMarker("#" + short_hash(cluster))

    def spellings_of(self, note: str) -> list[str]:
        """Return both tags that can hold a note. Write the first, which has a hash where the name would not fit."""
        note = note.replace("/", "|")
        full, short = self._marker.with_note(note), self._short_marker.with_note(note)
        return [full, short] if len(full) <= LONGEST_TAG else [short, full]

    def values_on(self, resource: Resource, prefix: str) -> list[str]:
        """Return the rest of each of our notes on an object that starts with `prefix`."""
        values = []
        for tag in resource.get("tags", ()):
            note = self._marker.note_in(tag) or self._short_marker.note_in(tag) or ""
            if note.startswith(prefix):
                values.append(note.removeprefix(prefix).replace("|", "/"))
        return values

    def add(self, path: str, *notes: str) -> None:
        self._replace(path, notes, [self.spellings_of(note)[0] for note in notes])

    def remove(self, path: str, *notes: str) -> None:
        self._replace(path, notes, [])

    def _replace(self, path: str, notes: Sequence[str], new_tags: list[str]) -> None:
        """Set the whole list of tags, since some releases misread a tag that is part of the URL."""
        if not notes:
            return
        old_tags = {spelling for note in notes for spelling in self.spellings_of(note)}
        current = self._cloud.request("network", "GET", f"{path}/tags")["tags"]
        kept = [tag for tag in current if tag not in old_tags]
        self._cloud.request("network", "PUT", f"{path}/tags", {"tags": kept + new_tags})

"""The kinds of item that every provider on a host has, and their translation from and to files."""

from __future__ import annotations

import glob
from collections.abc import Iterable, Iterator
from typing import Union

from .._core.changes import Changes, Item
from .._core.ownership import SHARED, OwnershipMarker
from . import files, includes
from .files import Edits
from .includes import Include
from .state import ClusterState

ACTIVE = "active"
INTERRUPTED = "interrupted"


class PackageItem(Item[str, None]):
    """An installed package. Its value is empty."""

    kind = "package"


class StateItem(Item[Union[ClusterState, str], ClusterState]):
    """A cluster's state file. Its value is the state, or else says why the file must be written again."""

    kind = "record of ownership"


class FileItem(Item[str, None]):
    """A file of ours, by its path. Its value is its text."""

    kind = "file"


class IncludeItem(Item[list[str], list[Include]]):
    """Our include lines in one unmanaged file, by its path."""

    kind = "include in"


class ServiceItem(Item[str, None]):
    """The running tool. Its value is ACTIVE, INTERRUPTED, or how it differs from its files."""

    kind = "service"


class OpeningItem(Item[str, list[str]]):
    """A port in the host's firewall, or an SELinux boolean. Its value is empty while it is open."""

    kind = "opening"


def existing_files(patterns: Iterable[str], marker: OwnershipMarker) -> Iterator[FileItem]:
    """Read the files that match the glob patterns. Those with this marker or the shared one are ours."""
    paths = {path for pattern in patterns for path in glob.glob(pattern)}
    for path in sorted(paths):
        text = files.read(path) or ""
        heading = files.first_comment(text)
        if marker.owns(heading) or SHARED.owns(heading):
            yield FileItem(path, text)
        else:
            yield FileItem(path, "\n", owned=False)  # the text of an unmanaged file is never shown


def existing_includes(paths: Iterable[str]) -> Iterator[IncludeItem]:
    """Read our include lines from these unmanaged files."""
    for path in paths:
        lines = includes.lines_in(path)
        if lines:
            yield IncludeItem(path, sorted(lines))


def desired_includes(needed: Iterable[Include]) -> Iterator[IncludeItem]:
    """Group include lines by the file that they go into."""
    by_path: dict[str, list[Include]] = {}
    for include in needed:
        by_path.setdefault(include.path, []).append(include)
    for path, in_this_file in by_path.items():
        yield IncludeItem(path, sorted(include.line for include in in_this_file), in_this_file)


def edits_for(changes: Changes) -> Edits:
    """Return each changed file's new text. New files come first and removals last, so no include lacks its file."""
    edits: dict[str, str | None] = {}
    for written in changes.of(FileItem, "create", "update"):
        edits[written.item.name] = written.item.value
    for include in changes.of(IncludeItem):
        needed = include.after.require_handle() if include.after else []
        edits[include.item.name] = includes.with_only(needed, files.read(include.item.name) or "")
    for removed in changes.of(FileItem, "delete"):
        edits[removed.item.name] = None
    return edits

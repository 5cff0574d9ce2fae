"""Adds and removes our include lines in a daemon's unmanaged files."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from .._core.ownership import SHARED
from . import files

OUR_LINE = re.compile(rf'(?:<\?include "[^"\n]*"\?>|include "[^"\n]*";) (?://|#) {re.escape(str(SHARED))}')
STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|#[^\n]*|/\*.*?\*/', re.DOTALL)


class Include(NamedTuple):
    """A line of ours in the unmanaged file at `path`."""

    path: str
    line: str
    offset: int | None = None  # just after a bracket, in the file without our lines; default: at its end


def lines_in(path: str) -> list[str]:
    """Return our include lines in a file."""
    return OUR_LINE.findall(files.read(path) or "")


def without_ours(text: str) -> str:
    """Remove our lines. That restores the original byte for byte, unless someone has edited it since."""
    for line in OUR_LINE.findall(text):
        before, found, after = text.partition(f"\n{line}\n")
        if not found:
            text = text.replace(line, "", 1)
        elif after and not before.endswith(("\n", "[", "{")):
            text = f"{before}\n{after}"  # or two unmanaged lines would be joined
        else:
            text = before + after
    return text


def with_only(includes: Iterable[Include], text: str) -> str:
    """Return the text with these include lines, and no others of ours."""
    text = without_ours(text)
    places = [(len(text) if include.offset is None else include.offset, include.line) for include in includes]
    for offset, line in sorted(places, reverse=True):
        text = f"{text[:offset]}\n{line}\n{text[offset:]}"
    return text


def code_in(path: str) -> str:
    """Read a file of Kea or BIND without our lines. Comments become spaces, so that offsets stay valid."""
    text = without_ours(files.read(path) or "")
    return STRING_OR_COMMENT.sub(lambda match: match[1] or " " * len(match[0]), text)

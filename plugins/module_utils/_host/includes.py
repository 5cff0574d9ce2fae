"""Our lines in a daemon's own files, each of which includes a file of ours."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from .._core.ownership import SHARED
from . import files

OUR_LINE = re.compile(rf'(?:<\?include "[^"\n]*"\?>|include "[^"\n]*";) (?://|#) {re.escape(str(SHARED))}')
STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|#[^\n]*|/\*.*?\*/', re.DOTALL)


class Include(NamedTuple):
    path: str
    line: str
    offset: int | None = None  # just after a bracket, in the file without our lines; default: at its end


def lines_in(path: str) -> list[str]:
    return OUR_LINE.findall(files.read(path) or "")


def without_ours(text: str) -> str:
    """The text as it was before we came, byte for byte, unless someone has edited it since."""
    for line in OUR_LINE.findall(text):
        before, found, after = text.partition(f"\n{line}\n")
        would_join_two_lines = after and not before.endswith(("\n", "[", "{"))
        text = before + ("\n" if would_join_two_lines else "") + after if found else text.replace(line, "", 1)
    return text


def with_only(includes: Iterable[Include], text: str) -> str:
    text = without_ours(text)
    places = [(len(text) if include.offset is None else include.offset, include.line) for include in includes]
    for offset, line in sorted(places, reverse=True):
        text = f"{text[:offset]}\n{line}\n{text[offset:]}"
    return text


def code_in(path: str) -> str:
    """A file of Kea's or BIND's without our lines. Its comments are blanked, so that offsets hold."""
    text = without_ours(files.read(path) or "")
    return STRING_OR_COMMENT.sub(lambda match: match[1] or " " * len(match[0]), text)

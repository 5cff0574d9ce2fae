"""Parses Kea's configuration, and remembers where each list and object opens, so that an include can go there."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._host.includes import code_in

INCLUDE = re.compile(r'<\?include\s+"([^"]+)"\s*\?>')
# An include, a string, a number or a keyword, or a bracket. Commas and colons are skipped.
TOKEN = re.compile(INCLUDE.pattern + r'|"(?:\\.|[^"\\])*"|[^\s"{}\[\],:]+|[{}\[\]]')
DEEPEST_INCLUDE = 10  # as in Kea


class KeaToken(NamedTuple):
    text: str
    path: str
    end: int  # the offset just after it, in that file


class KeaObject(dict[str, Any]):
    opening: KeaToken


class KeaList(list[Any]):
    opening: KeaToken


def files_of(path: str, depth: int = 0) -> Iterator[str]:
    """Yield this file, and every unmanaged file that it includes."""
    yield path
    if depth < DEEPEST_INCLUDE:
        for included in INCLUDE.findall(code_in(path)):
            yield from files_of(included, depth + 1)


def values_in(path: str) -> list[Any]:
    """Return the values at the top level of a file, without our includes. Raise ValueError if it is not Kea's JSON."""
    tokens = _tokens(path)
    return [_parse_value(token, tokens) for token in tokens]


def _tokens(path: str, depth: int = 0) -> Iterator[KeaToken]:
    for match in TOKEN.finditer(code_in(path)):
        included = match[1]
        if not included:
            yield KeaToken(match[0], path, match.end())
        elif depth < DEEPEST_INCLUDE:
            yield from _tokens(included, depth + 1)


def _parse_value(first: KeaToken, rest: Iterator[KeaToken]) -> Any:
    """Parse the value that starts with `first`, and take its other tokens from `rest`."""
    if first.text == "{":
        members = KeaObject()
        members.opening = first
        for key in rest:
            if key.text == "}":
                break
            members[json.loads(key.text)] = _parse_value(next(rest, key), rest)
        return members
    if first.text == "[":
        elements = KeaList()
        elements.opening = first
        for token in rest:
            if token.text == "]":
                break
            elements.append(_parse_value(token, rest))
        return elements
    return json.loads(first.text, strict=False)

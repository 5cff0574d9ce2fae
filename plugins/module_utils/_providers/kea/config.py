"""Reads Kea's configuration, and remembers where each list and object opens, so that an include can go there."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from ..._host.includes import code_in

INCLUDE = re.compile(r'<\?include\s+"([^"]+)"\s*\?>')
TOKEN = re.compile(INCLUDE.pattern + r'|"(?:\\.|[^"\\])*"|[^\s"{}\[\],:]+|[{}\[\]]')
DEEPEST_INCLUDE = 10  # as in Kea


class Token(NamedTuple):
    text: str
    path: str
    end: int


class KeaObject(dict[str, Any]):
    opening: Token


class KeaList(list[Any]):
    opening: Token


def files_of(path: str, depth: int = 0) -> Iterator[str]:
    """This file, and all that it includes but ours."""
    yield path
    for included in INCLUDE.findall(code_in(path)) if depth < DEEPEST_INCLUDE else ():
        yield from files_of(included, depth + 1)


def _tokens(path: str, depth: int = 0) -> Iterator[Token]:
    for match in TOKEN.finditer(code_in(path)):
        if not match[1]:
            yield Token(match[0], path, match.end())
        elif depth < DEEPEST_INCLUDE:
            yield from _tokens(match[1], depth + 1)


def _value(first: Token, rest: Iterator[Token]) -> Any:
    container: KeaObject | KeaList
    if first.text == "{":
        keys = takewhile(lambda token: token.text != "}", rest)
        container = KeaObject((json.loads(key.text), _value(next(rest, key), rest)) for key in keys)
    elif first.text == "[":
        container = KeaList(_value(token, rest) for token in takewhile(lambda token: token.text != "]", rest))
    else:
        return json.loads(first.text, strict=False)
    container.opening = first
    return container


def values_in(path: str) -> list[Any]:
    """What follows one another in a file, keys too. Raises ValueError where that is not Kea's JSON."""
    tokens = _tokens(path)
    return [_value(token, tokens) for token in tokens]

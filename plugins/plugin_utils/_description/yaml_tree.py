"""Builds a tree from YAML's event stream, within limits, and never quotes the source in a message."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from ...module_utils._core.findings import Finding, FindingError, fault, format_list
from .files import Vault, decrypted, read_text
from .tree import DEEPEST, MOST_VALUES, Items, Place, Table, Text, items, table, text, too_big

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
NULLS = ("", "~", "null", "Null", "NULL")
TEMPLATE = "{{ }}"  # stands for an unquoted expression, which YAML reads as nested mappings
RENDER = "render the template first, or write the value itself"
# What the parser says, which may quote the file, and what we say. `{}` is the line on which the construct starts.
SYNTAX_ERRORS = (
    (
        r"expected ',' or '\]'",
        "the list that `[` opens on line {} is not closed",
        "add the missing `]`, comma or quote",
    ),
    (
        r"expected ',' or '}'",
        "the mapping that `{{` opens on line {} is not closed",
        "add the missing `}`, comma or quote",
    ),
    (
        r"unexpected end of stream|document (indicator|separator)",
        "the quote that opens on line {} is not closed",
        "close it",
    ),
    (r"expected ':'", "line {} is not of the form `key: value`", "put a colon and a space after the key"),
    (
        r"mapping values are not allowed",
        "a key stands where a value was expected",
        "indent it as the keys beside it are; or, if `: ` is part of the value, put the value in quotes",
    ),
    (
        r"expected (key|'-' indicator|<block end>)|block sequence entries",
        "this does not line up with the block that starts on line {}",
        "indent it as the entries beside it are, and leave no text after a closing quote or bracket",
    ),
    (
        r"tab character|cannot start any token",
        "there is a tab here, or a value starts with a character that YAML reserves",
        "indent with spaces, and put a value that starts with `@`, `%` or a backtick in quotes",
    ),
    (r"escape", "a backslash in double quotes starts no known escape", "use single quotes around this value"),
    (r"control character", "there is a control character here", "type this line again"),
)


def load_mapping(path: Path, vault: Vault, findings: list[Finding]) -> Table:
    documents = load_all(path, vault, findings)
    if len(documents) > 1:
        raise FindingError("input.syntax", path, f"it holds {len(documents)} YAML documents", "keep one in each file")
    if not documents or not isinstance(documents[0], Table):
        raise FindingError(
            "input.syntax", path, "it holds no YAML mapping of keys to values", "check that it is the right file"
        )
    return documents[0]


def load_all(path: Path, vault: Vault, findings: list[Finding]) -> list[Any]:
    return parse_all(read_text(path, vault), str(path), vault, findings)


def parse_all(source: str, file: str, vault: Vault, findings: list[Finding]) -> list[Any]:
    try:
        documents = _Builder(source, file, vault, findings).documents()
        return [document for document in documents if document is not None]
    except yaml.YAMLError as error:
        raise _syntax_error(error, source, file) from None


def _syntax_error(error: yaml.YAMLError, source: str, file: str) -> FindingError:
    numbered = enumerate(source.split("\n"), 1)
    if lines := [number for number, line in numbered if re.match(r"""[^#'"]*\{[{%]""", line)]:
        message = f"this is an unrendered template, with Jinja on line {format_list(lines)}"
        return FindingError("input.template", Place(file, lines[0]), message, RENDER)
    mark = getattr(error, "problem_mark", None)
    line = mark.line + 1 if mark else source.count("\n", 0, getattr(error, "position", 0)) + 1
    problem = getattr(error, "problem", None) or "control character"
    usual = ("the YAML cannot be read here", "check the indentation and quotes of this line and the one above")
    message, fix = next((said for pattern, *said in SYNTAX_ERRORS if re.search(pattern, problem)), usual)
    opening = getattr(error, "context_mark", None)
    return FindingError("input.syntax", Place(file, line), message.format(opening.line + 1 if opening else line), fix)


class _Builder:
    def __init__(self, source: str, file: str, vault: Vault, findings: list[Finding]) -> None:
        self.events: Iterator[Any] = yaml.parse(source, Loader=LOADER)
        self.top = Place(file)
        self.vault, self.findings = vault, findings
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.size = 0  # with every alias counted in full

    def documents(self) -> Iterator[Any]:
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                yield self.value(next(self.events, None), self.top, 0)

    def value(self, event: Any, place: Place, depth: int) -> Any:
        if depth > DEEPEST:
            raise too_big(self.top, f"nests deeper than {DEEPEST} levels")
        size_before = self.size
        self.size += 1
        result: Any
        if isinstance(event, yaml.ScalarEvent):
            result = self.scalar(event, place)
        elif isinstance(event, yaml.SequenceStartEvent):
            result = self.sequence(place, depth)
        elif isinstance(event, yaml.MappingStartEvent):
            result = self.mapping(place, depth)
        elif event.anchor in self.anchors:
            result, size = self.anchors[event.anchor]
            self.size += size
        else:
            raise FindingError("input.syntax", place, "an alias names no anchor", "quote a value that starts with `*`")
        if self.size > MOST_VALUES:
            raise too_big(self.top, f"holds over {MOST_VALUES:,} values once its aliases are expanded")
        if event.anchor:
            self.anchors[event.anchor] = (result, self.size - size_before)
        return result

    def scalar(self, event: yaml.ScalarEvent, place: Place) -> Text | None:
        if event.tag == "!vault":  # one that stays encrypted is a fault only if it is used
            return text(decrypted(event.value, self.vault) or event.value, place)
        return None if not event.style and event.value in NULLS else text(event.value, place)

    def sequence(self, place: Place, depth: int) -> Items:
        result = items((), place)
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            result.append(self.value(event, place.below(len(result), event.start_mark.line + 1), depth + 1))
        return result

    def mapping(self, place: Place, depth: int) -> Table | Text:
        result, templated = table({}, place), False
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            key = self.value(event, place, depth + 1)
            templated = templated or isinstance(key, Table)
            name = key if isinstance(key, Text) else "?"
            below = place.below(name, event.start_mark.line + 1)
            if name in result and not templated:
                self.findings.append(
                    fault("input.duplicate_key", below, "this key is set twice", "keep one of the two")
                )
            result[text(name, below)] = self.value(next(self.events), below, depth + 1)
        merged = result.pop("<<", None)
        for defaults in merged if isinstance(merged, Items) else [merged]:
            if isinstance(defaults, Table):
                result.update({key: value for key, value in defaults.items() if key not in result})
        return text(TEMPLATE, place) if templated else result

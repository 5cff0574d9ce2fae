"""The schema's building blocks. Each one validates, converts, and describes itself as JSON Schema."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from ...module_utils._core.findings import Finding, fault, fault_if, has_errors
from .files import ENCRYPTED, UNLOCK
from .tree import Place, Text, is_showable, text
from .values import Invalid, Odd, port_span, suggestion
from .yaml_tree import RENDER

QUOTES = " \t\n\u2018\u2019\u201c\u201d"


class Shape(Protocol):
    def read(self, value: Any, place: Place, findings: list[Finding]) -> Any:
        """The converted value, or None with the reason in `findings`."""

    def json_schema(self) -> dict[str, Any]: ...


def place_of(value: object, otherwise: Place) -> Place:
    return getattr(value, "place", otherwise)


def report_wrong_shape(value: Any, place: Place, wanted: str, findings: list[Finding]) -> None:
    if not _unfinished(value, place, findings):
        findings.append(fault("input.value", place, f"this must be {wanted}", "see docs/description.md for its form"))


def is_unfinished(value: str) -> bool:
    return _unfinished(value, Place(""), [])


def _unfinished(value: Any, place: Place, findings: list[Finding]) -> bool:
    if not isinstance(value, str):
        return False
    if re.search(r"\{[{%]|\$\{", value):
        findings.append(fault("input.template", place, "this is an unrendered template", RENDER))
    elif value.startswith(ENCRYPTED):
        findings.append(
            fault("input.value", place, "this is encrypted, and no Vault secret of this run opens it", UNLOCK)
        )
    elif re.search(r"<[A-Za-z][^<>]*>", value):
        findings.append(fault("input.placeholder", place, "this still holds a <placeholder>", "write the real value"))
    else:
        return False
    return True


@dataclass(frozen=True)
class Scalar:
    parse: Callable[[Text], Any]
    json: Mapping[str, Any] = field(default_factory=lambda: {"type": "string"})
    literal: str = ""  # a pattern for parts that only look like a template or a placeholder

    def read(self, value: Any, place: Place, findings: list[Finding]) -> Any:
        if not isinstance(value, str):
            return report_wrong_shape(value, place, "a single value", findings)
        rest = re.sub(self.literal, "", value) if self.literal else value
        if _unfinished(rest, place, findings) or not (trimmed := text(value.strip(QUOTES), place)):
            return None
        trimmed.number = getattr(value, "number", None)
        try:
            return self.parse(trimmed)
        except Invalid as error:
            findings.append(fault_if(not isinstance(error, Odd), error.check, place, error.message, error.fix))
            return error.usable

    def json_schema(self) -> dict[str, Any]:
        return dict(self.json)


@dataclass(frozen=True)
class ListOf:
    """Any list may be one value, or several with commas between."""

    item: Shape
    most: int = 1000
    separator: str | None = ","

    def read(self, value: Any, place: Place, findings: list[Finding]) -> tuple[Any, ...] | None:
        entries = value if isinstance(value, list) else [value]
        if isinstance(value, str) and self.separator and re.search(self.separator, value):
            entries = re.split(self.separator, value)
        if len(entries) > self.most:
            findings.append(fault("input.limit", place, f"this lists over {self.most:,} entries", "list fewer"))
            return None
        read = (self.item.read(entry, place_of(entry, place), findings) for entry in entries if entry is not None)
        result = tuple(entry for entry in read if entry is not None)
        return result if result or not entries else None

    def json_schema(self) -> dict[str, Any]:
        item = self.item.json_schema()
        return {"anyOf": [{"type": "array", "items": item, "maxItems": self.most}, item]}


class Ports:
    """Ports and ranges of them, as a list or as one text."""

    entries = ListOf(Scalar(port_span, {"type": ["string", "integer"]}), separator=r"[,;]|(?<=\d) +(?=\d)")

    def read(self, value: Any, place: Place, findings: list[Finding]) -> tuple[tuple[int, int], ...] | None:
        spans = self.entries.read(value, place, findings)
        if not isinstance(value, list) or not spans or [last - first for first, last in spans] != [0, 0]:
            return spans
        (first, __), (last, __) = spans
        if 0 <= last - first <= 1:  # both readings give the same ports
            return ((first, last),)
        message = "a list of two numbers can mean two ports, or the range between them"
        fix = f'write "{first},{last}" for the two ports, or "{min(first, last)}-{max(first, last)}" for the range'
        findings.append(fault("input.port_range", place, message, fix))
        return None

    def json_schema(self) -> dict[str, Any]:
        return self.entries.json_schema()


class Fields(dict[str, Any]):
    """A record's converted values, with the place of each."""

    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place
        self.places: dict[str, Place] = {}
        self.is_sound = True  # False if a part has a fault of its own, and was left out


@dataclass(frozen=True)
class Key:
    shape: Shape
    meaning: str


@dataclass(frozen=True)
class Record:
    keys: Mapping[str, Key]
    required: tuple[str, ...] = ()
    shorthand: str | None = None  # the key that a single value stands for
    advice: Mapping[str, str] = field(default_factory=dict)  # for keys that people expect, and that are not here

    def read(self, value: Any, place: Place, findings: list[Finding]) -> Fields | None:
        if isinstance(value, str) and self.shorthand:
            value = {self.shorthand: value}
        if not isinstance(value, dict):
            report_wrong_shape(value, place, "a mapping of keys to values", findings)
            return None
        result, faults_before = Fields(place), len(findings)
        for key, entry in value.items():
            first = entry[0] if isinstance(entry, list) and entry else None
            here = place_of(entry, place_of(first, place_of(key, place)))
            if key not in self.keys:
                findings.append(self._unknown(key, place_of(key, here)))
            elif entry is not None and (read := self.keys[key].shape.read(entry, here, findings)) is not None:
                result[str(key)], result.places[str(key)] = read, here
        result.is_sound = not has_errors(findings[faults_before:])
        missing = [key for key in self.required if key not in result]
        if missing and len(findings) == faults_before:
            findings.append(fault("input.missing", place, f"this has no `{missing[0]}`", f"add `{missing[0]}`"))
        return None if missing else result

    def _unknown(self, key: str, place: Place) -> Finding:
        close = suggestion(key, self.keys)
        if re.search("password|secret|token", key, re.IGNORECASE):
            fix = "secrets go in day0_credentials, never in the description"
        elif re.fullmatch(r"[\d-]+", key):
            fix = "a comma ends a value between `{` and `}`: put the value before this in quotes"
        elif key.lower() in self.advice:
            fix = self.advice[key.lower()]
        elif homes := [f"`{name}`" for name, inner in self.keys.items() if key in getattr(inner.shape, "keys", ())]:
            fix = f"move it under {' or '.join(homes)}"
        else:
            fix = f"did you mean `{close}`?" if close else f"use one of {', '.join(self.keys)}"
        return fault("input.unknown_key", place, f"unknown key `{key if is_showable(key) else '?'}`", fix)

    def json_schema(self) -> dict[str, Any]:
        properties = {name: {"description": key.meaning, **key.shape.json_schema()} for name, key in self.keys.items()}
        schema: dict[str, Any] = {"type": "object", "properties": properties, "additionalProperties": False}
        if self.required:
            schema["required"] = list(self.required)
        return {"anyOf": [schema, self.keys[self.shorthand].shape.json_schema()]} if self.shorthand else schema


@dataclass(frozen=True)
class MappingOf:
    key: Scalar
    value: Shape

    def read(self, value: Any, place: Place, findings: list[Finding]) -> dict[Any, Any] | None:
        if not isinstance(value, dict):
            report_wrong_shape(value, place, "a mapping of keys to values", findings)
            return None
        pairs = (
            (self.key.read(key, place_of(key, place), findings), self.value.read(entry, place_of(key, place), findings))
            for key, entry in value.items()
            if entry is not None
        )
        return {key: entry for key, entry in pairs if key is not None and entry is not None}

    def json_schema(self) -> dict[str, Any]:
        return {"type": "object", "additionalProperties": self.value.json_schema()}


@dataclass(frozen=True)
class OneOrByKey:
    """One value for every case, or a value for each of some cases."""

    one: Scalar
    by_key: Record

    def read(self, value: Any, place: Place, findings: list[Finding]) -> Any:
        if not isinstance(value, dict):
            return self.one.read(value, place, findings)
        return dict(self.by_key.read(value, place, findings) or {}) or None

    def json_schema(self) -> dict[str, Any]:
        return {"anyOf": [self.one.json_schema(), self.by_key.json_schema()]}

"""The building blocks of the schema. Each shape validates input, converts it, and describes itself as JSON Schema."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._core.checks import input_keys, input_values
from ...module_utils._core.findings import Check, Finding, has_errors
from .._model.place import Place
from .files import VAULT_HEADER
from .tree import InputText, place_of, text
from .values import ParseError, port_span, suggestion

SPACES_AND_CURLY_QUOTES = " \t\n\u2018\u2019\u201c\u201d"
TEMPLATE_START = re.compile(r"\{[{%]|\$\{")
PLACEHOLDER = re.compile(r"<[A-Za-z][^<>]*>")


class Shape(ABC):
    """The form that a part of the input must have.

    Shapes nest as the input does, and `schema.py` builds the whole description from them. A shape never raises for bad
    input. It reports the error and leaves that part out, so that one run finds every error.
    """

    @abstractmethod
    def read(self, value: Any, place: Place, findings: list[Finding]) -> Any:
        """Return the converted value. Return None if there is none, and add any error to `findings`."""

    @abstractmethod
    def json_schema(self) -> dict[str, Any]:
        """Return the JSON Schema of the usual spellings, for editors."""


def unfinished_check(value: object) -> Check | None:
    """Return the check that applies if a value is still a template, encrypted, or a placeholder."""
    if not isinstance(value, str):
        return None
    if "{" in value and TEMPLATE_START.search(value):
        return input_values.TEMPLATE
    if value.startswith(VAULT_HEADER):
        return input_values.ENCRYPTED
    if "<" in value and PLACEHOLDER.search(value):
        return input_values.PLACEHOLDER
    return None


def not_a_mapping(value: object, place: Place) -> Finding:
    """Return the error for a value that stands where a mapping must."""
    check = unfinished_check(value) or input_values.NOT_A_MAPPING
    return check.about(place)


@dataclass(frozen=True)
class Scalar(Shape):
    """One value, which a parser from `values.py` converts."""

    parse: Callable[[InputText], Any]
    json: Mapping[str, Any] = field(default_factory=lambda: {"type": "string"})
    literal: str = ""  # a pattern for the parts of a value that only look like a template or a placeholder

    def read(self, value: Any, place: Place, findings: list[Finding]) -> Any:
        if not isinstance(value, str):
            findings.append(input_values.NOT_A_SINGLE_VALUE.about(place))
            return None
        check = unfinished_check(re.sub(self.literal, "", value) if self.literal else value)
        if check:
            findings.append(check.about(place))
            return None
        trimmed = text(value.strip(SPACES_AND_CURLY_QUOTES), place)
        if not trimmed:
            return None
        trimmed.number = getattr(value, "number", None)
        try:
            return self.parse(trimmed)
        except ParseError as error:
            findings.append(error.finding)
            return error.usable

    def json_schema(self) -> dict[str, Any]:
        return dict(self.json)


@dataclass(frozen=True)
class ListOf(Shape):
    """A list. It may also be written as one value, or as one text with separators."""

    item: Shape
    most: int = 1000
    separator: str | None = ","  # a pattern

    def read(self, value: Any, place: Place, findings: list[Finding]) -> tuple[Any, ...] | None:
        written = self._as_list(value)
        if len(written) > self.most:
            findings.append(input_values.LIST_TOO_LONG.about(place, limit=self.most))
            return None
        converted = []
        for item in written:
            if item is None:
                continue
            result = self.item.read(item, place_of(item, place), findings)
            if result is not None:
                converted.append(result)
        if written and not converted:
            return None
        return tuple(converted)

    def _as_list(self, value: Any) -> list[Any]:
        if isinstance(value, list):
            return value
        if isinstance(value, str) and self.separator and re.search(self.separator, value):
            return re.split(self.separator, value)
        return [value]

    def json_schema(self) -> dict[str, Any]:
        item = self.item.json_schema()
        return {"anyOf": [{"type": "array", "items": item, "maxItems": self.most}, item]}


class PortList(Shape):
    """Ports and ranges of ports, as a list or as one text. A list of two numbers is ambiguous, and so an error."""

    spans = ListOf(Scalar(port_span, {"type": ["string", "integer"]}), separator=r"[,;]|(?<=\d) +(?=\d)")

    def read(self, value: Any, place: Place, findings: list[Finding]) -> tuple[tuple[int, int], ...] | None:
        spans = self.spans.read(value, place, findings)
        if not isinstance(value, list) or not spans:
            return spans
        if len(spans) != 2 or any(first != last for first, last in spans):
            return spans
        first, second = spans[0][0], spans[1][0]
        if second in (first, first + 1):  # both readings give the same ports
            return ((first, second),)
        findings.append(input_values.AMBIGUOUS_PORTS.about(place, low=min(first, second), high=max(first, second)))
        return None

    def json_schema(self) -> dict[str, Any]:
        return self.spans.json_schema()


class Fields(dict[str, Any]):
    """The converted values of a `RecordShape`, with the place of each."""

    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place
        self.places: dict[str, Place] = {}
        self.is_valid = True  # False if a part had an error, and was left out


@dataclass(frozen=True)
class SchemaKey:
    """One key of a `RecordShape`, with its text for the reference page."""

    shape: Shape
    meaning: str


@dataclass(frozen=True)
class RecordShape(Shape):
    """A mapping with fixed keys. Any other key is an error."""

    keys: Mapping[str, SchemaKey]
    required: tuple[str, ...] = ()
    shorthand: str | None = None  # the key that a single value stands for
    # These two are for keys that people expect, and that do not exist.
    real_names: Mapping[str, str] = field(default_factory=dict)
    machine_lists: tuple[str, ...] = ()

    def read(self, value: Any, place: Place, findings: list[Finding]) -> Fields | None:
        if isinstance(value, str) and self.shorthand:
            value = {self.shorthand: value}
        if not isinstance(value, dict):
            findings.append(not_a_mapping(value, place))
            return None
        fields = Fields(place)
        count_before = len(findings)
        for key, written in value.items():
            here = _place_of_value(written, place_of(key, place))
            if key not in self.keys:
                findings.append(self._unknown_key(key, place_of(key, here)))
            elif written is not None:
                converted = self.keys[key].shape.read(written, here, findings)
                if converted is not None:
                    fields[str(key)] = converted
                    fields.places[str(key)] = here
        new_findings = findings[count_before:]
        fields.is_valid = not has_errors(new_findings)
        missing = [key for key in self.required if key not in fields]
        if not missing:
            return fields
        if not new_findings:  # otherwise the key is probably misspelt, or its value is wrong
            findings.append(input_keys.MISSING.about(place, key=missing[0]))
        return None

    def read_or_empty(self, value: Any, place: Place, findings: list[Finding]) -> Fields:
        """Return what `read` does, but empty fields in place of None."""
        return self.read(value, place, findings) or Fields(place)

    def _unknown_key(self, key: str, place: Place) -> Finding:
        if re.search("password|secret|token", key, re.IGNORECASE):
            return input_keys.SECRET.about(place)
        if re.fullmatch(r"[\d-]+", key):
            return input_keys.CUT_BY_COMMA.about(place)
        if key.lower() in self.machine_lists:
            return input_keys.LIST_OF_MACHINES.about(place)
        if key.lower() in self.real_names:
            return input_keys.MISSPELT.about(place, suggestion=self.real_names[key.lower()])
        parents = [name for name, inner in self.keys.items() if key in getattr(inner.shape, "keys", ())]
        if parents:
            return input_keys.MISPLACED.about(place, parents=parents)
        close = suggestion(key, self.keys)
        if close:
            return input_keys.MISSPELT.about(place, suggestion=close)
        return input_keys.UNKNOWN.about(place, known=list(self.keys))

    def json_schema(self) -> dict[str, Any]:
        properties = {name: {"description": key.meaning, **key.shape.json_schema()} for name, key in self.keys.items()}
        schema: dict[str, Any] = {"type": "object", "properties": properties, "additionalProperties": False}
        if self.required:
            schema["required"] = list(self.required)
        if self.shorthand:
            return {"anyOf": [schema, self.keys[self.shorthand].shape.json_schema()]}
        return schema


def _place_of_value(value: object, default: Place) -> Place:
    """Return a value's place. A list that a reader put together has none, so its first item gives it."""
    if isinstance(value, list) and value:
        default = place_of(value[0], default)
    return place_of(value, default)


@dataclass(frozen=True)
class MappingOf(Shape):
    """A mapping whose keys the user chooses."""

    key: Scalar
    value: Shape

    def read(self, value: Any, place: Place, findings: list[Finding]) -> dict[Any, Any] | None:
        if not isinstance(value, dict):
            findings.append(not_a_mapping(value, place))
            return None
        result = {}
        for key, written in value.items():
            if written is None:
                continue
            here = place_of(key, place)
            converted_key = self.key.read(key, here, findings)
            converted_value = self.value.read(written, here, findings)
            if converted_key is not None and converted_value is not None:
                result[converted_key] = converted_value
        return result

    def json_schema(self) -> dict[str, Any]:
        return {"type": "object", "additionalProperties": self.value.json_schema()}


@dataclass(frozen=True)
class OneOrByKey(Shape):
    """One value for every case, or a mapping with a value for each of some cases."""

    one: Scalar
    by_key: RecordShape

    def read(self, value: Any, place: Place, findings: list[Finding]) -> Any:
        if not isinstance(value, dict):
            return self.one.read(value, place, findings)
        return dict(self.by_key.read_or_empty(value, place, findings)) or None

    def json_schema(self) -> dict[str, Any]:
        return {"anyOf": [self.one.json_schema(), self.by_key.json_schema()]}

"""Holds the input as plain text, lists and mappings that remember their place.

Every scalar stays text, so YAML cannot turn a MAC into a number, or 4.20 into 4.2. The shapes in `shapes.py` convert
the text later, and use its place in their errors.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ...module_utils._core.checks import input_files
from ...module_utils._core.findings import FindingError
from .._model.place import Place

MAX_DEPTH = 50
MAX_VALUES = 1_000_000


class InputText(str):
    """A scalar of the input."""

    __slots__ = ("number", "place")  # a large description has tens of thousands of these
    place: Place
    number: float | None  # set if Ansible had already parsed the value, so that its spelling is lost


class InputList(list[Any]):
    """A list of the input."""

    place: Place


class InputMapping(dict[str, Any]):
    """A mapping of the input."""

    place: Place


def text(value: object, place: Place) -> InputText:
    """Return a value as text that stands at a place."""
    result = InputText(value)
    result.place = place
    result.number = None
    return result


def items(values: Iterable[Any], place: Place) -> InputList:
    """Return values as a list that stands at a place."""
    result = InputList(values)
    result.place = place
    return result


def table(values: Mapping[str, Any], place: Place) -> InputMapping:
    """Return keys and values as a mapping that stands at a place."""
    result = InputMapping(values)
    result.place = place
    return result


def place_of(value: object, default: Place) -> Place:
    """Return the place of a value, or the default for a value that does not know its place."""
    return getattr(value, "place", default)


def from_python(data: object, place: Place) -> Any:
    """Convert data that Ansible has already parsed. Raise FindingError if it passes a size limit."""
    count = 0

    def convert(value: object, here: Place, depth: int) -> Any:
        nonlocal count
        count += 1
        if depth > MAX_DEPTH:
            raise FindingError(input_files.TOO_DEEP.about(place, limit=MAX_DEPTH))
        if count > MAX_VALUES:
            raise FindingError(input_files.TOO_MANY_VALUES.about(place, limit=MAX_VALUES))
        if value is None:
            return None
        if isinstance(value, Mapping):
            mapping = table({}, here)
            for key in value:
                below = here.below(str(key))
                mapping[text(key, below)] = convert(value[key], below, depth + 1)
            return mapping
        if isinstance(value, (list, tuple)):
            return items((convert(item, here.below(index), depth + 1) for index, item in enumerate(value)), here)
        scalar = text(value, here)
        if isinstance(value, (int, float)) and not isinstance(value, bool):
            scalar.number = value + 0  # the sum is a plain number, without Ansible's wrapper
        return scalar

    return convert(data, place, 0)

"""Input as plain text, lists and mappings that remember where they came from.

Every scalar stays text, so YAML cannot turn a MAC into a number or 4.20 into 4.2.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ...module_utils._core.findings import FindingError
from .._model.place import Place as Place  # TEMPORARY
from .._model.place import is_showable as is_showable  # TEMPORARY

DEEPEST = 50
MOST_VALUES = 1_000_000


class Text(str):
    place: Place
    number: float | None = None  # set when Ansible had parsed the value, and its spelling is lost


class Items(list[Any]):
    place: Place


class Table(dict[str, Any]):
    place: Place


def text(value: object, place: Place) -> Text:
    result = Text(value)
    result.place = place
    return result


def items(values: Iterable[Any], place: Place) -> Items:
    result = Items(values)
    result.place = place
    return result


def table(values: Mapping[str, Any], place: Place) -> Table:
    result = Table(values)
    result.place = place
    return result


def too_big(place: Place, what: str) -> FindingError:
    return FindingError("input.limit", place, f"this input {what}", "check that it is the right file, or simplify it")


def from_python(data: object, place: Place) -> Any:
    """A tree for data that Ansible has already parsed."""
    budget = iter(range(MOST_VALUES))

    def convert(value: object, here: Place, depth: int) -> Any:
        if depth > DEEPEST or next(budget, None) is None:
            raise too_big(place, f"nests deeper than {DEEPEST} levels or holds over {MOST_VALUES:,} values")
        if value is None:
            return None
        if isinstance(value, Mapping):
            keys = {key: text(key, here.below(str(key))) for key in value}
            return table({name: convert(value[key], name.place, depth + 1) for key, name in keys.items()}, here)
        if isinstance(value, (list, tuple)):
            return items((convert(item, here.below(index), depth + 1) for index, item in enumerate(value)), here)
        result = text(value, here)
        if isinstance(value, (int, float)) and not isinstance(value, bool):
            result.number = value + 0
        return result

    return convert(data, place, 0)

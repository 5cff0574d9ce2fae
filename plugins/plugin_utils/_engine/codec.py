"""A Run as JSON, and back. JSON lacks most of its types, so such a value is stored with its type's name."""

from __future__ import annotations

import dataclasses
import ipaddress
from pathlib import Path
from typing import Any

from ...module_utils._core.findings import Check, CheckClass, Finding
from .._description import model, tree, values
from .._jobs.job import Job
from .run import Request, Run

_FROM_TEXT = (ipaddress.IPv4Address, ipaddress.IPv6Address, ipaddress.IPv4Network, ipaddress.IPv6Network, type(Path()))
_FROM_ITEMS = (tuple, frozenset)
_FROM_FIELDS = (
    *(Run, Request, Job, Finding, Check, CheckClass, tree.Place, values.Server, values.Span),
    *(kind for kind in vars(model).values() if isinstance(kind, type) and kind.__module__ == model.__name__),
)
_BY_NAME: dict[str, Any] = {kind.__name__: kind for kind in (*_FROM_TEXT, *_FROM_ITEMS, *_FROM_FIELDS)}
TYPE = "$type"


def encoded(value: object) -> object:
    if isinstance(value, _FROM_TEXT):
        return {TYPE: type(value).__name__, "of": [str(value)]}
    if isinstance(value, CheckClass):
        return {TYPE: CheckClass.__name__, "of": [value.value]}
    if dataclasses.is_dataclass(value):
        fields = [getattr(value, field.name) for field in dataclasses.fields(value)]
        return {TYPE: type(value).__name__, "of": list(map(encoded, fields))}
    if isinstance(value, _FROM_ITEMS):
        items = list(map(encoded, value))
        return {TYPE: type(value).__name__, "of": [items] if type(value) in _FROM_ITEMS else items}
    if isinstance(value, dict):
        return {key: encoded(inner) for key, inner in value.items()}
    return value


def decoded(stored: dict[str, Any]) -> object:
    """For `json.loads`, as its `object_hook`."""
    return _BY_NAME[stored[TYPE]](*stored["of"]) if TYPE in stored else stored

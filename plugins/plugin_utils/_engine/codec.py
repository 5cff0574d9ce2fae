"""Writes a `Run` as JSON, and reads it back.

JSON lacks most of a run's types. So each such value becomes an object with the name of its `type`, and the `arguments`
that make it again. Any dataclass, NamedTuple or Enum of this collection works without being listed here.
"""

from __future__ import annotations

import dataclasses
import importlib
import json
from enum import Enum
from functools import cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from pathlib import Path
from typing import Any

from .run import Run

PLUGINS = __name__.rpartition(".plugin_utils.")[0]  # the package of all of this collection's code
TYPES_FROM_TEXT = (IPv4Address, IPv6Address, IPv4Network, IPv6Network, type(Path()))
STANDARD_TYPES = {each.__name__: each for each in (*TYPES_FROM_TEXT, dict, tuple, frozenset)}


def run_to_json(run: Run) -> str:
    return json.dumps(_encode(run))


def run_from_json(text: str) -> Run:
    run: Run = json.loads(text, object_hook=_decode)
    return run


def _encode(value: object) -> object:
    if isinstance(value, Enum):
        return _tagged(_name_of(type(value)), value.value)
    if isinstance(value, TYPES_FROM_TEXT):
        return _tagged(type(value).__name__, str(value))
    if dataclasses.is_dataclass(value):
        return _tagged(_name_of(type(value)), *(getattr(value, field.name) for field in dataclasses.fields(value)))
    if type(value) in (tuple, frozenset):
        return _tagged(type(value).__name__, list(value))  # type: ignore[call-overload]
    if isinstance(value, tuple):  # a NamedTuple
        return _tagged(_name_of(type(value)), *value)
    if isinstance(value, dict):  # as pairs, so that no key of a user's can pass for ours
        return _tagged("dict", [list(pair) for pair in value.items()])
    if isinstance(value, list):
        return [_encode(member) for member in value]
    return value


def _tagged(type_name: str, *arguments: object) -> dict[str, object]:
    return {"type": type_name, "arguments": [_encode(argument) for argument in arguments]}


def _name_of(own_type: type) -> str:
    return f"{own_type.__module__.removeprefix(PLUGINS)}:{own_type.__name__}"


def _decode(stored: dict[str, Any]) -> object:
    return _type_named(stored["type"])(*stored["arguments"])


@cache
def _type_named(name: str) -> Any:
    if name in STANDARD_TYPES:
        return STANDARD_TYPES[name]
    module, __, class_name = name.partition(":")
    return getattr(importlib.import_module(PLUGINS + module), class_name)

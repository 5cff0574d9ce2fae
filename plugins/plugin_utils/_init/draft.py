"""A description that is being written, with its guesses and questions, and its text."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from .._description.schema import DESCRIPTION
from .._report.summary import printable

WIDTH = 118


@dataclass
class Draft:
    """Keys are as in `networks.machine`, or at the top level."""

    origin: str
    values: dict[str, Any] = field(default_factory=dict)
    guesses: dict[str, list[str]] = field(default_factory=dict)  # the reasons
    questions: dict[str, list[str]] = field(default_factory=dict)
    examples: dict[str, object] = field(default_factory=dict)  # lines that only need their `#` taken away

    def set(self, key: str, value: object) -> None:
        if value not in (None, "", []):
            self.values[key] = value[0] if isinstance(value, list) and len(value) == 1 and key != "nodes" else value

    def guess(self, key: str, value: object, reason: str) -> None:
        self.set(key, value)
        self.guesses.setdefault(key, []).append(reason)

    def ask(self, key: str, question: str, example: object = None) -> None:
        self.questions.setdefault(key, []).append(question)
        if example is not None and key not in self.values:
            self.examples[key] = example

    def as_mapping(self) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key, value in self.values.items():
            section, __, name = key.rpartition(".")
            (mapping.setdefault(section, {}) if section else mapping)[name] = value
        return mapping

    def as_text(self) -> str:
        head = (
            f"A first description, from {self.origin}. Check each GUESS, and answer each QUESTION on the line below it."
        )
        lines = list(_comment(head))
        keys = dict.fromkeys([*self.values, *self.questions])
        for top in DESCRIPTION.keys:
            below = [key for key in keys if key.startswith(f"{top}.")]
            if top in keys or below:
                lines += ["", *self._entry(top), *[f"{top}:"] * bool(below)]
                lines += [f"  {line}" for key in below for line in self._entry(key)]
        return "\n".join([*lines, ""])

    def _entry(self, key: str) -> Iterator[str]:
        name, value = key.rpartition(".")[2], self.values.get(key)
        for label, notes in (("GUESS", self.guesses), ("QUESTION", self.questions)):
            yield from (line for note in notes.get(key, ()) for line in _comment(f"{label}: {note}"))
        if key in self.examples:
            yield f"# {name}: {_inline(self.examples[key])}"
        elif isinstance(value, list) and isinstance(value[0], Mapping):
            yield from (f"{name}:", *(f"  - {_inline(entry)}" for entry in value))
        elif value is not None:
            yield f"{name}: {_inline(value)}"


def _comment(text: str) -> Iterator[str]:
    return (f"# {line}" for line in textwrap.wrap(printable(text), WIDTH - 4, break_on_hyphens=False))


def _inline(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_inline(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if isinstance(value, (bool, int)):
        return json.dumps(value)
    text = str(value)
    is_plain = re.fullmatch(r"\w[\w./-]*", text, re.ASCII) and yaml.safe_load(text) == text
    return text if is_plain else json.dumps(printable(text), ensure_ascii=False)

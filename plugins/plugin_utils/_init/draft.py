"""Holds a description that `init` is writing, with its guesses and questions, and renders it as YAML."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from .._description.schema import DESCRIPTION
from .._report.text import printable

COMMENT_WIDTH = 114


@dataclass
class Draft:
    """A description with comments. Each key is at the top level, or one level below as in `networks.machine`."""

    origin: str  # what it was made from, for its first line
    values: dict[str, Any] = field(default_factory=dict)
    guesses: dict[str, list[str]] = field(default_factory=dict)  # the reasons for a key's value
    questions: dict[str, list[str]] = field(default_factory=dict)
    examples: dict[str, object] = field(default_factory=dict)  # values that are written behind a `#`

    def set(self, key: str, value: object) -> None:
        """Set a key, unless the value is empty. A list of one item is written as that item, except for `nodes`."""
        if value in (None, "", []):
            return
        if isinstance(value, list) and len(value) == 1 and key != "nodes":
            value = value[0]
        self.values[key] = value

    def guess(self, key: str, value: object, reason: str) -> None:
        """Set a key, with a GUESS comment above it."""
        self.set(key, value)
        self.guesses.setdefault(key, []).append(reason)

    def ask(self, key: str, question: str, example: object = None) -> None:
        """Put a QUESTION comment above a key, and show the example if the key has no value."""
        self.questions.setdefault(key, []).append(question)
        if example is not None and key not in self.values:
            self.examples[key] = example

    def as_mapping(self) -> dict[str, Any]:
        """Return the values as a description."""
        mapping: dict[str, Any] = {}
        for key, value in self.values.items():
            section, __, name = key.rpartition(".")
            if section:
                mapping.setdefault(section, {})[name] = value
            else:
                mapping[name] = value
        return mapping

    def as_text(self) -> str:
        """Return the file's text, with the keys in the schema's order."""
        lines = _comment(
            f"A first description, from {self.origin}. Check each GUESS, and answer each QUESTION on the line below it."
        )
        keys = dict.fromkeys([*self.values, *self.questions])
        for top_key in DESCRIPTION.keys:
            inner_keys = [key for key in keys if key.startswith(f"{top_key}.")]
            if top_key not in keys and not inner_keys:
                continue
            lines += ["", *self._lines_of(top_key)]
            if inner_keys:
                lines.append(f"{top_key}:")
            for key in inner_keys:
                lines += [f"  {line}" for line in self._lines_of(key)]
        return "\n".join(lines) + "\n"

    def _lines_of(self, key: str) -> list[str]:
        lines = []
        for reason in self.guesses.get(key, ()):
            lines += _comment(f"GUESS: {reason}")
        for question in self.questions.get(key, ()):
            lines += _comment(f"QUESTION: {question}")
        name, value = key.rpartition(".")[2], self.values.get(key)
        if key in self.examples:
            lines.append(f"# {name}: {_inline(self.examples[key])}")
        elif isinstance(value, list) and isinstance(value[0], Mapping):
            lines.append(f"{name}:")
            lines += [f"  - {_inline(item)}" for item in value]
        elif value is not None:
            lines.append(f"{name}: {_inline(value)}")
        return lines


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(printable(text), COMMENT_WIDTH, break_on_hyphens=False)]


def _inline(value: object) -> str:
    """Return a value as YAML on one line. Text gets quotes unless YAML is sure to read it back unchanged."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_inline(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if isinstance(value, (bool, int)):
        return json.dumps(value)
    text = str(value)
    if re.fullmatch(r"\w[\w./-]*", text, re.ASCII) and yaml.safe_load(text) == text:
        return text
    return json.dumps(printable(text), ensure_ascii=False)

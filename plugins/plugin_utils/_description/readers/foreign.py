"""Looks things up in a file whose format is someone else's."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ....module_utils._core.findings import Finding, warning
from ..shapes import place_of, report_wrong_shape
from ..tree import Place, table, text


@dataclass
class Imported:
    """A file in the description's own keys. What it only implies yields to anything that another input states."""

    stated: dict[str, Any] = field(default_factory=dict)
    implied: dict[str, Any] = field(default_factory=dict)


class Foreign:
    """One mapping of such a file. Keys match in any letter case, as they do for the installer."""

    def __init__(self, value: Any, place: Place, findings: list[Finding]) -> None:
        self.place, self.findings = place_of(value, place), findings
        if value is not None and not isinstance(value, dict):
            report_wrong_shape(value, self.place, "a mapping of keys to values", findings)
        self.written: dict[str, Any] = value if isinstance(value, dict) else {}
        self.values = {key.lower(): entry for key, entry in self.written.items()}

    def __contains__(self, key: str) -> bool:
        return key.lower() in self.values

    def __getitem__(self, key: str) -> Any:
        return self.values.get(key.lower())

    def __setitem__(self, key: str, value: Any) -> None:
        """For whoever reads this mapping later, too."""
        spelling = next((written for written in self.written if written.lower() == key.lower()), key)
        self.written[spelling] = self.values[key.lower()] = value

    def word(self, key: str) -> str:
        value = self[key]
        return value.strip().lower() if isinstance(value, str) else ""

    def is_true(self, key: str) -> bool:
        return self.word(key) in ("true", "yes", "on", "1")

    def at(self, *keys: str) -> Foreign:
        inner = Foreign(self[keys[0]], self.place, self.findings)
        return inner.at(*keys[1:]) if keys[1:] else inner

    def each(self, key: str) -> list[Foreign]:
        return self.mappings(self[key])

    def mappings(self, value: Any) -> list[Foreign]:
        return [Foreign(entry, self.place, self.findings) for entry in as_list(value)]

    def renamed(self, key: str, *old_keys: str, today: str = "") -> Any:
        """The value under today's key or else an older one, with a warning for each older one."""
        for old in old_keys:
            if self[old] is not None:
                outcome = "is an old name" if self[key] is None else f"is an old name, and yields to `{key}`"
                place = place_of(self[old], self.place)
                self.findings.append(warning("input.old_name", place, f"`{old}` {outcome}", f"write `{today or key}`"))
        return next((self[name] for name in (key, *old_keys) if self[name] is not None), None)

    def record(self, **values: Any) -> dict[str, Any]:
        """An entry in the description's keys, located at this mapping."""
        return table({key: value for key, value in values.items() if value not in (None, [])}, self.place)

    def say(self, value: object) -> str:
        """A value that follows from this mapping."""
        return text(value, self.place)


def as_list(value: Any) -> list[Any]:
    return [entry for entry in (value if isinstance(value, list) else [value]) if entry is not None]


def distinct(values: list[Any]) -> list[Any]:
    return list({str(value): value for value in values if value is not None}.values())

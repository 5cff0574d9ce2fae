"""Looks values up in a file whose format belongs to another tool.

The other files of this folder are readers. Each translates one format into the description's own keys, and leaves the
values as text with their place. The schema then validates them, so an error names the line of the original file.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ....module_utils._core.checks import installer_files
from ....module_utils._core.findings import Finding
from ..._model.place import Place
from ..shapes import not_a_mapping
from ..tree import place_of, table, text


@dataclass
class Imported:
    """A file, translated into the description's own keys. Any stated value wins over one that is only implied."""

    stated: dict[str, Any] = field(default_factory=dict)
    implied: dict[str, Any] = field(default_factory=dict)


class ForeignMapping:
    """One mapping of another tool's file.

    Keys match in any letter case, as they do for the OpenShift installer. A missing key gives None, and a missing
    mapping acts as an empty one, so a reader needs no test for each level.
    """

    def __init__(self, value: Any, place: Place, findings: list[Finding]) -> None:
        self.place = place_of(value, place)
        self.findings = findings
        if value is not None and not isinstance(value, dict):
            findings.append(not_a_mapping(value, self.place))
        self.original: dict[str, Any] = value if isinstance(value, dict) else {}
        self.values = {key.lower(): inner for key, inner in self.original.items()}

    def __contains__(self, key: str) -> bool:
        return key.lower() in self.values

    def __getitem__(self, key: str) -> Any:
        return self.values.get(key.lower())

    def __setitem__(self, key: str, value: Any) -> None:
        """Change the file's own tree too, so that a later lookup of this mapping sees the value."""
        spelling = next((written for written in self.original if written.lower() == key.lower()), key)
        self.original[spelling] = value
        self.values[key.lower()] = value

    def word(self, key: str) -> str:
        """Return a value in lower case, or "" if it is missing or is no single value."""
        value = self[key]
        return value.strip().lower() if isinstance(value, str) else ""

    def is_true(self, key: str) -> bool:
        return bool(boolean(self.word(key), strict=False))

    def place_of(self, key: str) -> Place:
        """Return the place of a key's value, or of this mapping if the key is missing."""
        return place_of(self[key], self.place)

    def at(self, *keys: str) -> ForeignMapping:
        """Return the mapping at the end of a path of keys."""
        mapping = self
        for key in keys:
            mapping = mapping.nested(mapping[key])
        return mapping

    def each(self, key: str) -> list[ForeignMapping]:
        """Return the list of mappings under a key."""
        return self.mappings(self[key])

    def nested(self, value: Any) -> ForeignMapping:
        """Return a value from inside this mapping as a mapping of its own."""
        return ForeignMapping(value, self.place, self.findings)

    def mappings(self, value: Any) -> list[ForeignMapping]:
        """Return a value from inside this mapping as a list of mappings."""
        return [self.nested(item) for item in as_list(value)]

    def renamed(self, key: str, *old_keys: str, write_as: str = "") -> Any:
        """Return the value under a key, or else under an older name of it. Warn of each older name that is set."""
        check = installer_files.OLD_NAME if self[key] is None else installer_files.OLD_NAME_IGNORED
        for old in old_keys:
            if self[old] is not None:
                self.findings.append(check.about(self.place_of(old), old=old, new=write_as or key, used=key))
        return next((self[name] for name in (key, *old_keys) if self[name] is not None), None)

    def record(self, **values: Any) -> dict[str, Any]:
        """Return a mapping in the description's keys, with this mapping's place. Empty values are left out."""
        return table({key: value for key, value in values.items() if value not in (None, [])}, self.place)

    def derived(self, value: object) -> str:
        """Return a value that the file does not spell out, as text with this mapping's place."""
        return text(value, self.place)


def as_list(value: Any) -> list[Any]:
    """Return a list without its nulls, or a single value as a list."""
    listed = value if isinstance(value, list) else [value]
    return [item for item in listed if item is not None]


def distinct(values: list[Any]) -> list[Any]:
    """Return the values without nulls and repeats. They need not be hashable."""
    return list({str(value): value for value in values if value is not None}.values())

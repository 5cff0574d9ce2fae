"""Gathers what several inputs say into one value per key. Two that disagree are a fault that names both."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from ...module_utils._core.findings import Finding, fault, warning
from .shapes import Fields
from .tree import Place

ENTRY_KEYS = {"networks.machine": "cidr", "networks.pod": "cidr", "nodes": "name", "platform.failure_domains": "name"}
# Keys of a node that only imported files have, so that their names mean nothing to a user.
IN_WORDS: dict[str, Callable[[Any], str]] = {
    "static": lambda is_static: "that it has a fixed address" if is_static else "that it uses DHCP",
    "tags_vlan": lambda tags: "that it tags its frames with a VLAN" if tags else "that it sends untagged frames",
}


class Settings:
    def __init__(self, findings: list[Finding]) -> None:
        self.findings = findings
        self.stated: dict[str, Any] = {}
        self.implied: dict[str, Any] = {}
        self.places: dict[str, Place] = {}

    def get(self, key: str, default: Any = None) -> Any:
        return self.stated.get(key, self.implied.get(key, default))

    def under(self, section: str) -> dict[str, Any]:
        keys = sorted(key for key in {*self.implied, *self.stated} if key.startswith(section + "."))
        return {key.removeprefix(section + "."): self.get(key) for key in keys}

    def imply(self, fields: Fields, prefix: str = "") -> None:
        for key, value in fields.items():
            if isinstance(value, Fields):
                self.imply(value, f"{prefix}{key}.")
            else:
                self.implied.setdefault(prefix + key, value)

    def suggest(self, fields: Fields, prefix: str = "") -> Iterator[Finding]:
        """Implies these, with a warning for each that is stated otherwise."""
        for name, value in fields.items():
            key = prefix + name
            if isinstance(value, Fields):
                yield from self.suggest(value, key + ".")
                continue
            self.implied.setdefault(key, value)
            ours, theirs = (_cidrs(each) if key in ENTRY_KEYS else each for each in (self.get(key), value))
            if key in self.stated and not _same(ours, theirs) and not key.endswith(".provider"):
                message = f"{self.places[key]} says {_show(ours)}, and is used"
                message += f", but {fields.places[name]} says {_show(theirs)}"
                yield warning("input.conflict", key, message, "make them agree, or set it in one place only")

    def state(self, fields: Fields, prefix: str = "") -> None:
        for name, value in fields.items():
            key, place = prefix + name, fields.places[name]
            if isinstance(value, Fields):
                self.state(value, key + ".")
            elif key not in self.stated:
                self.stated[key], self.places[key] = value, place
            elif ENTRY_KEYS.get(key) == "name" or (
                key in ENTRY_KEYS and _same(_cidrs(self.stated[key]), _cidrs(value))
            ):
                self.stated[key] = self._join(self.stated[key], value, ENTRY_KEYS[key])
            elif key in ENTRY_KEYS:
                self._conflict(key, _cidrs(self.stated[key]), self.places[key], _cidrs(value), place)
            elif not _same(self.stated[key], value):
                self._conflict(key, self.stated[key], self.places[key], value, place)

    def _join(self, first: tuple[Fields, ...], second: tuple[Fields, ...], identity: str) -> tuple[Fields, ...]:
        """Entries of the same identity complete each other. Repeats within one input stay, for the checks to name."""
        domain = f".{self.get('name')}.{self.get('base_domain')}"
        unmatched, added = {str(entry[identity]).removesuffix(domain): entry for entry in first}, []
        for entry in second:
            known = unmatched.pop(str(entry[identity]).removesuffix(domain), None)
            if known is None:
                added.append(entry)
                continue
            for key, value in entry.items():
                if key not in known or known[key] == ():
                    known[key], known.places[key] = value, entry.places[key]
                elif value != () and key != identity and not _same(known[key], value):
                    subject, what = (
                        f"{'the network settings' if key in IN_WORDS else key} of {entry[identity]}",
                        IN_WORDS.get(key, _show),
                    )
                    self._conflict(subject, what(known[key]), known.places[key], what(value), entry.places[key])
        return (*first, *added)

    def _conflict(self, key: str, first: Any, first_place: Place, second: Any, second_place: Place) -> None:
        message = f"{first_place} says {_show(first)}, but {second_place} says {_show(second)}"
        self.findings.append(fault("input.conflict", key, message, "make them agree, or set it in one place only", key))


def _cidrs(entries: tuple[Fields, ...]) -> tuple[Any, ...]:
    return tuple(entry["cidr"] for entry in entries)


def _is_list(value: Any) -> bool:
    """A server and a version are tuples too, of their own kinds."""
    return value.__class__ is tuple


def _same(first: Any, second: Any) -> bool:
    return set(first) == set(second) if _is_list(first) else bool(first == second)


def _show(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return ", ".join(map(str, value)) or "nothing" if _is_list(value) else str(value)

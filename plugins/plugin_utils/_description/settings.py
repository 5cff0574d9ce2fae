"""Merges what several inputs say into one value for each key. If two disagree, the error names both."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...module_utils._core.checks import input_keys
from ...module_utils._core.findings import Finding
from .._model.place import Place
from .shapes import Fields

# Lists of mappings, to which several inputs may contribute. An item is identified by its `name` or its `cidr`.
LISTS_BY_NAME = ("nodes", "platform.failure_domains")
LISTS_BY_CIDR = ("networks.machine", "networks.pod")


class MergedSettings:
    """The values of all inputs, by dotted key such as `networks.machine`, before any default is filled in.

    A value is *stated* if an input sets it. It is *implied* if it only follows from an input, as a helper node's own
    address is the nodes' DNS server unless another is set. A stated value wins over an implied one.
    """

    def __init__(self, findings: list[Finding]) -> None:
        self.findings = findings
        self.stated: dict[str, Any] = {}
        self.implied: dict[str, Any] = {}
        self.places: dict[str, Place] = {}  # of the stated values

    def get(self, key: str, default: Any = None) -> Any:
        return self.stated.get(key, self.implied.get(key, default))

    def under(self, section: str) -> dict[str, Any]:
        """Return the values of one section, by their keys within it."""
        prefix = f"{section}."
        keys = sorted(key for key in {*self.implied, *self.stated} if key.startswith(prefix))
        return {key.removeprefix(prefix): self.get(key) for key in keys}

    def state(self, fields: Fields) -> None:
        """Add stated values, and report each one that another input states differently."""
        for key, value, place in _flatten(fields):
            if key not in self.stated:
                self.stated[key] = value
                self.places[key] = place
            elif key in LISTS_BY_NAME:
                self.stated[key] = self._join(self.stated[key], value, "name")
            elif not _same(_comparable(key, self.stated[key]), _comparable(key, value)):
                self._report_conflict(key, value, place)
            elif key in LISTS_BY_CIDR:
                self.stated[key] = self._join(self.stated[key], value, "cidr")

    def imply(self, fields: Fields) -> None:
        """Add implied values. Of two for the same key, the first is kept."""
        for key, value, __ in _flatten(fields):
            self.implied.setdefault(key, value)

    def imply_and_compare(self, fields: Fields) -> list[Finding]:
        """Add implied values, and return a warning for each one that is stated differently."""
        self.imply(fields)
        warnings = []
        for key, value, place in _flatten(fields):
            if key not in self.stated or key.endswith(".provider"):
                continue
            used, ignored = _comparable(key, self.stated[key]), _comparable(key, value)
            if not _same(used, ignored):
                warning = input_keys.CONFLICT_WITH_INVENTORY.about(
                    key, used=_shown(used), used_place=self.places[key], ignored=_shown(ignored), ignored_place=place
                )
                warnings.append(warning)
        return warnings

    def _report_conflict(self, key: str, value: Any, place: Place) -> None:
        finding = input_keys.CONFLICT.about(
            key,
            first=_shown(_comparable(key, self.stated[key])),
            first_place=self.places[key],
            second=_shown(_comparable(key, value)),
            second_place=place,
        )
        self.findings.append(replace(finding, key=key))

    def _join(self, first: tuple[Fields, ...], second: tuple[Fields, ...], identity: str) -> tuple[Fields, ...]:
        """Merge two lists, in which items with the same identity complete each other.

        Items that one input repeats stay repeated, so that the checks can name them.
        """
        domain = f".{self.get('name')}.{self.get('base_domain')}"
        unmatched = {str(item[identity]).removesuffix(domain): item for item in first}
        added = []
        for item in second:
            known = unmatched.pop(str(item[identity]).removesuffix(domain), None)
            if known is None:
                added.append(item)
            else:
                self._complete(known, item, identity)
        return (*first, *added)

    def _complete(self, known: Fields, other: Fields, identity: str) -> None:
        """Copy the keys that `known` lacks from `other`, and report those on which the two disagree."""
        for key, value in other.items():
            if key not in known or known[key] == ():
                known[key] = value
                known.places[key] = other.places[key]
            elif value != () and key != identity and not _same(known[key], value):
                self.findings.append(_conflict_in_item(other[identity], key, known, other))


def _conflict_in_item(name: object, key: str, first: Fields, second: Fields) -> Finding:
    # Only imported files have these two keys, so their names would mean nothing to a user.
    if key in ("static", "tags_vlan"):
        where_true, where_false = (first, second) if first[key] else (second, first)
        check = input_keys.CONFLICT_ON_DHCP if key == "static" else input_keys.CONFLICT_ON_VLAN
        return check.about(name, true_place=where_true.places[key], false_place=where_false.places[key])
    return input_keys.CONFLICT_IN_ITEM.about(
        name,
        key=key,
        first=_shown(first[key]),
        first_place=first.places[key],
        second=_shown(second[key]),
        second_place=second.places[key],
    )


def _flatten(fields: Fields, prefix: str = "") -> list[tuple[str, Any, Place]]:
    """Return the dotted key, the value and the place of everything in nested fields."""
    flat = []
    for name, value in fields.items():
        if isinstance(value, Fields):
            flat += _flatten(value, f"{prefix}{name}.")
        else:
            flat.append((prefix + name, value, fields.places[name]))
    return flat


def _comparable(key: str, value: Any) -> Any:
    """Return the part of a value on which two inputs must agree. Of a list of networks, that is their ranges."""
    if key in LISTS_BY_CIDR:
        return tuple(item["cidr"] for item in value)
    return value


def _is_list(value: Any) -> bool:
    """Return True for a plain tuple, and False for a named one such as a Server."""
    return isinstance(value, tuple) and not hasattr(value, "_fields")


def _same(first: Any, second: Any) -> bool:
    if _is_list(first):
        return set(first) == set(second)
    return bool(first == second)


def _shown(value: Any) -> str:
    """Return a value as a user would write it."""
    if isinstance(value, bool):
        return str(value).lower()
    if _is_list(value):
        return ", ".join(map(str, value)) or "[]"
    return str(value)

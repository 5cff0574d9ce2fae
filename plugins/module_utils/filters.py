"""The rules in force on a platform, in one shape, whoever made them. The `*_rules_info` modules return it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypedDict

from .protocols import protocol_name

EVERYONE = ("0.0.0.0/0", "::/0")


class FilterRule(TypedDict):
    where: str  # what holds the rule
    peer: str  # whom it is about
    ranges: list[str]
    protocol: str
    ports: list[Sequence[int]]
    accepts: bool


class NegatableRule(FilterRule, total=False):
    negated: bool  # it is about everyone outside `ranges`


NodeFilters = dict[str, list[NegatableRule]]  # by direction. The first rule that matches decides


def entry(
    where: str,
    peer: str,
    ranges: Iterable[str],
    protocol: object = None,
    ports: Sequence[Sequence[int]] = (),
    *,
    accepts: bool = True,
) -> NegatableRule:
    return {
        "where": where,
        "peer": peer,
        "ranges": list(ranges),
        "protocol": protocol_name(protocol),
        "ports": list(ports),
        "accepts": accepts,
    }


def spans(text: str, separator: str) -> list[list[int]]:
    """From `80,9000:9999`. A service's name cannot be judged here, and matches nothing."""
    ends = (part.split(separator) for part in text.split(",") if part)
    return [[int(part[0]), int(part[-1])] if all(map(str.isdigit, part)) else [0, 0] for part in ends]

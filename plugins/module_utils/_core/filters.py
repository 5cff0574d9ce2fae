"""The rules in force on a platform, in one shape, whoever made them. The `*_rules_info` modules return it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from ipaddress import ip_address, summarize_address_range
from typing import TypedDict

from .protocols import protocol_name


class FilterRule(TypedDict):
    where: str  # what holds the rule
    peer: str  # whom it is about
    ranges: list[str]
    protocol: str
    ports: list[Sequence[int]]
    accepts: bool


class NegatableRule(FilterRule, total=False):
    negated: bool  # it is about everyone outside `ranges`
    only: str  # it matches just a part of that traffic, such as "with the profile SSL"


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
    found = []
    for part in filter(None, text.split(",")):
        ends = part.split(separator)
        if all(end.isdigit() for end in ends):
            found.append([int(ends[0]), int(ends[-1])])
        else:
            found.append([0, 0])
    return found


def as_ranges(text: str) -> list[str]:
    """From an address, a CIDR, or `first-last`."""
    first, __, last = text.partition("-")
    if not last:
        return [first]
    return [str(cidr) for cidr in summarize_address_range(ip_address(first), ip_address(last))]

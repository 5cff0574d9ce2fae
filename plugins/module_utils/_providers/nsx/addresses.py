"""Spells the ends of a rule for NSX, which refuses a range that starts at 0.0.0.0, and takes ANY only on its own.

An end is a source or a destination: an IP address, a CIDR, a range `first-last`, the path of a group, or ANY.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from ipaddress import ip_network
from typing import NamedTuple

from ..._core import filters
from ..._core.addresses import ANYWHERE, as_address, family

ANY = ["ANY"]
BOTH_FAMILIES = "IPV4_IPV6"
ANYWHERE_BY_FAMILY = dict(zip((4, 6), ANYWHERE))
_ZERO_BY_NEXT_ADDRESS = {"0.0.0.1": "0.0.0.0", "::1": "::"}


class RuleEnds(NamedTuple):
    ip_protocol: str
    sources: list[str]
    destinations: list[str]


def is_group(end: str) -> bool:
    return end.startswith("/")


def is_any(ends: Sequence[str]) -> bool:
    return any(end.upper() == "ANY" for end in ends)


def is_address_or_cidr(end: str) -> bool:
    return as_address(end.partition("/")[0]) is not None


def to_nsx(end: str) -> str:
    """Write a CIDR that starts at zero as a range from the next address. Nothing is ever sent to or from zero."""
    if is_group(end) or "/" not in end:
        return end
    cidr = ip_network(end, strict=False)
    if int(cidr[0]) == 0 and cidr.num_addresses > 1:
        return f"{cidr[1]}-{cidr[-1]}"
    return end


def from_nsx(member: str) -> list[str]:
    """Return the CIDRs of an IP address, a CIDR or a range. This undoes `to_nsx`."""
    first, dash, last = member.partition("-")
    if not dash:
        return [member]
    return filters.as_ranges(f"{_ZERO_BY_NEXT_ADDRESS.get(first, first)}-{last}")


def split_by_family(sources: Sequence[str], destinations: Sequence[str]) -> Iterator[RuleEnds]:
    """Yield the ends of each rule that is needed. ANY means both families, so 0.0.0.0/0 alone needs one for each."""
    if not _has_all_of_one_family(sources) and not _has_all_of_one_family(destinations):
        yield RuleEnds(BOTH_FAMILIES, _spell(sources), _spell(destinations))
        return
    for version in (4, 6):
        own_sources = _of_family(sources, version)
        own_destinations = _of_family(destinations, version)
        if own_sources and own_destinations:
            yield RuleEnds(f"IPV{version}", _spell(own_sources), _spell(own_destinations))


def _has_all_of_one_family(ends: Sequence[str]) -> bool:
    return len(set(ends) & set(ANYWHERE)) == 1


def _of_family(ends: Sequence[str], version: int) -> list[str]:
    return [end for end in ends if is_group(end) or end in ANY or family(end) == version]


def _spell(ends: Sequence[str]) -> list[str]:
    if any(end in ANYWHERE for end in ends):
        return ANY
    return list(dict.fromkeys(map(to_nsx, ends)))

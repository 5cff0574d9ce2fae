"""Addresses as NSX spells them. It refuses any range that starts at 0.0.0.0, and takes ANY only on its own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from ipaddress import ip_network

from ..._core import filters
from ..._core.addresses import ANYWHERE, family

ANY = ["ANY"]
BOTH = "IPV4_IPV6"
EVERYONE = dict(zip((4, 6), ANYWHERE))
_FROM_ZERO = {"0.0.0.1": "0.0.0.0", "::1": "::"}


def is_group(end: str) -> bool:
    return end.startswith("/")


def is_any(ends: Sequence[str]) -> bool:
    return any(end.upper() == "ANY" for end in ends)


def spelled(end: str) -> str:
    """A range that starts at zero is written from the next address on. Nothing is ever sent to or from zero itself."""
    if is_group(end) or "/" not in end:
        return end
    cidr = ip_network(end, strict=False)
    return f"{cidr[1]}-{cidr[-1]}" if int(cidr[0]) == 0 and cidr.num_addresses > 1 else end


def as_ranges(member: str) -> list[str]:
    """Also reads back what `spelled` wrote."""
    first, dash, last = member.partition("-")
    return filters.as_ranges(f"{_FROM_ZERO.get(first, first)}-{last}" if dash else member)


def by_family(sources: Sequence[str], receivers: Sequence[str]) -> Iterator[tuple[str, list[str], list[str]]]:
    """A rule's `ip_protocol` and ends. ANY means both families, so everyone of one family takes a rule for each."""
    if all(len(set(ends) & set(ANYWHERE)) != 1 for ends in (sources, receivers)):
        yield BOTH, _ends(sources), _ends(receivers)
        return
    for version in (4, 6):
        kept = [
            [end for end in ends if is_group(end) or end in ANY or family(end) == version]
            for ends in (sources, receivers)
        ]
        if all(kept):
            yield f"IPV{version}", _ends(kept[0]), _ends(kept[1])


def _ends(ends: Sequence[str]) -> list[str]:
    if any(end in ANYWHERE for end in ends):
        return ANY
    return list(dict.fromkeys(map(spelled, ends)))

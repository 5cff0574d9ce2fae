"""The active firewall rules of a platform, in one shape, whoever made them. The `*_rules_info` modules return it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from ipaddress import ip_address, summarize_address_range
from typing import TypedDict

from .protocols import protocol_name


class _RequiredRuleFields(TypedDict):
    where: str  # what holds the rule, such as a security group
    peer: str  # the other end, as the platform names it
    ranges: list[str]  # the IP addresses and CIDRs of the other end
    protocol: str
    ports: list[Sequence[int]]  # the first and last port of each range; empty for all ports
    accepts: bool


class FilterRule(_RequiredRuleFields, total=False):
    """One rule of a platform's firewall, as it applies to one node. These field names are public."""

    negated: bool  # the rule matches every peer outside `ranges`
    only: str  # the rule matches just a part of that traffic, such as "with the profile SSL"


NodeFilters = dict[str, list[FilterRule]]  # by direction; the first rule that matches decides


def make_rule(
    where: str,
    peer: str,
    ranges: Iterable[str],
    protocol: object = None,
    ports: Sequence[Sequence[int]] = (),
    *,
    accepts: bool = True,
) -> FilterRule:
    """Return a rule. The protocol may be a name or a number, and None means any protocol."""
    return {
        "where": where,
        "peer": peer,
        "ranges": list(ranges),
        "protocol": protocol_name(protocol),
        "ports": list(ports),
        "accepts": accepts,
    }


def port_ranges(text: str, separator: str) -> list[list[int]]:
    """Parse a list such as `80,9000:9999` into first and last ports. A service's name becomes port 0: no match."""
    ranges = []
    for part in filter(None, text.split(",")):
        ends = part.split(separator)
        if all(end.isdigit() for end in ends):
            ranges.append([int(ends[0]), int(ends[-1])])
        else:
            ranges.append([0, 0])
    return ranges


def as_ranges(text: str) -> list[str]:
    """Return the CIDRs that cover `first-last`. Return a single IP address or CIDR as it is."""
    first, __, last = text.partition("-")
    if not last:
        return [first]
    return [str(cidr) for cidr in summarize_address_range(ip_address(first), ip_address(last))]

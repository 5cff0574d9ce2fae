"""Rewrites NSX's action JUMP_TO_APPLICATION as plain rules, for a list in which the first match decides.

A packet that matches a jump skips the rest of the category Environment. So the jump stands for each later rule of the
category Application, narrowed to what the jump matches.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from ipaddress import IPv4Network, IPv6Network, ip_network
from itertools import product
from typing import Union

from ..._core.addresses import ANYWHERE
from ..._core.filters import FilterRule

Network = Union[IPv4Network, IPv6Network]


def rules_after_jump(jump: FilterRule, application_rules: Sequence[FilterRule]) -> Iterator[FilterRule]:
    """Yield each of the rules that can match a packet of the jump, narrowed to such packets."""
    jump_peers = _peers(jump)
    for rule in application_rules:
        protocols = {jump["protocol"], rule["protocol"]} - {"any"}
        ports = _common_ports(jump["ports"], rule["ports"])
        if len(protocols) > 1 or ports is None:
            continue
        narrowed = rule.copy()
        narrowed["protocol"] = protocols.pop() if protocols else "any"
        narrowed["ports"] = ports
        narrowed["ranges"] = [str(cidr) for cidr in _common_networks(jump_peers, _peers(rule))]
        narrowed["negated"] = False
        limits = [each["only"] for each in (jump, rule) if "only" in each]
        if limits:
            narrowed["only"] = " and ".join(limits)
        if narrowed["ranges"]:
            yield narrowed


def _common_ports(left: list[Sequence[int]], right: list[Sequence[int]]) -> list[Sequence[int]] | None:
    """Return the ports that are in both lists, or None if there are none. An empty list means all ports."""
    if not left or not right:
        return left or right
    common: list[Sequence[int]] = []
    for one, other in product(left, right):
        first, last = max(one[0], other[0]), min(one[1], other[1])
        if first <= last:
            common.append([first, last])
    return common or None


def _common_networks(left: list[Network], right: list[Network]) -> Iterator[Network]:
    for one, other in product(left, right):
        if one.version == other.version and one.overlaps(other):
            yield one if one.prefixlen > other.prefixlen else other


def _peers(rule: FilterRule) -> list[Network]:
    """Return the networks that a rule matches, which for a negated rule are all others than it lists."""
    listed = [ip_network(cidr, strict=False) for cidr in rule["ranges"]]
    if not rule.get("negated"):
        return listed
    others = [ip_network(cidr) for cidr in ANYWHERE]
    for excluded in listed:
        others = [part for network in others for part in _without(network, excluded)]
    return others


def _without(network: Network, excluded: Network) -> list[Network]:
    if network.version != excluded.version or not network.overlaps(excluded):
        return [network]
    if excluded.prefixlen <= network.prefixlen:
        return []
    return list(network.address_exclude(excluded))  # type: ignore[arg-type]

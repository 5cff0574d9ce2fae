"""What a node stores about its firewall. This is a stored format: every later release must read each key."""

from __future__ import annotations

from typing import TypedDict

from ..entries import Entry


class FirewallRule(TypedDict):
    protocol: str
    ports: list[int] | None  # the first and the last
    sources: list[str]  # roles and ranges
    reason: str


class _FirewallNotes(TypedDict, total=False):
    interfaces: list[str]  # that are on the machine network
    other_ranges: list[str]  # those interfaces' other addresses
    filters_forwarded: bool
    sites_nat: list[str]  # elements of the firewalld zone that the peers were in before


class FirewallEntry(Entry, _FirewallNotes):
    rules: list[FirewallRule]
    members: dict[str, list[str]]  # addresses, by role
    networks: list[str]
    pod_networks: list[str]

"""Helpers for IP and MAC addresses, which modules hold as text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from ipaddress import collapse_addresses, ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit

FIRST_DYNAMIC_HOST = 10  # as the installer has it: the hosts below are for the router and VIPs
ANYWHERE = ("0.0.0.0/0", "::/0")


def family(address: str) -> int:
    """Return the IP version of an address or a range: 4 or 6."""
    return 6 if ":" in address else 4


def of_family(addresses: Iterable[str], version: int) -> list[str]:
    """Return the addresses or ranges that have this IP version."""
    return [address for address in addresses if family(address) == version]


def as_address(text: str) -> str | None:
    """Return an IP address in its usual spelling, or None if the text is not an IP address."""
    with suppress(ValueError):
        return str(ip_address(text.strip("[]")))
    return None


def split_api_address(text: str) -> tuple[str, int | None] | None:
    """Return the host and any port of `host`, `host:port` or an https URL. Return None for anything else.

    A URL with a user name is not accepted, because it could hold a password.
    """
    address = as_address(text)
    if address:
        return address, None
    with suppress(ValueError):
        parts = urlsplit(text if "://" in text else f"https://{text}")
        if parts.scheme == "https" and parts.hostname and "@" not in text:
            return parts.hostname, parts.port
    return None


def as_mac(text: str) -> str | None:
    """Return a MAC address in its usual spelling, or None if the text is not a MAC address.

    DHCP servers also accept `52:54:0:0:0:A`, dashes, spaces, or no separator at all.
    """
    parts = re.split("[-: ]", text.strip().lower().removeprefix("0x"))
    if len(parts) == 1:
        parts = re.findall("..?", parts[0])
    if len(parts) == 6 and all(re.fullmatch("[0-9a-f]{1,2}", part) for part in parts):
        return ":".join(part.zfill(2) for part in parts)
    return None


def within(address: str, cidr: str) -> bool:
    """Return True if the IP address lies in the range."""
    return ip_address(address) in ip_network(cidr, strict=False)


def not_covered(ranges: Iterable[str], by: Sequence[str]) -> list[str]:
    """Return the ranges that have an address which lies in none of the ranges in `by`."""
    uncovered = []
    for cidr in ranges:
        network = ip_network(cidr, strict=False)
        others: list[Any] = [ip_network(other, strict=False) for other in of_family(by, network.version)]
        if not any(network[0] in other and network[-1] in other for other in collapse_addresses(others)):
            uncovered.append(cidr)
    return uncovered


def between(address: str, first: str, last: str) -> bool:
    """Return True if the IP address lies between two others, both included."""
    low, number, high = (int(ip_address(text)) for text in (first, address, last))
    return family(address) == family(first) and low <= number <= high


def free_range(cidr: str, fixed: Iterable[str]) -> tuple[str, str]:
    """Return the first and the last address of the subnet's longest range that holds no fixed address."""
    network = ip_network(cidr)
    base = int(network[0])
    taken = sorted(int(ip) - base for ip in map(ip_address, fixed) if ip in network)  # as offsets into the network
    start = FIRST_DYNAMIC_HOST - 1 if network.num_addresses > 32 else 0
    edges = [start, *(offset for offset in taken if offset > start), network.num_addresses - 1]
    gaps = zip(edges, edges[1:])
    below, above = max(gaps, key=lambda gap: gap[1] - gap[0])
    return str(network[below + 1]), str(network[above - 1])

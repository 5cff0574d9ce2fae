"""The types for IP addresses, ranges and servers."""

from __future__ import annotations

from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, summarize_address_range
from typing import NamedTuple

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network
MOST_IN_A_SPAN = 256


class Server(NamedTuple):
    """A host name or IP address, and a port."""

    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Span(NamedTuple):
    """The IP addresses from a first one to a last one, both included."""

    first: Address
    last: Address

    def __str__(self) -> str:
        return str(self.ranges[0]) if len(self.ranges) == 1 else f"{self.first}-{self.last}"

    @property
    def ranges(self) -> list[Network]:
        """Return the fewest CIDR ranges that cover exactly these addresses."""
        return list(summarize_address_range(self.first, self.last))

    @property
    def addresses(self) -> list[Address]:
        """Return every address, or none if there are too many to handle one by one."""
        size = int(self.last) - int(self.first) + 1
        if size > MOST_IN_A_SPAN:
            return []
        return [self.first + offset for offset in range(size)]

    def holds(self, address: Address) -> bool:
        return self.overlaps(Span(address, address))

    def overlaps(self, other: Span) -> bool:
        is_same_family = self.first.version == other.first.version
        return is_same_family and int(self.first) <= int(other.last) and int(other.first) <= int(self.last)

"""IP protocols by name and by number."""

from __future__ import annotations

NUMBERS = {"icmp": 1, "ipip": 4, "tcp": 6, "udp": 17, "gre": 47, "esp": 50, "ah": 51, "vrrp": 112, "sctp": 132}
ICMPV6 = 58
NAMES = {str(number): name for name, number in NUMBERS.items()}
NAMES.update({str(ICMPV6): "icmp", "ipv6-icmp": "icmp", "icmpv6": "icmp"})


def protocol_name(spelling: object) -> str:
    """Return one name for any spelling or number of a protocol. `icmp` stands for ICMPv6 too."""
    word = "any" if spelling is None else str(spelling).lower()
    return NAMES.get(word, word)


def protocol_number(name: str, family: int = 4) -> int:
    """Return the IP protocol number for a name that `protocol_name` gave."""
    if name == "icmp" and family == 6:
        return ICMPV6
    if name in NUMBERS:
        return NUMBERS[name]
    return int(name)

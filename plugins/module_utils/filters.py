"""The rules in force on a platform, in one shape, whoever made them. The `*_rules_info` modules return it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from .protocols import protocol_name
from .reconcile import Item

EVERYONE = ("0.0.0.0/0", "::/0")


def entry(
    where: str,
    peer: str,
    ranges: Iterable[str],
    protocol: object = None,
    ports: Sequence[Sequence[int]] = (),
    *,
    accepts: bool = True,
) -> dict[str, Any]:
    """`where` names what holds the rule and `peer` whom it is about. The first entry that matches decides."""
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


class ReadOnly:
    """Mixed into a provider that only fills its facts."""

    def want(self) -> Iterable[Item]:
        return ()

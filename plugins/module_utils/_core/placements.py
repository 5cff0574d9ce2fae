"""Where a run has made objects. Hosts and the output folder store these, so every later release must read them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypedDict

EVERY_NODE = "*"  # as a host. Hosts store this in place of a list that would grow with the cluster


class Placement(TypedDict):
    """One provider of one section, on one host or behind one API. It never holds credentials."""

    section: str
    provider: str
    module: str
    host: str  # as the inventory names it; empty for an API
    connection: dict[str, Any]  # the options that the module needs to reach that API
    settings: dict[str, Any]  # the same, as keys of a description
    view: str  # of DNS records, if the cluster has public addresses; otherwise empty


class PlacementUpdate(TypedDict):
    """What a run tells a host to store."""

    described: list[Placement]
    settled_sections: list[str]  # nothing of these sections is left anywhere else


def updated(stored: Iterable[Placement], update: PlacementUpdate) -> list[Placement]:
    """Return the described placements, followed by the stored ones that may still hold objects."""
    placements = list(update["described"])
    for placement in stored:
        if placement["section"] not in update["settled_sections"] and placement not in placements:
            placements.append(placement)
    return placements

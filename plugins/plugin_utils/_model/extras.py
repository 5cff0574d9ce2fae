"""The flows and DNS records that the user adds to the plan."""

from __future__ import annotations

from dataclasses import dataclass

from .place import Place


@dataclass(frozen=True)
class ExtraFlow:
    """One item of `extra_flows`. The planner resolves its sources and destinations."""

    place: Place
    protocol: str
    sources: tuple[str, ...]
    destinations: tuple[str, ...]
    ports: tuple[tuple[int, int], ...] = ()  # each pair is a first and a last port
    reason: str = "added in extra_flows"


@dataclass(frozen=True)
class ExtraRecord:
    """One item of `extra_records`. The planner checks its value against its type."""

    place: Place
    name: str
    type: str
    value: str

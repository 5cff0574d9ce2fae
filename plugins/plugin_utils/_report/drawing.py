"""The path as the summary and the page draw it: walkers that fare alike share a row."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...module_utils._core.findings import format_list
from .._verify.path import Step, Walked

TITLES = {"installer": "the installer's machine"}
SIGNS = {"working": "", "failed": "!", "not_seen": "?"}
LEGEND = "! failed, ? not seen, [ ] breaks first"


class Row(NamedTuple):
    title: str
    steps: list[Step]

    @property
    def first_broken(self) -> Step | None:
        return next((step for step in self.steps if step["state"] == "failed"), None)

    def as_text(self) -> str:
        def drawn(step: Step) -> str:
            text = step["step"] + SIGNS[step["state"]]
            return f"[{text.upper()}]" if step is self.first_broken else text

        return " > ".join(map(drawn, self.steps))


class NotSeen(NamedTuple):
    steps: str
    walkers: str  # empty if it is all who take these steps
    reason: str


def _title(walked: Walked) -> str:
    return TITLES.get(walked["walker"], walked["name"])


def rows(path: Sequence[Walked]) -> list[Row]:
    alike: dict[object, list[Walked]] = {}
    for walked in path:
        alike.setdefault((walked["walker"], *(step["state"] for step in walked["steps"])), []).append(walked)
    return [Row(format_list(map(_title, group)), group[0]["steps"]) for group in alike.values()]


def not_seen(path: Sequence[Walked]) -> dict[str, list[NotSeen]]:
    """By what would let them be seen, in the path's order."""
    by_reason: dict[tuple[str, str], tuple[dict[str, None], dict[str, Walked]]] = {}
    takers: dict[str, list[Walked]] = {}
    for walked in path:
        for step in walked["steps"]:
            takers.setdefault(step["step"], []).append(walked)
            if step["state"] == "not_seen":
                steps, walkers = by_reason.setdefault((step["reason"], step["fix"]), ({}, {}))
                steps[step["step"]], walkers[_title(walked)] = None, walked
    by_fix: dict[str, list[NotSeen]] = {}
    for (reason, fix), (steps, walkers) in by_reason.items():
        is_everyone = all(_title(walked) in walkers for step in steps for walked in takers[step])
        who = "" if is_everyone else _named(list(walkers.values()))
        by_fix.setdefault(fix, []).append(NotSeen(", ".join(steps), who, reason))
    return by_fix


def _named(walkers: Sequence[Walked]) -> str:
    """Only nodes are counted in "and 2 more"."""
    nodes = format_list(walked["name"] for walked in walkers if walked["walker"] == "node")
    return ", ".join(filter(None, [nodes, *(_title(walked) for walked in walkers if walked["walker"] != "node")]))


def tally(path: Sequence[Walked]) -> str:
    states = Counter[str](step["state"] for walked in path for step in walked["steps"])
    said = {"failed": "failed", "not_seen": "not seen"}
    problems = [f"{states[state]} {words}" for state, words in said.items() if states[state]]
    return ", ".join([f"{states['working']} of {states.total()} steps seen working", *problems])

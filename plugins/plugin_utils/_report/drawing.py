"""Lays out the install's path for the summary and the page. Paths whose steps have the same states share a row."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...module_utils._core.findings import format_list
from .._verify.path import CheckedPath, Step

PATH_TITLES = {"installer": "the installer's machine"}
# The steps' names are public in report.json. People get these words for them.
STEP_TITLES = {"configuration": "Ignition", "settings": "sysctls", "names": "DNS", "peers": "node-to-node traffic"}
SIGNS = {"working": "", "failed": "!", "not_seen": "?"}
LEGEND = "! failed, ? not checked, [ ] breaks first"


class PathRow(NamedTuple):
    """The steps of all nodes, or other machines, whose paths look the same."""

    title: str
    steps: list[Step]

    @property
    def first_broken(self) -> Step | None:
        return next((step for step in self.steps if step["state"] == "failed"), None)

    def as_text(self) -> str:
        first_broken = self.first_broken
        words = []
        for step in self.steps:
            word = step_title(step["step"]) + SIGNS[step["state"]]
            words.append(f"[{word.upper()}]" if step is first_broken else word)
        return " > ".join(words)


class UncheckedSteps(NamedTuple):
    """The steps that were not checked for one reason."""

    steps: str
    names: str  # of the machines; empty if it is all that take these steps
    reason: str


def step_title(step: str) -> str:
    """Return the name of a step as people read it."""
    return STEP_TITLES.get(step, step)


def rows(paths: Sequence[CheckedPath]) -> list[PathRow]:
    """Return one row for all paths of the same kind whose steps have the same states."""
    alike: dict[tuple[str, ...], list[CheckedPath]] = {}
    for path in paths:
        states = [step["state"] for step in path["steps"]]
        alike.setdefault((path["walker"], *states), []).append(path)
    return [PathRow(format_list(map(_title, group)), group[0]["steps"]) for group in alike.values()]


def unchecked_steps(paths: Sequence[CheckedPath]) -> dict[str, list[UncheckedSteps]]:
    """Return the steps that were not checked, in the path's order, by what the user can do to check them."""
    titles_by_step: dict[str, set[str]] = {}
    unchecked: dict[tuple[str, str], list[tuple[str, CheckedPath]]] = {}
    for path in paths:
        for step in path["steps"]:
            titles_by_step.setdefault(step["step"], set()).add(_title(path))
            if step["state"] == "not_seen":
                unchecked.setdefault((step["reason"], step["fix"]), []).append((step["step"], path))
    by_fix: dict[str, list[UncheckedSteps]] = {}
    for (reason, fix), places in unchecked.items():
        steps = dict.fromkeys(name for name, __ in places)
        affected = {_title(path): path for __, path in places}
        is_everyone = all(titles_by_step[name] <= affected.keys() for name in steps)
        names = "" if is_everyone else _names_of(list(affected.values()))
        by_fix.setdefault(fix, []).append(UncheckedSteps(", ".join(map(step_title, steps)), names, reason))
    return by_fix


def count_steps(paths: Sequence[CheckedPath]) -> str:
    """Return how many steps work, have failed and were not checked."""
    states = Counter[str](step["state"] for path in paths for step in path["steps"])
    counts = [f"{states['working']} of {states.total()} steps working"]
    if states["failed"]:
        counts.append(f"{states['failed']} failed")
    if states["not_seen"]:
        counts.append(f"{states['not_seen']} not checked")
    return ", ".join(counts)


def _title(path: CheckedPath) -> str:
    return PATH_TITLES.get(path["walker"], path["name"])


def _names_of(paths: Sequence[CheckedPath]) -> str:
    """Name the machines of these paths. Only the nodes may be shortened to `and 2 more`."""
    nodes = [path["name"] for path in paths if path["walker"] == "node"]
    others = [_title(path) for path in paths if path["walker"] != "node"]
    return ", ".join([format_list(nodes), *others] if nodes else others)

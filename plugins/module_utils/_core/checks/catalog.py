"""The catalogue of checks: every `Check` that the other files of this folder define, one file for each area.

Code that reports a finding imports its area's file, so a host is sent only the files that it needs. The controller
loads them all through this file, to read the findings that hosts return. `make docs` writes docs/checks.md from them.
"""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ..findings import Check, Finding, FindingJson


@cache
def all_checks() -> dict[str, Check]:
    """Return every check by its name in the source, such as `common.CONFLICT`."""
    checks: dict[str, Check] = {}
    for path in sorted(Path(__file__).parent.glob("*.py")):
        if path.name == Path(__file__).name:
            continue
        area = importlib.import_module(f".{path.stem}", __package__)
        for name, value in vars(area).items():
            if name.isupper():
                checks.update(_checks_in(f"{path.stem}.{name}", value))
    return checks


def _checks_in(name: str, value: object) -> Iterator[tuple[str, Check]]:
    """Yield the checks that a constant holds. It may be a family of related checks: a named tuple or a dict."""
    if isinstance(value, Check):
        yield name, value
        return
    members = value._asdict() if hasattr(value, "_asdict") else value
    if isinstance(members, dict):
        for key, member in members.items():
            yield from _checks_in(f"{name}.{key}", member)


@cache
def _checks_by_id() -> dict[str, Check]:
    return {check.id: check for check in all_checks().values()}


def finding_from_json(data: FindingJson) -> Finding:
    """Return the finding that `Finding.as_json` wrote."""
    finding = _checks_by_id()[data["id"]].about(data["subjects"], **data["fields"])
    if data["measured_from"]:
        finding = finding.measured_on(data["measured_from"])
    if finding.status == data["status"]:
        return finding
    return finding.as_error() if data["status"] == "fail" else finding.under_force(True)

"""The catalogue of checks: every `Check` that the other files of this folder define, one file for each area.

Code that reports a finding imports its area's file, so a host is sent only the files that it needs. The controller
loads them all through this file, to read the findings that hosts return. `make docs` writes docs/checks.md from them.
"""

from __future__ import annotations

import importlib
from dataclasses import replace
from functools import cache
from pathlib import Path

from ..findings import Check, Finding, FindingJson, legacy


@cache
def all_checks() -> dict[str, Check]:
    """Return every check by its name in the source, such as `common.CONFLICT`."""
    checks = {}
    for path in sorted(Path(__file__).parent.glob("*.py")):
        if path.name == Path(__file__).name:
            continue
        area = importlib.import_module(f".{path.stem}", __package__)
        for name, value in vars(area).items():
            if isinstance(value, Check):
                checks[f"{path.stem}.{name}"] = value
    return checks


@cache
def _checks_by_id() -> dict[str, Check]:
    return {check.id: check for check in all_checks().values()}


def finding_from_json(data: FindingJson) -> Finding:
    """Return the finding that `Finding.as_json` wrote."""
    if data["id"] not in _checks_by_id():  # TEMPORARY
        return legacy(**data)
    finding = _checks_by_id()[data["id"]].about(data["subjects"], **data["fields"])
    if data["measured_from"]:
        finding = finding.measured_on(data["measured_from"])
    return replace(finding, is_overridden=finding.status != data["status"])

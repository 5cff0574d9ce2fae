"""Makes changes.diff, which holds what --diff shows, for a change request."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

from ...module_utils._core.results import Diff
from .._jobs.job import Job
from .report import Report
from .summary import headline
from .text import printable


def unified_diff(job: Job, diffs: Iterable[Diff]) -> str:
    """Return the diffs in a job's result as the text of a unified diff."""
    place = f"{job.section} on {job.host}" if job.host else job.section
    lines: list[str] = []
    for diff in diffs:
        name = f"{place}: {diff.get('after_header', job.name)}"
        before, after = diff["before"].splitlines(), diff["after"].splitlines()
        lines += difflib.unified_diff(before, after, f"{name} (before)", f"{name} (after)", lineterm="")
    return "".join(f"{printable(line.expandtabs())}\n" for line in lines)


def changes_file(report: Report, diffs: Iterable[str]) -> str:
    """Return the text of changes.diff, which is empty if nothing has changed."""
    body = "".join(diffs)
    if not body and not report["changes"]:
        return ""
    head = [headline(report)]
    if any(change.get("unconfirmed") for change in report["changes"]):
        head.append("Contact was lost during a write, so more may have changed. See `unconfirmed` in report.json.")
    return "".join(f"# {line}\n" for line in head) + body

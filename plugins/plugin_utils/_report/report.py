"""report.json, and what later tasks get. These field names are public: add to them, and never change one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, TypedDict

from ...module_utils._core.findings import Finding, FindingJson, Status
from ...module_utils._core.results import ChangeJson, Facts
from .._plan.model import Plan
from .._verify.path import Verdict, Walked

SCHEMA = 1
STRICT = "platform.strict"  # the error of a run that had to end `ready`
STATUSES: tuple[Status, ...] = ("fail", "warn", "skipped", "pass")
Command = Literal["plan", "provision", "verify", "rehearse", "teardown"]
Resources = dict[str, dict[str, object]]


class _PlacedChange(ChangeJson):
    section: str
    host: str | None


class ReportedChange(_PlacedChange, total=False):
    unconfirmed: bool  # it was under way when contact was lost


class RunInfo(TypedDict):
    id: str
    started: str  # in ISO 8601, and in UTC
    finished: str | None  # None until the run ends
    version: str  # of the collection
    user: str  # on the controller
    description: str | None  # the path of the file; None if the description was given as a mapping


class Report(TypedDict):
    schema: int
    run: RunInfo
    command: Command
    cluster: str | None
    check_mode: bool
    verdict: Verdict | None
    plan: dict[str, int] | None
    findings: list[FindingJson]
    changes: list[ReportedChange]
    not_written: list[ReportedChange]
    removed_nodes: list[str]  # whose objects the changes remove
    resources: Resources
    path: list[Walked]


class Outcome(TypedDict):
    command: Command
    ok: bool
    verdict: Verdict | None
    summary: str
    faults: list[FindingJson]
    changes: int
    not_written: int
    resources: Resources
    output: str


def make_report(
    command: Command,
    check_mode: bool,
    run: RunInfo,
    plan: Plan | None,
    findings: Iterable[Finding],
    changes: list[ReportedChange],
    not_written: list[ReportedChange],
    facts: Sequence[Facts],
    verdict: Verdict | None = None,
    path: Sequence[Walked] = (),
) -> Report:
    ordered = sorted(dict.fromkeys(findings), key=lambda finding: STATUSES.index(finding.status))
    counted = ("flows", "records", "reservations", "listeners", "sysctls")
    return Report(
        schema=SCHEMA,
        run=run,
        command=command,
        cluster=plan.cluster.domain if plan else None,
        check_mode=check_mode,
        verdict=verdict,
        plan={name: len(getattr(plan, name)) for name in counted} if plan else None,
        findings=[finding.as_json() for finding in ordered],
        changes=changes,
        not_written=not_written,
        removed_nodes=[],
        resources=_resources(facts),
        path=list(path),
    )


def with_status(report: Report, status: Status) -> list[FindingJson]:
    return [finding for finding in report["findings"] if finding["status"] == status]


def _resources(facts: Sequence[Facts]) -> Resources:
    resources: Resources = {}
    for key in ("ports", "security_groups", "nodes", "public", "subnets"):
        for found in facts:
            if found.get(key):
                resources.setdefault(key, {}).update(found[key])
    return resources

"""Defines report.json, and what later tasks get. These field names are public: add to them, and never change one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, TypedDict

from ...module_utils._core.findings import Finding, FindingJson, Status, group_findings
from ...module_utils._core.results import ChangeJson, ProviderFacts
from .._model.plan import Plan
from .._verify.path import CheckedPath, Verdict

SCHEMA = 1
COUNTED_IN_A_PLAN = ("flows", "records", "reservations", "listeners", "sysctls")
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
    path: list[CheckedPath]


class RunResult(TypedDict):
    """What later tasks get as `day0_result.outcome`, and AWX as `day0_results`."""

    command: Command
    ok: bool
    verdict: Verdict | None
    summary: str
    faults: list[FindingJson]  # the errors
    changes: int
    not_written: int
    resources: Resources
    output: str


def make_report(
    command: Command,
    run: RunInfo,
    findings: Iterable[Finding],
    *,
    check_mode: bool = False,
    plan: Plan | None = None,
    changes: Sequence[ReportedChange] = (),
    not_written: Sequence[ReportedChange] = (),
    removed_nodes: Sequence[str] = (),
    facts: Sequence[ProviderFacts] = (),
    verdict: Verdict | None = None,
    path: Sequence[CheckedPath] = (),
) -> Report:
    """Return the report, with the errors first. This is where findings are grouped, and no subject is left out."""
    grouped = sorted(group_findings(findings), key=lambda finding: STATUSES.index(finding.status))
    return Report(
        schema=SCHEMA,
        run=run,
        command=command,
        cluster=plan.cluster.domain if plan else None,
        check_mode=check_mode,
        verdict=verdict,
        plan={name: len(getattr(plan, name)) for name in COUNTED_IN_A_PLAN} if plan else None,
        findings=[finding.as_json() for finding in grouped],
        changes=list(changes),
        not_written=list(not_written),
        removed_nodes=list(removed_nodes),
        resources=_resources(facts),
        path=list(path),
    )


def with_status(report: Report, status: Status) -> list[FindingJson]:
    """Return the report's findings that have this status."""
    return [finding for finding in report["findings"] if finding["status"] == status]


def _resources(facts: Sequence[ProviderFacts]) -> Resources:
    """Collect the ids and addresses that the providers have made or found."""
    resources: Resources = {}
    for key in ("ports", "security_groups", "nodes", "public", "subnets"):
        for found in facts:
            if found.get(key):
                resources.setdefault(key, {}).update(found[key])
    regions = [found["region"] for found in facts if "region" in found]
    if regions:
        resources["platform"] = {"region": regions[0]}
    return resources

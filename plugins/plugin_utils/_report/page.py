"""report.html: one page that needs nothing else."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from jinja2 import Environment, Template

from .._plan.model import Plan
from . import drawing
from .conclusion import verdict_in_words
from .report import STATUSES, Report, with_status
from .requests.tables import tables
from .summary import changes_by_fate, headline

TEMPLATE = Path(__file__).with_name("page.html.j2")


@cache
def _template() -> Template:
    return Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(TEMPLATE.read_text())


def page(report: Report, plan: Plan | None) -> str:
    findings = {status: with_status(report, status) for status in STATUSES}
    about = {"cluster": plan.cluster, "matrix": _matrix(plan), "tables": tables(plan)} if plan else {}
    return _template().render(
        report=report,
        findings=findings,
        changes=changes_by_fate(report),
        verdict=verdict_in_words(report),
        tone=_tone(report),
        rows=drawing.rows(report["path"]),
        not_seen=drawing.not_seen(report["path"]),
        headline=headline(report),
        **about,
    )


def _tone(report: Report) -> str:
    if report["verdict"]:
        return {"ready": "pass", "not_ready": "fail", "unproven": "warn"}[report["verdict"]]
    if with_status(report, "fail"):
        return "fail"
    return "warn" if with_status(report, "warn") or with_status(report, "skipped") else "pass"


def _matrix(plan: Plan) -> dict[str, dict[str, list[tuple[str, str]]]]:
    """By sender, then by receiving role: each service with its reason."""
    roles = plan.cluster.roles
    matrix: dict[str, dict[str, list[tuple[str, str]]]] = {role: {} for role in roles}
    for flow in plan.flows:
        for source in flow.sources:
            for role in (role for role in roles if role in flow.destinations):
                matrix.setdefault(source, {}).setdefault(role, []).append((flow.service, flow.reason))
    return matrix

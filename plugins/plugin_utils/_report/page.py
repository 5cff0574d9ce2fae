"""Renders report.html, one page that needs no other file."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from pathlib import Path

from jinja2 import Environment, Template

from .._model.plan import Plan
from . import drawing
from .conclusion import verdict_in_words
from .report import STATUSES, Report, with_status
from .requests.tables import tables
from .summary import changes_by_heading, headline

TEMPLATE = Path(__file__).with_name("page.html.j2")


@cache
def _template() -> Template:
    return Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(TEMPLATE.read_text())


def page(report: Report, plan: Plan | None) -> str:
    """Return the page. With a plan, it also shows the network and the planned tables."""
    findings = {status: with_status(report, status) for status in STATUSES}
    if plan:
        plan = replace(plan, refused_records=frozenset())  # or the table would have only those
    of_the_plan = {"cluster": plan.cluster, "matrix": _matrix(plan), "tables": tables(plan)} if plan else {}
    return _template().render(
        report=report,
        findings=findings,
        changes=changes_by_heading(report),
        verdict=verdict_in_words(report),
        tone=_tone(report),
        rows=drawing.rows(report["path"]),
        unchecked=drawing.unchecked_steps(report["path"]),
        step_title=drawing.step_title,
        headline=headline(report),
        **of_the_plan,
    )


def _tone(report: Report) -> str:
    """Return the CSS class that colours the page's heading."""
    if report["verdict"]:
        return {"ready": "pass", "not_ready": "fail", "unproven": "warn"}[report["verdict"]]
    if with_status(report, "fail"):
        return "fail"
    return "warn" if with_status(report, "warn") or with_status(report, "skipped") else "pass"


def _matrix(plan: Plan) -> dict[str, dict[str, list[tuple[str, str]]]]:
    """Return each planned service with its reason, by the sender and then by the receiving role."""
    roles = plan.cluster.roles
    matrix: dict[str, dict[str, list[tuple[str, str]]]] = {role: {} for role in roles}
    for flow in plan.flows:
        receivers = [role for role in roles if role in flow.destinations]
        for source in flow.sources:
            for role in receivers:
                matrix.setdefault(source, {}).setdefault(role, []).append((flow.service, flow.reason))
    return matrix

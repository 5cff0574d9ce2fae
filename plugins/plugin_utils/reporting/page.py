"""report.html: one page that needs nothing else."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, Template

from ..planning.model import Plan
from ..verifying.filters import service_of
from .requests import tables
from .summary import headline

TEMPLATE = Path(__file__).with_name("page.html.j2")


@cache
def _template() -> Template:
    return Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(TEMPLATE.read_text())


def page(report: Mapping[str, Any], plan: Plan | None) -> str:
    statuses = ("fail", "warn", "skipped", "pass")
    findings = {
        status: [finding for finding in report["findings"] if finding["status"] == status] for status in statuses
    }
    about = {"cluster": plan.cluster, "matrix": _matrix(plan), "tables": tables(plan)} if plan else {}
    return _template().render(
        report=report, findings=findings, verdict=_verdict(report, findings), headline=headline(report), **about
    )


def _verdict(report: Mapping[str, Any], findings: Mapping[str, list[Any]]) -> str:
    if findings["fail"]:
        return "Not ready"
    if report["command"] == "verify":
        return "No fault found, and some checks were skipped" if findings["skipped"] else "Ready"
    done = "Done, with warnings" if findings["warn"] else "Done"
    return "Sound on paper" if report["command"] == "plan" else "Preview" if report["check_mode"] else done


def _matrix(plan: Plan) -> dict[str, dict[str, list[tuple[str, str]]]]:
    """By sender, then by receiving role: each service with its reason."""
    roles = plan.cluster.roles
    matrix: dict[str, dict[str, list[tuple[str, str]]]] = {role: {} for role in roles}
    for flow in plan.flows:
        for source in flow.sources:
            for role in (role for role in roles if role in flow.destinations):
                matrix.setdefault(source, {}).setdefault(role, []).append((service_of(flow), flow.reason))
    return matrix

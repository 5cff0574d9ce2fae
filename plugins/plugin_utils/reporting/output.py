"""Writes the files in day0_output."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...module_utils import files
from ...module_utils.marks import Mark
from ..planning.document import plan_document
from ..planning.model import Plan
from .junit import junit
from .manifests import manifests_for
from .page import page
from .requests import requests_for
from .static import static_files


def write_json(path: Path, document: object) -> None:
    write_text(path, json.dumps(document, indent=2) + "\n")


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if files.read(path) != text:
        files.write(path, text)


def write_plan(folder: Path, plan: Plan) -> None:
    write_json(folder / "plan.json", plan_document(plan))


def write_reports(folder: Path, report: Mapping[str, Any], plan: Plan | None) -> None:
    write_json(folder / "report.json", report)
    write_text(folder / "report.html", page(report, plan))
    write_text(folder / "junit.xml", junit(report))


def write_requests(folder: Path, plan: Plan) -> bool:
    """Whether there are any."""
    wanted = requests_for(plan)
    for name in (f"{section}.{ending}" for section in plan.cluster.sections for ending in ("md", "csv")):
        if name in wanted:
            write_text(folder / "requests" / name, wanted[name])
        else:
            (folder / "requests" / name).unlink(missing_ok=True)
    return bool(wanted)


def write_manifests(folder: Path, plan: Plan) -> bool:
    """Whether there are any. The marks are those of the installer's folder, so a copy made by hand counts as ours."""
    mark = Mark(plan.cluster.domain)
    wanted = {
        folder / "manifests" / name: files.marked(mark.noting(section), text.splitlines())
        for section in plan.cluster.sections
        for name, text in manifests_for(plan, section).items()
    }
    wanted |= {
        folder / "manifests/static" / name: files.marked(mark, text.splitlines())
        for name, text in static_files(plan).items()
    }
    for path in folder.glob("manifests/**/*"):
        if path not in wanted and mark.owns(files.first_comment(files.read(path) or "")):
            path.unlink()
    for path, text in wanted.items():
        write_text(path, text)
    return bool(wanted)

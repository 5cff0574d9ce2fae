"""Writes the files in day0_output."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from ...module_utils._core.findings import Finding, fault
from ...module_utils._core.ownership import OwnershipMarker
from ...module_utils._core.results import Facts
from ...module_utils._host import files
from .._description.model import Cluster
from .._plan.document import plan_document
from .._plan.model import Plan
from .junit import junit
from .page import page
from .report import Report
from .requests import outstanding_requests, requests_for

REPORTS, CHANGES = ("report.json", "junit.xml", "report.html"), "changes.diff"
INSTALL_CONFIG = "install-config.platform.yaml"


def unwritable(folder: Path, error: OSError) -> Finding:
    return fault("input.output", folder, f"it cannot be written: {error.strerror}", "choose another day0_output")


def write_json(path: Path, document: object) -> None:
    write_text(path, json.dumps(document, indent=2) + "\n")


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if files.read(path) != text or path.stat().st_mode & files.current_umask():
        files.write(path, text, umask=files.current_umask())


def write_plan(folder: Path, plan: Plan) -> None:
    write_json(folder / "plan.json", plan_document(plan))


def remove_reports(folder: Path, *, with_changes: bool) -> None:
    for name in REPORTS:
        (folder / name).unlink(missing_ok=True)
    if with_changes:
        (folder / CHANGES).unlink(missing_ok=True)


def write_report_data(folder: Path, report: Report) -> None:
    """Write the reports that programs read. report.json is the last, so it is final only when all is written."""
    write_text(folder / "junit.xml", junit(report))
    write_json(folder / "report.json", report)


def write_reports(folder: Path, report: Report, plan: Plan | None) -> list[str]:
    write_text(folder / "report.html", page(report, plan))
    write_report_data(folder, report)
    return [str(folder / "report.json"), str(folder / "report.html")]


def write_deliverables(folder: Path, plan: Plan) -> list[str]:
    """What is for an installer or another team. Returns the folders that hold any."""
    has_any = {"manifests": _write_manifests(folder, plan), "requests": _write_requests(folder, requests_for(plan))}
    return [f"{folder}/{name}/" for name in has_any if has_any[name]]


def write_install_config(folder: Path, plan: Plan, facts: Facts) -> list[str]:
    """The platform's part of an install-config. A run that did not see the network leaves the file as it is."""
    platform, path = plan.cluster.platform_facts, folder / INSTALL_CONFIG
    if not (part := platform.install_config(plan, facts)):
        return []
    write_text(path, yaml.safe_dump({"platform": {platform.name: part}}, sort_keys=False))
    return [str(path)]


def write_outstanding(folder: Path, plan: Plan, findings: Sequence[Finding]) -> list[str]:
    """A run that verifies nothing leaves these files as they are."""
    earlier = [path.stem for path in folder.glob("requests/outstanding/*.md")]
    has_any = _write_requests(folder, outstanding_requests(plan, findings, earlier))
    return [f"{folder}/requests/outstanding/"] if has_any else []


def write_changes(folder: Path, diff: str) -> list[str]:
    """Empty when nothing changed, so that no earlier run's is taken for this one's."""
    write_text(folder / CHANGES, diff)
    return [str(folder / CHANGES)] if diff else []


def _write_requests(folder: Path, texts: Mapping[str, str]) -> bool:
    """Whether there are any."""
    for name, text in texts.items():
        if text:
            write_text(folder / "requests" / name, text)
        else:
            (folder / "requests" / name).unlink(missing_ok=True)
    return any(texts.values())


def _write_manifests(folder: Path, plan: Plan) -> bool:
    """Whether there are any. The marks are those of the installer's folder, so a copy made by hand counts as ours."""
    mark = OwnershipMarker(plan.cluster.domain)
    wanted = {}
    for name, section in plan.cluster.sections.items():
        first_line = (
            mark.with_note(name) if section.descriptor.files and section.descriptor.files.are_manifests else mark
        )
        for file, text in plan.files_of(name).items():
            wanted[folder / "manifests" / file] = files.marked(first_line, text.splitlines())
    for path in folder.glob("manifests/**/*"):
        if path not in wanted and mark.owns(files.first_comment(files.read(path) or "")):
            path.unlink()
    for path, text in wanted.items():
        write_text(path, text)
    return bool(wanted)


def has_manifests(folder: Path, cluster: Cluster, section: str) -> bool:
    first_lines = (files.first_comment(files.read(path) or "") for path in folder.glob("manifests/*"))
    return section in map(OwnershipMarker(cluster.domain).note_in, first_lines)


def remove_note_on_nodes(folder: Path, section: str) -> None:
    (folder / f"{section}.on-nodes").unlink(missing_ok=True)


def is_on_nodes(folder: Path, section: str) -> bool:
    """Return True if release 0.2 noted here that the section was set up over SSH."""
    return (folder / f"{section}.on-nodes").exists()

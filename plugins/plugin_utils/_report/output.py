"""Writes the files in day0_output."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from ...module_utils._core.checks import engine
from ...module_utils._core.findings import Finding
from ...module_utils._core.ownership import OwnershipMarker
from ...module_utils._core.results import ProviderFacts
from ...module_utils._host import files
from .._model.cluster import Cluster
from .._model.plan import Plan
from .._plan.document import plan_document
from .._provider_specs.registry import platform_spec, provider_spec
from .junit import junit
from .page import page
from .report import Report
from .requests import outstanding_requests, requests_for
from .requests.windows import static_records_script

REPORTS = ("report.json", "junit.xml", "report.html")
CHANGES = "changes.diff"
INSTALL_CONFIG = "install-config.platform.yaml"


def not_writable(folder: Path, error: OSError) -> Finding:
    """Return the error for an output folder that cannot be written."""
    return engine.OUTPUT_NOT_WRITABLE.about(folder, error=error.strerror)


def write_json(path: Path, document: object) -> None:
    write_text(path, json.dumps(document, indent=2) + "\n")


def write_text(path: Path, text: str) -> None:
    """Write a file, unless it has this text already and its mode fits the umask."""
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
    """Write all three reports, and return the paths of those that people open."""
    write_text(folder / "report.html", page(report, plan))
    write_report_data(folder, report)
    return [str(folder / "report.json"), str(folder / "report.html")]


def write_deliverables(folder: Path, plan: Plan) -> list[str]:
    """Write the files for an installer or another team, and return the folders that hold any."""
    has_any = {"manifests": _write_manifests(folder, plan), "requests": _write_requests(folder, requests_for(plan))}
    return [f"{folder}/{name}/" for name in has_any if has_any[name]]


def write_install_config(folder: Path, plan: Plan, facts: ProviderFacts) -> list[str]:
    """Write the platform's part of an install-config. A run that did not read the network leaves the file alone."""
    platform, path = platform_spec(plan.cluster), folder / INSTALL_CONFIG
    part = platform.install_config(plan, facts)
    if not part:
        return []
    write_text(path, yaml.safe_dump({"platform": {platform.name: part}}, sort_keys=False))
    return [str(path)]


def write_static_records_script(folder: Path, plan: Plan, facts: ProviderFacts) -> list[str]:
    """Write the script that keeps our records from being scavenged. Only a provider that signs with Kerberos asks."""
    if not facts.get("aging_records"):
        return []
    path = folder / "requests" / "dns.static.windows.ps1"
    write_text(path, static_records_script(plan, facts["aging_records"]))
    return [str(path)]


def write_outstanding(folder: Path, plan: Plan, findings: Sequence[Finding]) -> list[str]:
    """Write what a verification found that other teams have still to do, and return its folder if there is any."""
    earlier = [path.stem for path in folder.glob("requests/outstanding/*.md")]
    has_any = _write_requests(folder, outstanding_requests(plan, findings, earlier))
    return [f"{folder}/requests/outstanding/"] if has_any else []


def write_changes(folder: Path, diff: str) -> list[str]:
    """Write changes.diff even if it is empty, so that an earlier run's is not taken for this one's."""
    write_text(folder / CHANGES, diff)
    return [str(folder / CHANGES)] if diff else []


def _write_requests(folder: Path, texts: Mapping[str, str]) -> bool:
    """Write each request that has text, and delete the others. Return True if any was written."""
    for name, text in texts.items():
        if text:
            write_text(folder / "requests" / name, text)
        else:
            (folder / "requests" / name).unlink(missing_ok=True)
    return any(texts.values())


def _write_manifests(folder: Path, plan: Plan) -> bool:
    """Write the plan's manifests, and delete our earlier ones. Return True if any was written.

    Their ownership markers are the same as in the installer's folder, so that a copy made by hand counts as ours.
    """
    marker = OwnershipMarker(plan.cluster.domain)
    wanted = {}
    for name, section in plan.cluster.sections.items():
        delivered = provider_spec(section).files
        first_line = marker.with_note(name) if delivered and delivered.are_manifests else marker
        for file, text in plan.files_of(name).items():
            wanted[folder / "manifests" / file] = files.marked(first_line, text.splitlines())
    for path in folder.glob("manifests/**/*"):
        if path not in wanted and marker.owns(files.first_comment(files.read(path) or "")):
            path.unlink()
    for path, text in wanted.items():
        write_text(path, text)
    return bool(wanted)


def has_manifests(folder: Path, cluster: Cluster, section: str) -> bool:
    """Return True if an earlier run has written manifests of this section to the output folder."""
    first_lines = (files.first_comment(files.read(path) or "") for path in folder.glob("manifests/*"))
    return section in map(OwnershipMarker(cluster.domain).note_in, first_lines)


def on_nodes_file(folder: Path, section: str) -> Path:
    """Return the path of the empty file by which release 0.2 recorded that a section was set up over SSH."""
    return folder / f"{section}.on-nodes"

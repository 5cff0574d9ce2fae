"""Prints the summary that ends every run.

This package turns a run's report into all that people and programs read. `report.py` defines the report, and groups
its findings once. This file, `page.py` and `junit.py` print that report, `requests/` makes the files for other teams,
and `output.py` writes them all. Only the summary leaves findings out, when one check has very many.
"""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...module_utils._core.findings import Finding, FindingJson, format_list, group_findings
from . import drawing
from .conclusion import next_step, verdict_in_words
from .report import Report, ReportedChange, RunResult, with_status
from .text import counted, printable

VERBS_TO_DO = {"create": "create", "update": "update", "delete": "remove"}
VERBS_DONE = {"create": "created", "update": "updated", "delete": "removed"}
CHANGED = "Changed"
WIDTH = 110
MOST_PORTS = 12
MOST_OF_ONE_CHECK = 12  # findings. Of a longer run, the summary prints half as many, and counts the rest
Paragraph = list[str]


def summary(report: Report, files: Sequence[str]) -> str:
    """Return the summary: the verdict, the path, the findings, the changes, the files and the next step."""
    paragraphs = [
        [f"{verdict_in_words(report).upper()}. {_what_was_run(report)}: {_counts(report)}"],
        *_path(report),
        *_findings(report),
        *_region(report),
        *_changes(report),
        *_nodes_and_ports(report),
    ]
    if files:
        paragraphs.append(["Files", *(f"  {path}" for path in files)])
    paragraphs.append(_wrapped(f"Next: {next_step(report)}", "", "  "))
    return "\n\n".join(map(_joined, paragraphs))


def closing_notice(findings: Sequence[Finding]) -> str:
    """Return the text that names, before the first write, all traffic that a firewall is about to close."""
    return _joined(["About to close", *_lines_of([finding.as_json() for finding in group_findings(findings)])])


def headline(report: Report) -> str:
    """Return the run in one line: the command, the cluster, any verdict, and the counts."""
    verdict = f"{verdict_in_words(report).upper()}. " if report["verdict"] else ""
    return f"{_what_was_run(report)}: {verdict}{_counts(report)}"


def run_result(report: Report, folder: Path) -> RunResult:
    """Return what later tasks get of the run."""
    errors = with_status(report, "fail")
    return RunResult(
        command=report["command"],
        ok=not errors,
        verdict=report["verdict"],
        summary=headline(report),
        faults=errors,
        changes=len(report["changes"]),
        not_written=len(report["not_written"]),
        resources=report["resources"],
        output=str(folder),
    )


def changes_by_heading(report: Report) -> dict[str, list[ReportedChange]]:
    """Return the changes that were made, may have been made, or were not. A heading without any is left out."""
    confirmed, unconfirmed = _confirmed_and_unconfirmed(report)
    groups = {
        "Would change" if report["check_mode"] else CHANGED: confirmed,
        "Under way when contact was lost, so perhaps changed": unconfirmed,
        "Not written": report["not_written"],
    }
    return {heading: changes for heading, changes in groups.items() if changes}


def _joined(lines: Paragraph) -> str:
    return "\n".join(map(printable, lines))


def _wrapped(text: str, indent: str, hanging: str = "      ") -> list[str]:
    return textwrap.wrap(
        text, WIDTH, initial_indent=indent, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False
    )


def _what_was_run(report: Report) -> str:
    return f"{report['command']} of {report['cluster'] or 'the cluster'}"


def _counts(report: Report) -> str:
    errors, warnings = with_status(report, "fail"), with_status(report, "warn")
    counts = [counted(len(errors), "error")] if errors else []
    if report["command"] in ("provision", "teardown"):
        counts += _counts_of_changes(report)
    elif report["path"]:
        counts.append(drawing.count_steps(report["path"]))
    elif report["command"] == "plan" and report["plan"] and not errors:
        counts += [counted(count, plural.removesuffix("s")) for plural, count in report["plan"].items()]
    if warnings:
        counts.append(counted(len(warnings), "warning"))
    return ", ".join(counts)


def _counts_of_changes(report: Report) -> Iterator[str]:
    confirmed, unconfirmed = _confirmed_and_unconfirmed(report)
    if not report["changes"]:
        yield "nothing changed"
    if confirmed:
        yield counted(len(confirmed), "change") + (" to make" if report["check_mode"] else "")
    if unconfirmed:
        yield counted(len(unconfirmed), "unconfirmed change")
    if report["not_written"]:
        yield f"{len(report['not_written'])} not written"


def _confirmed_and_unconfirmed(report: Report) -> tuple[list[ReportedChange], list[ReportedChange]]:
    confirmed = [change for change in report["changes"] if not change.get("unconfirmed")]
    return confirmed, [change for change in report["changes"] if change.get("unconfirmed")]


def _path(report: Report) -> Iterator[Paragraph]:
    if not report["path"]:
        return
    lines = [f"The install's path ({drawing.LEGEND})"]
    for row in drawing.rows(report["path"]):
        lines += _wrapped(f"{row.title}:", "  ") + _wrapped(row.as_text(), "    ", "    ")
    yield lines


def _findings(report: Report) -> Iterator[Paragraph]:
    for heading, findings in (("Errors", with_status(report, "fail")), ("Warnings", with_status(report, "warn"))):
        if findings:
            yield [heading, *_shortened_lines_of(findings)]
    unchecked = list(_unchecked(report))
    if unchecked:
        yield ["Not checked", *unchecked]


def _shortened_lines_of(findings: Sequence[FindingJson]) -> Iterator[str]:
    """Yield the findings check by check, and only count the end of a long run of one check."""
    by_check: dict[str, list[FindingJson]] = {}
    for finding in findings:
        by_check.setdefault(finding["id"], []).append(finding)
    for of_one_check in by_check.values():
        shown = of_one_check
        if len(of_one_check) > MOST_OF_ONE_CHECK:
            shown = of_one_check[: MOST_OF_ONE_CHECK // 2]
        yield from _lines_of(shown)
        if len(shown) < len(of_one_check):
            yield f"  ... and {len(of_one_check) - len(shown)} more of this check, which report.json lists"


def _lines_of(findings: Sequence[FindingJson]) -> Iterator[str]:
    """Yield each message, and each fix that is not also the next finding's."""
    for index, finding in enumerate(findings):
        label = finding["check"]
        if finding["measured_from"] not in (None, finding["subject"]):
            label += f", from {finding['measured_from']}"
        yield from _wrapped(f"[{label}] {finding['message']}", "  ", "    ")
        is_repeated = index + 1 < len(findings) and findings[index + 1]["fix"] == finding["fix"]
        if finding["fix"] and not is_repeated:
            # The lines after the first are commands to paste, so they are not wrapped.
            advice, *commands = finding["fix"].split("\n")
            yield from _wrapped(f"Fix: {advice}", "    ")
            yield from (f"      {command}" for command in commands)


def _unchecked(report: Report) -> Iterator[str]:
    """Yield the steps of the path that were not checked or, in a run without a path, the skipped checks."""
    if not report["path"]:
        for finding in with_status(report, "skipped"):
            yield from _wrapped(finding["message"], "  ")
    for fix, groups in drawing.unchecked_steps(report["path"]).items():
        for group in groups:
            label = f"{group.steps}, of {group.names}" if group.names else group.steps
            yield from _wrapped(f"{label}: {group.reason}", "  ")
        if fix:
            yield from _wrapped(f"To check it: {fix}", "    ")


def _region(report: Report) -> Iterator[Paragraph]:
    region = report["resources"].get("platform", {}).get("region")
    if region:
        yield [f"Region: {region}"]


def _changes(report: Report) -> Iterator[Paragraph]:
    for heading, changes in changes_by_heading(report).items():
        verbs = VERBS_DONE if heading == CHANGED else VERBS_TO_DO
        lines = [heading]
        for section in dict.fromkeys(change["section"] for change in changes):
            lines += _changes_of_section([change for change in changes if change["section"] == section], verbs)
        yield lines


def _changes_of_section(changes: Sequence[ReportedChange], verbs: dict[str, str]) -> list[str]:
    """Count one section's changes, as `dns on services: created record x3; removed file`."""
    parts = []
    for action, verb in verbs.items():
        # A kind such as "rule of" expects the object's name after it, which a count does not have.
        kinds = Counter(re.sub(" (in|of|on)$", "", change["kind"]) for change in changes if change["action"] == action)
        if kinds:
            counts = [f"{kind} x{count}" if count > 1 else kind for kind, count in kinds.items()]
            parts.append(f"{verb} {', '.join(counts)}")
    place = changes[0]["section"]
    hosts = dict.fromkeys(change["host"] for change in changes if change["host"])
    if hosts:
        place += f" on {format_list(hosts)}"
    return textwrap.wrap(f"{place}: {'; '.join(parts)}", WIDTH, initial_indent="  ", subsequent_indent="    ")


def _nodes_and_ports(report: Report) -> Iterator[Paragraph]:
    if report["removed_nodes"]:
        heading = f"Nodes whose objects {'would be' if report['check_mode'] else 'were'} removed"
        yield [heading, *_wrapped(", ".join(report["removed_nodes"]), "  ", "  ")]
    ports = list(report["resources"].get("ports", {}).items())
    if ports:
        heading = "Ports to boot the servers from"
        if len(ports) > MOST_PORTS:
            heading += " (all in report.json)"
        yield [heading, *(f"  {node}: {port_id}" for node, port_id in ports[:MOST_PORTS])]

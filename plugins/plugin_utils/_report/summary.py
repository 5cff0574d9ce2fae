"""The few lines that end every run."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from ...module_utils._core.findings import FindingJson, format_list
from . import drawing
from .conclusion import next_step, verdict_in_words
from .report import Outcome, Report, ReportedChange, with_status

TO_DO = {"create": "create", "update": "update", "delete": "remove"}
DONE = {"create": "created", "update": "updated", "delete": "removed"}
CHANGED = "Changed"
WIDTH = 110
MOST_PORTS = 12


def summary(report: Report, files: Sequence[str]) -> str:
    paragraphs = [
        [f"{verdict_in_words(report).upper()}. {_what_was_run(report)}: {_counts(report)}"],
        *_path(report),
        *_findings(report),
        *_changes(report),
    ]
    if report["removed_nodes"]:
        title = f"Nodes whose objects {'would be' if report['check_mode'] else 'were'} removed"
        paragraphs.append([title, *_wrapped(", ".join(report["removed_nodes"]), "  ", "  ")])
    if ports := report["resources"].get("ports"):
        title = "Ports to boot the servers from" + (" (all in report.json)" if len(ports) > MOST_PORTS else "")
        paragraphs.append([title, *(f"  {name}: {identity}" for name, identity in list(ports.items())[:MOST_PORTS])])
    if files:
        paragraphs.append(["Files", *(f"  {path}" for path in files)])
    paragraphs.append(_wrapped(f"Next: {next_step(report)}", "", "  "))
    return "\n\n".join("\n".join(map(printable, lines)) for lines in paragraphs)


def announcement(findings: Sequence[FindingJson]) -> str:
    lines = ["About to close", *_by_cause(findings)]
    return "\n".join(map(printable, lines))


def outcome(report: Report, folder: object) -> Outcome:
    return Outcome(
        command=report["command"],
        ok=not with_status(report, "fail"),
        verdict=report["verdict"],
        summary=headline(report),
        faults=with_status(report, "fail"),
        changes=len(report["changes"]),
        not_written=len(report["not_written"]),
        resources=report["resources"],
        output=str(folder),
    )


def printable(text: str) -> str:
    """A server's answer could hold a terminal's control codes."""
    return "".join(character if character.isprintable() else "?" for character in text)


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def headline(report: Report) -> str:
    verdict = f"{verdict_in_words(report).upper()}. " if report["verdict"] else ""
    return f"{_what_was_run(report)}: {verdict}{_counts(report)}"


def _what_was_run(report: Report) -> str:
    return f"{report['command']} of {report['cluster'] or 'the cluster'}"


def _counts(report: Report) -> str:
    statuses = Counter(finding["status"] for finding in report["findings"])
    parts = [counted(statuses["fail"], "fault")] if statuses["fail"] else []
    if report["plan"] and not parts and report["command"] == "plan":
        parts += [counted(count, plural.removesuffix("s")) for plural, count in report["plan"].items()]
    elif report["command"] in ("verify", "rehearse"):
        parts += [drawing.tally(report["path"])] if report["path"] else []
    elif report["command"] != "plan":
        parts += _counts_of_changes(report)
    if statuses["warn"]:
        parts.append(counted(statuses["warn"], "warning"))
    return ", ".join(parts)


def _path(report: Report) -> Iterator[list[str]]:
    if not report["path"]:
        return
    lines = [f"The install's path ({drawing.LEGEND})"]
    for row in drawing.rows(report["path"]):
        lines += _wrapped(f"{row.title}:", "  ") + _wrapped(row.as_text(), "    ", "    ")
    yield lines


def _counts_of_changes(report: Report) -> Iterator[str]:
    certain, unconfirmed = _by_certainty(report)
    if not report["changes"]:
        yield "nothing changed"
    if certain:
        yield counted(len(certain), "change") + (" to make" if report["check_mode"] else "")
    if unconfirmed:
        yield counted(len(unconfirmed), "unconfirmed change")
    if report["not_written"]:
        yield f"{len(report['not_written'])} not written"


def _by_certainty(report: Report) -> tuple[list[ReportedChange], list[ReportedChange]]:
    certain = [change for change in report["changes"] if not change.get("unconfirmed")]
    return certain, [change for change in report["changes"] if change.get("unconfirmed")]


def _findings(report: Report) -> Iterator[list[str]]:
    for title, found in (("Faults", with_status(report, "fail")), ("Warnings", with_status(report, "warn"))):
        if found:
            yield [title, *_by_cause(found)]
    if unseen := drawing.not_seen(report["path"]):
        yield ["Not seen", *(line for fix, entries in unseen.items() for line in _unseen(entries, fix))]
    elif not report["path"] and (skipped := with_status(report, "skipped")):
        yield ["Not checked", *(line for finding in skipped for line in _wrapped(finding["message"], "  "))]


def _unseen(entries: Sequence[drawing.NotSeen], fix: str) -> Iterator[str]:
    for steps, walkers, reason in entries:
        yield from _wrapped(f"{steps}{f', of {walkers}' if walkers else ''}: {reason}", "  ")
    if fix:
        yield from _wrapped(f"To see it: {fix}", "    ")


def _wrapped(text: str, indent: str, hanging: str = "      ") -> list[str]:
    return textwrap.wrap(
        text, WIDTH, initial_indent=indent, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False
    )


def _by_cause(findings: Sequence[FindingJson]) -> Iterator[str]:
    """Findings with the same checks and the same fix have one cause. Several checks may say the very same."""
    checks: dict[tuple[str, str, str, str | None], list[str]] = {}
    for finding in findings:
        place = None if finding["measured_from"] == finding["subject"] else finding["measured_from"]
        checks.setdefault((finding["subject"], finding["message"], finding["fix"], place), []).append(finding["check"])
    causes: dict[tuple[str, str], dict[tuple[str, str | None], list[str]]] = {}
    for (subject, message, fix, place), names in checks.items():
        alike = causes.setdefault((", ".join(dict.fromkeys(names)), fix), {})
        alike.setdefault((message, place), []).append(subject)
    for (check, fix), alike in causes.items():
        messages: dict[str, list[str]] = {}
        for (message, place), subjects in alike.items():
            heading = f"{', '.join(subjects)} [{check}]" + (f", from {place}" if place else "")
            messages.setdefault(heading, []).append(message)
        for heading, said in messages.items():
            yield from _wrapped(heading, "  ")
            yield from (line for message in said for line in _wrapped(message, "    "))
        advice, *to_paste = fix.split("\n")
        yield from _wrapped(f"Fix{f' for these {len(alike)}' if len(alike) > 1 else ''}: {advice}", "    ")
        yield from (f"      {line}" for line in to_paste)


def changes_by_fate(report: Report) -> dict[str, list[ReportedChange]]:
    """By heading. Those with no change are left out."""
    certain, unconfirmed = _by_certainty(report)
    groups = {
        "Would change" if report["check_mode"] else CHANGED: certain,
        "Under way when contact was lost, so perhaps changed": unconfirmed,
        "Not written": report["not_written"],
    }
    return {title: changes for title, changes in groups.items() if changes}


def _changes(report: Report) -> Iterator[list[str]]:
    for title, changes in changes_by_fate(report).items():
        verbs = DONE if title == CHANGED else TO_DO
        sections = dict.fromkeys(change["section"] for change in changes)
        yield [title, *(line for section in sections for line in _section(section, changes, verbs))]


def _section(section: str, changes: Sequence[ReportedChange], verbs: dict[str, str]) -> list[str]:
    own, parts = [change for change in changes if change["section"] == section], []
    for action, verb in verbs.items():
        if counts := Counter(
            re.sub(" (in|of|on)$", "", change["kind"]) for change in own if change["action"] == action
        ):
            kinds = (f"{kind} x{count}" if count > 1 else kind for kind, count in counts.items())
            parts.append(f"{verb} {', '.join(kinds)}")
    if hosts := dict.fromkeys(change["host"] for change in own if change["host"]):
        section += f" on {format_list(hosts)}"
    return textwrap.wrap(f"{section}: {'; '.join(parts)}", WIDTH, initial_indent="  ", subsequent_indent="    ")

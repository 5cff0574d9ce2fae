"""The few lines that end every run."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

VERBS = {"create": "create", "update": "update", "delete": "remove"}
WIDTH = 110


def summary(report: Mapping[str, Any], files: Sequence[str]) -> str:
    lines = [headline(report)]
    for status, title in (("fail", "Faults"), ("warn", "Warnings")):
        if found := [finding for finding in report["findings"] if finding["status"] == status]:
            lines += ["", title, *(line for finding in found for line in _finding(finding))]
    unchecked = dict.fromkeys(f["check"] for f in report["findings"] if f["status"] == "skipped")
    if unchecked:
        lines += ["", *textwrap.wrap(f"Not checked (the report says why): {', '.join(unchecked)}", WIDTH)]
    waiting = [f["subject"] for f in report["findings"] if f["check"].endswith(".external")]
    if (
        waiting
        and report["command"] == "provision"
        and not report["check_mode"]
        and not any(f["status"] == "fail" for f in report["findings"])
    ):
        lines += ["", f"Our part is done. Pending with others: {', '.join(waiting)}."]
    if report["changes"]:
        lines += [
            "",
            "Would change" if report["check_mode"] else "Changed",
            *_changes(report["changes"], done=not report["check_mode"]),
        ]
    if ports := report["resources"].get("ports"):
        shown = [f"  {name}: {identity}" for name, identity in list(ports.items())[:12]]
        lines += ["", "Ports to boot the servers from" + (" (all in report.json)" if len(ports) > 12 else ""), *shown]
    if files:
        lines += ["", "Files", *(f"  {path}" for path in files)]
    return "\n".join(map(printable, lines))


def outcome(report: Mapping[str, Any], folder: object) -> dict[str, Any]:
    """What later tasks and AWX get. These field names are public."""
    faults = [finding for finding in report["findings"] if finding["status"] == "fail"]
    return {
        "command": report["command"],
        "ok": not faults,
        "summary": headline(report),
        "faults": faults,
        "changes": len(report["changes"]),
        "resources": report["resources"],
        "output": str(folder),
    }


def printable(text: str) -> str:
    """A server's answer could hold a terminal's control codes."""
    return "".join(character if character.isprintable() else "?" for character in text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def headline(report: Mapping[str, Any]) -> str:
    statuses = Counter(finding["status"] for finding in report["findings"])
    parts = [counted(statuses["fail"], "fault")] if statuses["fail"] else []
    if report["plan"] and not parts and report["command"] == "plan":
        parts += [counted(count, noun[:-1]) for noun, count in report["plan"].items()]
    elif report["command"] == "verify":
        parts += [f"{statuses['pass']} passed", f"{statuses['skipped']} skipped"]
    elif report["command"] != "plan":
        changes = counted(len(report["changes"]), "change")
        parts.append(
            "nothing changed" if not report["changes"] else f"{changes} to make" if report["check_mode"] else changes
        )
    parts += [counted(statuses["warn"], "warning")] if statuses["warn"] else []
    return f"{report['command']} of {report['cluster'] or 'the cluster'}: {', '.join(parts)}"


def _finding(finding: Mapping[str, Any]) -> Iterator[str]:
    def wrapped(text: str, indent: str) -> list[str]:
        return textwrap.wrap(
            text,
            WIDTH,
            initial_indent=indent,
            subsequent_indent="      ",
            break_long_words=False,
            break_on_hyphens=False,
        )

    yield from wrapped(f"{finding['subject']} [{finding['check']}]", "  ")
    yield from wrapped(finding["message"], "    ")
    yield from wrapped(f"Fix: {finding['fix']}", "    ")


def _changes(changes: Sequence[Mapping[str, Any]], *, done: bool) -> Iterator[str]:
    for section in dict.fromkeys(change["section"] for change in changes):
        counts = Counter((change["action"], change["kind"]) for change in changes if change["section"] == section)
        parts = []
        for action, verb in VERBS.items():
            if kinds := [
                f"{kind} x{count}" if count > 1 else kind for (what, kind), count in counts.items() if what == action
            ]:
                parts.append(f"{verb}{'d' * done} {', '.join(kinds)}")
        yield from textwrap.wrap(f"{section}: {'; '.join(parts)}", WIDTH, initial_indent="  ", subsequent_indent="    ")

"""What a run has to say, in the shape of report.json."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    check: str
    status: str
    subject: str
    message: str
    fix: str = ""
    measured_from: str | None = None


def fault(check: str, subject: object, message: str, fix: str) -> Finding:
    return Finding(check, "fail", str(subject), message, fix)


def warning(check: str, subject: object, message: str, fix: str) -> Finding:
    return Finding(check, "warn", str(subject), message, fix)


def fault_if(serious: bool, check: str, subject: object, message: str, fix: str) -> Finding:
    """A fault when `serious`, else a warning."""
    return (fault if serious else warning)(check, subject, message, fix)


def passed(check: str, subject: object, message: str) -> Finding:
    return Finding(check, "pass", str(subject), message)


def skipped(check: str, subject: object, message: str, fix: str = "") -> Finding:
    return Finding(check, "skipped", str(subject), message, fix)


def told(faults: Iterable[Finding]) -> str:
    """For an error's text."""
    return "\n".join(f"{f.subject}: {f.message}. Fix: {f.fix}." for f in faults if f.status == "fail")


def any_fault(findings: Iterable[Finding]) -> bool:
    return any(finding.status == "fail" for finding in findings)


def listed(things: Iterable[object], most: int = 6) -> str:
    """Names for a message, cut short so that one cause stays one readable finding."""
    names = [str(thing) for thing in things]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


class Refusal(Exception):
    """Work cannot go on, for a reason that the user can act on."""

    def __init__(self, check: str, subject: object, message: str, fix: str) -> None:
        super().__init__(message)
        self.finding = fault(check, subject, message, fix)


class Transient(Refusal):
    """It may pass by itself, and the write may or may not have happened: read again before going on."""

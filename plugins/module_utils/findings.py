"""What a run has to say, in the shape of report.json."""

from __future__ import annotations

import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal, TypedDict

Status = Literal["fail", "warn", "skipped", "pass"]
UNEXPECTED = "platform.unexpected"
CLOSES = "security_groups.closes"


class FindingJson(TypedDict):
    check: str
    status: Status
    subject: str
    message: str
    fix: str
    measured_from: str | None


@dataclass(frozen=True)
class Finding:
    """`check` and `key` are its codes. The rest is for people, and no logic reads it."""

    check: str
    status: Status
    subject: str
    message: str
    fix: str = ""
    measured_from: str | None = None
    key: str = ""  # of the description, where one is at fault: `nodes[2].role`

    def as_json(self) -> FindingJson:
        return FindingJson(
            check=self.check,
            status=self.status,
            subject=self.subject,
            message=self.message,
            fix=self.fix,
            measured_from=self.measured_from,
        )


def fault(check: str, subject: object, message: str, fix: str, key: str = "") -> Finding:
    """A subject that is a place in the input brings its own key."""
    return Finding(check, "fail", str(subject), message, fix, key=key or getattr(subject, "key", ""))


def warning(check: str, subject: object, message: str, fix: str) -> Finding:
    return Finding(check, "warn", str(subject), message, fix)


def fault_if(serious: bool, check: str, subject: object, message: str, fix: str) -> Finding:
    """A fault when `serious`, else a warning."""
    return (fault if serious else warning)(check, subject, message, fix)


def passed(check: str, subject: object, message: str) -> Finding:
    return Finding(check, "pass", str(subject), message)


def skipped(check: str, subject: object, message: str, fix: str = "") -> Finding:
    return Finding(check, "skipped", str(subject), message, fix)


def unexpected(subject: object, error: Exception) -> Finding:
    """Says where it happened. The error's own text could hold a secret, so it is left out."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if "/plugins/" in frame.filename] or frames
    where = f"{PurePath(ours[-1].filename).name} line {ours[-1].lineno}"
    message = f"an unexpected {type(error).__name__} ended this work, at {where}"
    return fault(UNEXPECTED, subject, message, "run again; if it stays, report this message as a bug")


def error_text(faults: Iterable[Finding]) -> str:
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

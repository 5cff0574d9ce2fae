"""Checks and their findings.

A `Check` is one entry of the catalogue in `checks/`: a code, a class, and templates for the message and the fix. A
`Finding` says that a check applies to some subjects, and holds the values for the templates. Findings stay data until
they are printed. Code decides by `finding.check`, `finding.subjects` and `finding.fields`, and never reads a message.

Templates use the syntax of `str.format`, with these additions for `subjects` and for any field that is a list:

- `{subjects}` gives the first six names, and counts the rest;
- `{subjects:all}` gives every name;
- `{subjects:count}` gives their number;
- `{subjects:has|have}` gives the first form for one name, and the second for several.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from string import Formatter
from typing import Literal, TypedDict, Union

Status = Literal["fail", "warn", "skipped", "pass"]
FieldValue = Union[str, int, float, tuple[str, ...]]
FIX_WHEN_OVERRIDDEN = "No action is needed: the run goes ahead because `day0_force` or the module's `force` is set."


class CheckClass(Enum):
    """What a finding means for the run. The class belongs to the check, so a call site never chooses it."""

    ERROR = "error"  # the work cannot be done: bad input, credentials, a conflict, or a failure of the platform
    UNSAFE = "unsafe"  # the write would harm someone, expose something or lose data; `force` overrides this
    NOT_READY = "not_ready"  # the install would fail
    # The install would fail, but stopping would not help. It is a warning while the run works, and an error at its end.
    NOT_READY_AT_END = "not_ready_at_end"
    NOT_PROVISIONED = "not_provisioned"  # likewise, but `provision` fixes it, so only a verification makes it an error
    UNPROVEN = "unproven"  # something that the install needs was not checked
    PENDING = "pending"  # a warning that keeps the verdict at `unproven`: work waits, or an input was not understood
    ADVICE = "advice"  # it changes neither safety nor the install's outcome
    PASSED = "passed"


STATUS_OF_CLASS: dict[CheckClass, Status] = {
    CheckClass.ERROR: "fail",
    CheckClass.UNSAFE: "fail",
    CheckClass.NOT_READY: "fail",
    CheckClass.NOT_READY_AT_END: "warn",
    CheckClass.NOT_PROVISIONED: "warn",
    CheckClass.UNPROVEN: "skipped",
    CheckClass.PENDING: "warn",
    CheckClass.ADVICE: "warn",
    CheckClass.PASSED: "pass",
}


class FindingJson(TypedDict):
    """A finding as modules return it and as report.json holds it. These field names are public."""

    check: str  # the code
    id: str  # tells apart the checks that share a code; it may differ between releases
    status: Status
    subject: str
    subjects: list[str]
    fields: dict[str, str | int | float | list[str]]
    message: str
    fix: str
    measured_from: str | None


@dataclass(frozen=True)
class Check:
    """One entry of the catalogue. Several entries may share a code, each with its own message."""

    code: str  # public; a check that any provider can report starts with `{section}.`
    check_class: CheckClass
    message: str
    fix: str = ""
    step: str = ""  # the step of the install's path that this check decides, if there is one

    @cached_property
    def id(self) -> str:
        """Return a short name for this entry, by which the controller finds it again in a host's result."""
        definition = "\n".join((self.code, self.check_class.value, self.message, self.fix, self.step))
        return f"{zlib.crc32(definition.encode()):08x}"

    @property
    def field_names(self) -> set[str]:
        """Return the names of the fields that the templates print."""
        names = [part[1] for part in Formatter().parse(self.code + self.message + self.fix)]
        return {name for name in names if name and name != "subjects"}

    def about(self, subjects: object, /, **fields: object) -> Finding:
        """Return a finding about one subject or a collection of them, with a value for each field of the templates."""
        listed = list(subjects) if isinstance(subjects, Iterable) and _is_collection(subjects) else [subjects]
        names = tuple(dict.fromkeys(str(subject) for subject in listed))
        values = tuple((name, _field_value(value)) for name, value in sorted(fields.items()))
        # A subject that is a place in the description knows its key.
        key = getattr(listed[0], "key", "") if listed else ""
        return Finding(self, names, values, key=key if isinstance(key, str) else "")


@dataclass(frozen=True)
class Finding:
    """The fact that a check applies to some subjects. Make one with `Check.about`."""

    check: Check
    subjects: tuple[str, ...]
    field_items: tuple[tuple[str, FieldValue], ...] = ()
    measured_from: tuple[str, ...] = ()
    key: str = ""  # the key of the description that is wrong, such as `nodes[2].role`
    is_overridden: bool = False  # the check's class is UNSAFE, and the user has set `force`
    is_escalated: bool = False  # it was a warning while the run worked, and counts as an error at its end

    @property
    def fields(self) -> dict[str, FieldValue]:
        return dict(self.field_items)

    @property
    def code(self) -> str:
        return self._render(self.check.code)

    @property
    def status(self) -> Status:
        if self.is_overridden:
            return "warn"
        return "fail" if self.is_escalated else STATUS_OF_CLASS[self.check.check_class]

    @property
    def subject(self) -> str:
        return format_list(self.subjects)

    @property
    def message(self) -> str:
        return self._render(self.check.message)

    @property
    def fix(self) -> str:
        return FIX_WHEN_OVERRIDDEN if self.is_overridden else self._render(self.check.fix)

    def measured_on(self, *probe_sources: str) -> Finding:
        """Return a copy that names the machines from which this was measured."""
        return replace(self, measured_from=probe_sources)

    def under_force(self, force: bool) -> Finding:
        """Return this finding as a warning if `force` is set and its class lets the user override it."""
        if force and self.check.check_class is CheckClass.UNSAFE:
            return replace(self, is_overridden=True)
        return self

    def as_error(self) -> Finding:
        """Return this warning as the error that it is at the end of a run."""
        return replace(self, is_escalated=True, is_overridden=False)

    def as_json(self) -> FindingJson:
        return FindingJson(
            check=self.code,
            id=self.check.id,
            status=self.status,
            subject=self.subject,
            subjects=list(self.subjects),
            fields={name: list(value) if isinstance(value, tuple) else value for name, value in self.field_items},
            message=self.message,
            fix=self.fix,
            measured_from=format_list(self.measured_from) or None,
        )

    def _render(self, template: str) -> str:
        values: dict[str, object] = {"subjects": _NameList(self.subjects)}
        for name, value in self.field_items:
            values[name] = _NameList(value) if isinstance(value, tuple) else value
        return template.format_map(values)


class FindingError(Exception):
    """Raised when work cannot go on, for a reason that the user can act on."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


class TransientError(FindingError):
    """Raised for a failure that may pass by itself. The write may have happened, so read again before going on."""


def group_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Merge the findings that differ only in their subjects, or in where they were measured. No subject is lost."""
    groups: dict[Finding, list[Finding]] = {}
    for finding in findings:
        shared_part = replace(finding, subjects=(), measured_from=(), key="")
        groups.setdefault(shared_part, []).append(finding)
    merged = []
    for members in groups.values():
        subjects: dict[str, None] = {}
        probe_sources: dict[str, None] = {}
        for member in members:
            subjects.update(dict.fromkeys(member.subjects))
            probe_sources.update(dict.fromkeys(member.measured_from))
        merged.append(replace(members[0], subjects=tuple(subjects), measured_from=tuple(probe_sources)))
    return merged


def has_errors(findings: Iterable[Finding]) -> bool:
    """Return True if any of the findings fails the run."""
    return any(finding.status == "fail" for finding in findings)


def error_text(findings: Iterable[Finding]) -> str:
    """Return the message and the fix of each error, one error to a line."""
    errors = group_findings(finding for finding in findings if finding.status == "fail")
    return "\n".join(f"{error.message} Fix: {error.fix}" for error in errors)


def format_list(things: Iterable[object], most: int = 6) -> str:
    """Join names for a message, and only count those that would make it too long to read."""
    names = [str(thing) for thing in things]
    text = ", ".join(names[:most])
    if len(names) > most:
        text += f" and {len(names) - most} more"
    return text


class _NameList:
    """A list of names inside a template. The top of this file describes its format specifications."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names

    def __format__(self, specification: str) -> str:
        if specification == "all":
            return ", ".join(self.names)
        if specification == "count":
            return str(len(self.names))
        if "|" in specification:
            singular, plural = specification.split("|")
            return singular if len(self.names) == 1 else plural
        return format_list(self.names)


def _is_collection(value: Iterable[object]) -> bool:
    """Return False for the iterable values that have a text form of their own, such as strings and IP networks."""
    return type(value).__str__ is object.__str__


def _field_value(value: object) -> FieldValue:
    if isinstance(value, Iterable) and _is_collection(value):
        return tuple(str(member) for member in value)
    if isinstance(value, (int, float)):
        return value
    return str(value)

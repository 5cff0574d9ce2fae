"""Says how the warnings that do not stop a run from writing count at its end. Each check's class decides."""

from __future__ import annotations

from ...module_utils._core.findings import CheckClass, Finding


def as_verified(finding: Finding) -> Finding:
    """Return a finding as it counts in a verdict."""
    if finding.check.check_class in (CheckClass.NOT_READY_AT_END, CheckClass.NOT_PROVISIONED):
        return finding.as_error()
    return finding


def at_the_end(finding: Finding, command: str) -> Finding:
    """Return a finding as it counts in the report of this command."""
    is_about_to_be_fixed = finding.check.check_class is CheckClass.NOT_PROVISIONED and command in ("plan", "provision")
    if command == "teardown" or is_about_to_be_fixed:
        return finding
    return as_verified(finding)


def leaves_unproven(finding: Finding) -> bool:
    """Return True if the finding keeps the verdict at `unproven`."""
    return finding.check.check_class is CheckClass.PENDING

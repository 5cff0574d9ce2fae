"""Picks findings out of a planned description."""


def failed_checks(planned):
    return [finding.check for finding in planned.errors]


def only(planned, check):
    """Return the finding of a check, which must be reported exactly once."""
    found = planned.find(check)
    assert len(found) == 1, printed(planned)
    return found[0]


def printed(planned):
    """Return all that a report would hold of the findings."""
    return "\n".join(str(finding.as_json()) for finding in planned.findings)

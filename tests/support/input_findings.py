"""Picks findings out of a planned description."""


def errors(planned):
    return [finding for finding in planned.findings if finding.status == "fail"]


def failed_checks(planned):
    return [finding.check for finding in errors(planned)]


def reported(planned, check):
    """Return the findings of one check of the catalogue."""
    return [finding for finding in planned.findings if finding.check == check]


def only(planned, check):
    """Return the finding of a check, which must be reported exactly once."""
    found = reported(planned, check)
    assert len(found) == 1, printed(planned)
    return found[0]


def printed(planned):
    """Return all that a report would hold of the findings."""
    return "\n".join(str(finding.as_json()) for finding in planned.findings)

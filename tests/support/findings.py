"""Lets a test assert on a report's findings by their code, subjects and fields."""


class ReportedFindings:
    """A mixin for anything that has a run's `report`."""

    def find(self, check=None, *, status=None, subjects=None, **fields):
        """Return the report's findings that match all that is given.

        `check` is a code, or a `Check` of the catalogue. `subjects` is a name or a list of names that the finding must
        have, perhaps among others. Each further keyword is the value of a field.
        """
        names = {subjects} if isinstance(subjects, str) else set(subjects or ())
        matching = []
        for finding in self.report["findings"]:
            is_the_check = check is None or (finding["check"] == check or finding["id"] == getattr(check, "id", None))
            has_the_fields = all(finding["fields"].get(name) == value for name, value in fields.items())
            has_the_status = status in (None, finding["status"])
            if is_the_check and has_the_status and has_the_fields and names <= set(finding["subjects"]):
                matching.append(finding)
        return matching

    def one(self, check=None, **wanted):
        """Return the only finding that `find` matches. Otherwise fail the test, and show what was reported."""
        matching = self.find(check, **wanted)
        reported = "\n".join([*self.errors, *self.warnings, *self.findings("skipped")])
        assert len(matching) == 1, f"{len(matching)} findings match {check} {wanted}. The run reported:\n{reported}"
        return matching[0]

    def codes(self, status="fail"):
        """Return the set of codes that were reported with this status."""
        return {finding["check"] for finding in self.find(status=status)}

    def subjects(self, check=None, **wanted):
        """Return the sorted subjects of all findings that `find` matches."""
        return sorted({subject for finding in self.find(check, **wanted) for subject in finding["subjects"]})

    def findings(self, status):
        """Return each finding with this status as one text."""
        return ["{check} {subject}: {message}; {fix}".format(**finding) for finding in self.find(status=status)]

    @property
    def errors(self):
        return self.findings("fail")

    @property
    def warnings(self):
        return self.findings("warn")

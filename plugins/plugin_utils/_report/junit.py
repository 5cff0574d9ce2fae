"""Writes the findings as junit.xml, for pipelines."""

from __future__ import annotations

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .report import Report
from .text import printable

TAGS = {"fail": "failure", "skipped": "skipped"}  # by status


def junit(report: Report) -> str:
    """Return a test case for each finding. JUnit has no warnings, so those pass and leave their text as output."""
    statuses = Counter(finding["status"] for finding in report["findings"])
    counts = {"tests": str(statuses.total()), "failures": str(statuses["fail"]), "skipped": str(statuses["skipped"])}
    suites = Element("testsuites", counts)
    suite = SubElement(
        suites, "testsuite", {"name": f"{report['command']} {report['cluster'] or ''}".strip(), **counts}
    )
    for finding in report["findings"]:
        case = SubElement(suite, "testcase", classname=finding["check"], name=printable(finding["subject"]))
        text = finding["message"]
        if finding["fix"]:
            text += f" Fix: {finding['fix']}"
        if finding["status"] in TAGS:
            SubElement(case, TAGS[finding["status"]], message=printable(text))
        else:
            SubElement(case, "system-out").text = f"{finding['status']}: {printable(text)}"
    indent(suites)
    return tostring(suites, "unicode", xml_declaration=True) + "\n"

"""The findings as junit.xml, for pipelines."""

from __future__ import annotations

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .report import Report
from .summary import printable


def junit(report: Report) -> str:
    """JUnit has no warnings, so those pass and leave their text as output."""
    statuses = Counter(finding["status"] for finding in report["findings"])
    counts = {"tests": str(statuses.total()), "failures": str(statuses["fail"]), "skipped": str(statuses["skipped"])}
    suites = Element("testsuites", counts)
    suite = SubElement(
        suites, "testsuite", {"name": f"{report['command']} {report['cluster'] or ''}".strip(), **counts}
    )
    for finding in report["findings"]:
        case = SubElement(suite, "testcase", classname=finding["check"], name=printable(finding["subject"]))
        text = printable(finding["message"] + (f". Fix: {finding['fix']}" if finding["fix"] else ""))
        if tag := {"fail": "failure", "skipped": "skipped"}.get(finding["status"]):
            SubElement(case, tag, message=text)
        else:
            SubElement(case, "system-out").text = f"{finding['status']}: {text}"
    indent(suites)
    return tostring(suites, "unicode", xml_declaration=True) + "\n"

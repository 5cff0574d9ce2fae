"""junit.xml, as a pipeline reads it."""

from xml.etree import ElementTree

from ansible_collections.day0.network.plugins.plugin_utils._report.junit import junit


def test_each_finding_is_a_test_case():
    finding = {"check": "dns.reverse", "subject": "a<b\x1b", "message": 'It says "x" & y.', "fix": "Add it."}
    findings = [finding | {"status": status} for status in ("fail", "warn", "skipped", "pass")]
    (suite,) = ElementTree.fromstring(junit({"command": "verify", "cluster": "okd", "findings": findings}))
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["4", "1", "1"]
    assert [case[0].tag for case in suite] == ["failure", "system-out", "skipped", "system-out"]
    assert (suite[0].get("name"), suite[0][0].get("message")) == ("a<b?", 'It says "x" & y. Fix: Add it.')

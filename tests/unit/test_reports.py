"""report.html, junit.xml and requests/, as their readers get them."""

import csv
import io
from xml.etree import ElementTree

import dns.zone
import pytest
from ansible_collections.day0.network.plugins.plugin_utils.reporting.junit import junit
from ansible_collections.day0.network.plugins.plugin_utils.reporting.page import page
from ansible_collections.day0.network.plugins.plugin_utils.reporting.report import make_report
from ansible_collections.day0.network.plugins.plugin_utils.reporting.requests import requests_for
from ansible_collections.day0.network.plugins.plugin_utils.reporting.summary import summary

from support.clusters import NOTHING, cluster
from support.planning import plan

HOSTILE = "=cmd|' /C calc'!A0 *a* [b](c) & 1 < 2"
FLOW = {"protocol": "tcp", "ports": 7777, "sources": "worker", "destinations": "control_plane", "reason": HOSTILE}
BY_OTHERS = cluster(**dict.fromkeys(NOTHING, "external"), cni="antrea", extra_flows=[FLOW])


@pytest.fixture(scope="module")
def requests():
    planned = plan(BY_OTHERS)
    assert planned.faults == []
    return requests_for(planned.model)


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_only_external_sections_get_requests(requests):
    assert set(requests) == {f"{section}.{ending}" for section in NOTHING for ending in ("md", "csv")}
    assert set(requests_for(plan(cluster(dns="external")).model)) == {"dns.md", "dns.csv"}


def test_another_team_can_act_on_them(requests):
    kubelet = next(row for row in rows(requests["security_groups.csv"]) if row["Service"] == "tcp/10250")
    assert kubelet["From addresses"] == "10.0.0.10 10.0.0.11 10.0.0.12"
    assert "10.0.0.20" in kubelet["To addresses"]
    assert list(rows(requests["dhcp.csv"])[0].values()) == ["master0.okd.example.com", "52:54:00:00:00:10", "10.0.0.10"]
    assert "router 10.0.0.1; resolvers 10.0.0.2" in requests["dhcp.md"]
    assert rows(requests["load_balancer.csv"])[0]["Health check"] == "HTTPS GET /readyz"


def test_the_zone_snippet_loads(requests):
    snippet = "\n".join(line.strip() for line in requests["dns.md"].splitlines() if line.startswith("    "))
    zone = dns.zone.from_text("$TTL 60\n" + snippet, ".", relativize=False, check_origin=False)
    assert str(zone.find_rdataset("*.apps.okd.example.com.", "A")[0]) == "10.0.0.2"
    assert str(zone.find_rdataset("20.0.0.10.in-addr.arpa.", "PTR")[0]) == "worker0.okd.example.com."


def test_users_text_stays_text(requests):
    assert rows(requests["security_groups.csv"])[-1]["Reason"] == "'" + HOSTILE
    assert r"=cmd\|' /C calc'!A0 \*a\* \[b\](c) \& 1 \< 2 |" in requests["security_groups.md"]


def test_junit_has_a_case_for_each_finding():
    about = {"check": "dns.reverse", "subject": "a<b\x1b", "message": 'says "x" & y', "fix": "add it"}
    findings = [about | {"status": status} for status in ("fail", "warn", "skipped", "pass")]
    (suite,) = ElementTree.fromstring(junit({"command": "verify", "cluster": "okd", "findings": findings}))
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["4", "1", "1"]
    assert [case[0].tag for case in suite] == ["failure", "system-out", "skipped", "system-out"]
    assert (suite[0].get("name"), suite[0][0].get("message")) == ("a<b?", 'says "x" & y. Fix: add it')


def test_the_page_tells_what_was_written_from_what_was_not():
    made, unsure, left = (
        {"section": "dns", "host": "services", "action": "create", "kind": "record", "name": name}
        for name in ("<first>", "second", "third")
    )
    report = make_report("provision", False, None, [], [made, unsure | {"unconfirmed": True}], [left], [])
    tables = page(report, None).split("<summary>")[1:]
    assert [table.partition("</summary>")[0].split()[0] for table in tables] == ["Changed:", "Under", "Not"]
    assert all(name in table for name, table in zip(("&lt;first&gt;", "second", "third"), tables, strict=True))


def test_provision_says_what_is_pending_with_others(driver):
    outcome = driver.provision(cluster(dns="external"))
    assert "Our part is done. Pending with others: dns." in summary(outcome.report, [])
    assert "Pending" not in summary(driver.provision(cluster()).report, [])
    assert not list(driver.folder.glob("day0-out/*/requests/*"))

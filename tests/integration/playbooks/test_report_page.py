"""report.html in a real browser."""

import re

import pytest

from support.browser import Browser
from support.clusters import cluster

pytestmark = pytest.mark.ansible

MARKUP = '<1><!-- "><\\script> &amp;'
MEASURES = """{
    sideways: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    page: getComputedStyle(document.body).backgroundColor,
    inks: [...document.querySelectorAll("h1, p, b, td, th")].map(part => getComputedStyle(part).color),
    loaded: performance.getEntriesByType("resource").length,
    headings: [...document.querySelectorAll("h1, h2")].map(heading => heading.textContent),
    reasons: [...document.querySelectorAll("code")].map(code => code.title),
    spilled: [...document.querySelectorAll("svg text")].map(text => text.getBBox())
        .filter(box => box.x < 0 || box.x + box.width > 1000).length,
}"""


@pytest.fixture
def page(lab, driver):
    flow = {"protocol": "tcp", "ports": 7777, "sources": "worker", "destinations": "control_plane", "reason": MARKUP}
    description = cluster(workers=9, version=None, extra_flows=[flow], load_balancer="external")
    description["nodes"][4]["mac"] = description["nodes"][3]["mac"]
    assert len(driver.attempt("plan", description).errors) == 1
    return (driver.folder / "day0-out/okd.example.com/report.html").read_text()


def luminance(colour):
    channels = [int(value) / 255 for value in re.findall(r"\d+", colour)[:3]]
    linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def contrast(*colours):
    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_page_reads_well_on_a_laptop(page, scheme):
    shown = Browser(scheme).evaluate(page, MEASURES)
    assert (shown["sideways"], shown["loaded"], shown["spilled"]) == (0, 0, 0)
    assert (luminance(shown["page"]) < 0.5) == (scheme == "dark")
    assert min(contrast(ink, shown["page"]) for ink in shown["inks"]) >= 4.5
    assert shown["headings"][:5] == ["Not ready", "Errors", "Warnings", "Network", "Planned flows, by role"]
    assert {"DNS records", "DHCP reservations"} <= set(shown["headings"])
    assert MARKUP in shown["reasons"]


def test_page_prints_on_a_few_pages(page):
    assert 1 <= len(re.findall(rb"/Type /Page\b", Browser("dark").save(page, "page.pdf"))) <= 4


def test_page_leads_with_the_verdict_and_marks_the_first_broken_step(boot, driver):
    boot("services")  # it serves nothing
    run = driver.verify(cluster(dhcp="external", dns="external", load_balancer="external"))
    page = (driver.folder / "day0-out/okd.example.com/report.html").read_text()
    more = """rows: [...document.querySelectorAll(".path")].map(row => row.querySelector(".first").textContent),
        signs: [...document.querySelectorAll(".path b")].map(sign => sign.ariaLabel),"""
    for scheme in ("light", "dark"):
        shown = Browser(scheme).evaluate(page, "{" + more + MEASURES[1:])
        assert (shown["headings"][:3], shown["sideways"]) == (["Not ready", "The install's path", "Errors"], 0)
        assert shown["rows"] == ["✗ address", "✗ DNS", "✗ DNS"]
        assert set(shown["signs"]) == {"working", "failed", "not checked"}
    assert run.first_broken == {"address", "names"}

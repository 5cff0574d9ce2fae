"""`dns.reverse: false`, on every DNS provider."""

import csv

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import engine, running

from integration.contract.topics import Topic, topic
from lab.shell import wait_for

pytestmark = [topic(Topic.PARTIAL_DESCRIPTION), pytest.mark.only(where=lambda started: started.section == "dns")]


def without_ptr_records(description):
    settings = description["dns"] if isinstance(description["dns"], dict) else {"provider": description["dns"]}
    return description | {"dns": settings | {"reverse": False}}


def test_ptr_records_become_a_request(bench):
    driver, description = bench.driver, without_ptr_records(bench.description(extra=True))
    driver.provision(bench.description(extra=True))
    run = driver.provision(description)
    assert run.one(engine.PTR_RECORDS_ARE_EXTERNAL)
    assert "input.unused_key" not in run.codes("warn")
    assert bench.dig("worker1.okd.example.com") == ["10.0.0.21"]
    if not run.find("dns.pointers"):
        wait_for("the PTR to go", lambda: bench.dig("-x", "10.0.0.21") == [], 10)
    assert driver.provision(description).changes == []

    with (bench.folder / "day0-out/okd.example.com/requests/dns.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["Type"] for row in rows} == {"PTR"}
    assert ("21.0.0.10.in-addr.arpa", "worker1.okd.example.com") in [(row["Name"], row["Value"]) for row in rows]
    assert driver.fails(description | {"nodes": []}).one(running.NO_NODES_LISTED)


def test_unmanaged_ptr_record_is_no_conflict_and_is_kept(bench):
    with bench.conflicting_object():
        before = bench.state()
        bench.driver.provision(without_ptr_records(bench.description(extra=True)))
        wait_for("the record", lambda: bench.dig("api.okd.example.com") == ["10.0.0.2"], 10)
        bench.driver.teardown(bench.for_teardown())
        assert bench.state() == before

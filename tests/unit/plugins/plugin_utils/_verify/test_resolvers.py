"""Judges recorded DNS replies, with some of them changed."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    verify_dns,
)

from support.paths import failed_steps, states
from support.recordings import Recording

NXDOMAIN = {"values": [], "status": "NXDOMAIN", "answered": True}


@pytest.fixture
def recording():
    return Recording("no_nodes")


@pytest.fixture
def path(recording):
    (measured,) = recording.measurements("network")["paths"]
    return measured


@pytest.fixture
def lookups(path):
    return path["resolvers"][0]["lookups"]


def test_finding_holds_every_missing_ptr_record(recording, path, lookups):
    for number in range(100, 120):
        name, address = f"more{number}", f"10.0.0.{number}"
        recording.description["nodes"].append({"name": name, "role": "worker", "ip": address})
        path["nodes"].append(name)
        lookups["records"][f"{name}.okd.example.com A"] = NXDOMAIN | {"values": [address]}
        lookups["records"][f"{name}.okd.example.com AAAA"] = NXDOMAIN
        lookups["records"][f"{number}.0.0.10.in-addr.arpa PTR"] = NXDOMAIN
    finding = recording.judge().one(status="fail")
    assert (finding["check"], finding["subjects"]) == ("dns.reverse", [f"more{n}" for n in range(100, 120)])
    assert finding["fields"]["records"] == [
        f"{n}.0.0.10.in-addr.arpa PTR more{n}.okd.example.com" for n in range(100, 120)
    ]


def test_ptr_record_behind_an_alias_belongs_at_the_target(recording, lookups):
    lookups["records"]["20.0.0.10.in-addr.arpa PTR"] = NXDOMAIN
    lookups["ptr_aliases"]["20.0.0.10.in-addr.arpa"] = "20.0-25.0.0.10.in-addr.arpa"
    run = recording.judge()
    run.one("dns.reverse", records=["20.0-25.0.0.10.in-addr.arpa PTR worker0.okd.example.com"])
    assert failed_steps(run) == ["worker0 names"]


def test_missing_endpoint_record_fails_every_node(recording, lookups):
    lookups["records"]["api-int.okd.example.com A"] = NXDOMAIN
    run = recording.judge()
    assert run.one(status="fail")["fix"] == "Publish exactly api-int.okd.example.com A 10.0.0.2."
    assert len(failed_steps(run)) == len(recording.description["nodes"])


def test_wrong_answer_of_a_guessed_resolver_only_warns(recording, path, lookups):
    path["settings"]["is_guess"] = True
    lookups["records"]["api-int.okd.example.com A"] = NXDOMAIN
    lookups["registries"]["quay.io"] = NXDOMAIN
    run = recording.judge()
    assert (run.errors, run.codes("warn")) == ([], {"dns.endpoints", "dns.registry"})
    assert states(run, "master0")["names"] == "not_seen"


def test_missing_record_that_we_manage_points_at_the_resolver(recording, lookups):
    recording.description["dns"] = {"provider": "bind", "host": "services", "bind_view": "inside"}
    for name in ("api-int.okd.example.com A", "2.0.0.10.in-addr.arpa PTR"):
        lookups["records"][name] = NXDOMAIN
    recording.judge().one(verify_dns.MANAGED_RECORDS_HIDDEN, subjects="10.0.0.2", view="inside")


def test_different_answers_over_udp_and_tcp_are_an_error(recording, path):
    path["resolvers"][0]["by_tcp"] = NXDOMAIN
    recording.judge().one(verify_dns.PROTOCOLS_DISAGREE, by_udp="10.0.0.2", by_tcp="NXDOMAIN")


@pytest.mark.parametrize(
    ("addresses", "check"),
    [
        (None, verify_dns.INSTALLER_RESOLVER_SILENT),
        ([], verify_dns.INSTALLER_CANNOT_RESOLVE),
        (["10.0.0.3"], verify_dns.INSTALLER_WRONG_ADDRESS),
    ],
)
def test_wrong_lookup_on_the_installers_machine_fails_only_its_paths(recording, addresses, check):
    recording.measurements("installer")["lookups"]["api.okd.example.com"] = addresses
    run = recording.judge()
    run.one(check, subjects="api.okd.example.com")
    assert failed_steps(run) == ["installer names", "clients names"]

"""The order of a run and the truth of its report, with answers made up for the hosts."""

import json
from pathlib import Path

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.findings import fault
from ansible_collections.day0.network.plugins.module_utils._core.results import unchanged
from ansible_collections.day0.network.plugins.module_utils._providers.installer_folder.provider import InstallerFolder
from ansible_collections.day0.network.plugins.plugin_utils._description.files import NO_SECRETS
from ansible_collections.day0.network.plugins.plugin_utils._description.readers.inventory import Inventory
from ansible_collections.day0.network.plugins.plugin_utils._engine import codec
from ansible_collections.day0.network.plugins.plugin_utils._engine.contact import did_not_run
from ansible_collections.day0.network.plugins.plugin_utils._engine.ending import finish
from ansible_collections.day0.network.plugins.plugin_utils._engine.run import Request, begin, start
from ansible_collections.day0.network.plugins.plugin_utils._engine.state import State
from ansible_collections.day0.network.plugins.plugin_utils._engine.waves import next_wave
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs.registry import SECTIONS

from lab.shell import CHECKOUT
from support.clusters import cluster, dual_stack

NODES = ["master0", "master1", "master2", "worker0", "worker1"]
INVENTORY = Inventory({"all": [*NODES, "a", "b"], "pair": ["a", "b"]})
EVERYWHERE = {
    "security_groups": "nftables",
    "dhcp": {"provider": "kea", "host": "pair"},
    "dns": {"provider": "powerdns", "url": "https://dns.example.com"},
    "load_balancer": {"provider": "haproxy", "host": "pair"},
    "sysctls": "host",
}
CHANGE = {"action": "create", "kind": "file", "name": "/etc/x"}


def carried_out(folder, command="provision", trouble=lambda job: None, workers=2):
    """Every job finds one difference, unless `trouble` has another result and contact for it."""
    description = cluster(workers=workers, cni="antrea", **EVERYWHERE)
    inventory = Inventory({**INVENTORY.groups, "all": ["a", "b", *(node["name"] for node in description["nodes"])]})
    request = Request(command, SECTIONS, force=True)
    run = begin(request, start(request, description, folder), description, folder, inventory, NO_SECRETS, ())
    answers, waves = {}, []
    while wave := next_wave(State(run, answers)):
        waves.append((wave[0].step, list(dict.fromkeys(job.host for job in wave))))
        for job in wave:
            result, contact = trouble(job) or (unchanged() | {"changed": True, "changes": [CHANGE]}, "made")
            answers[job] = {**result, "result": result, "contact": contact}
    return waves, finish(State(run, answers), lambda job: "")[0]


def lost(host, step, error="No route to host"):
    failure = did_not_run(error, is_unreachable=True)
    return lambda job: (job.host, job.step) == (host, step) and (failure.result_for(job), failure.contact)


def places(changes):
    return {change["host"] for change in changes}


def test_provision_compares_all_then_writes_apis_service_hosts_one_node_and_the_rest(tmp_path):
    (compared, *written), _ = carried_out(tmp_path)
    assert (compared[0], set(compared[1])) == ("compare", {"", "a", "b", *NODES})
    assert written == [("apply", hosts) for hosts in ([""], ["a"], ["b"], ["worker0"], [*NODES[:3], "worker1"])]


def test_teardown_goes_the_other_way(tmp_path):
    (_, *written), _ = carried_out(tmp_path, "teardown")
    assert [hosts for _, hosts in written] == [["worker1"], ["worker0", *NODES[2::-1]], ["b"], ["a"], [""]]


def test_many_nodes_take_no_more_waves(tmp_path):
    assert len(carried_out(tmp_path, workers=200)[0]) == len(carried_out(tmp_path)[0])


def test_a_failure_on_one_of_a_pair_leaves_the_other_and_the_nodes_alone(tmp_path):
    failed = unchanged(fault("dhcp.start", "a", "it did not start", "look"))
    waves, report = carried_out(
        tmp_path, trouble=lambda job: (job.host, job.step) == ("a", "apply") and (failed, "made")
    )
    assert waves[-1] == ("apply", ["a"])
    assert (places(report["changes"]), places(report["not_written"])) == ({None}, {"a", "b", *NODES})


def test_a_first_node_that_is_lost_while_it_is_written_stops_the_rest(tmp_path):
    waves, report = carried_out(tmp_path, trouble=lost("worker0", "apply"))
    assert waves[-1] == ("apply", ["worker0"])
    assert places(change for change in report["changes"] if change.get("unconfirmed")) == {"worker0"}
    assert places(report["not_written"]) == set(NODES) - {"worker0"}
    assert report["findings"][0]["status"] == "fail"


@pytest.mark.parametrize(
    ("command", "host", "error", "status", "goes_on"),
    [
        ("provision", "master1", "ssh: connect to host master1 port 22: Connection timed out", "warn", True),
        ("provision", "master1", "ssh: Could not resolve hostname master1", "warn", True),
        ("provision", "master1", "root@master1: Permission denied (publickey).", "fail", False),
        ("provision", "master1", "Host key verification failed.", "fail", False),
        ("provision", "a", "No route to host", "fail", False),
        ("teardown", "master1", "No route to host", "fail", True),
        ("teardown", "master1", "Permission denied (publickey).", "fail", True),
    ],
)
def test_a_host_that_cannot_be_compared(tmp_path, command, host, error, status, goes_on):
    _, report = carried_out(tmp_path, command, lost(host, "compare", error))
    assert {finding["status"] for finding in report["findings"] if finding["subject"] == host} == {status}
    assert places(report["changes"]) == ({None, "a", "b", *NODES} - {host} if goes_on else set())


def test_an_unexpected_exception_is_a_fault_that_quotes_nothing(driver, tmp_path, monkeypatch):
    monkeypatch.setattr(InstallerFolder, "apply", lambda *_: {}["CANARY"])
    outcome = driver.attempt("provision", cluster(cni="antrea", sysctls=None, manifests=str(tmp_path)), crashes=True)
    assert ["An unexpected KeyError" in fault for fault in outcome.faults] == [True]
    assert (outcome.changes, len(outcome.report["not_written"])) == ([], 2)
    assert "CANARY" not in json.dumps(outcome.report)


@pytest.mark.parametrize("where", ["in the output", "in the installer's folder"])
def test_a_teardown_of_manifests_alone_succeeds(driver, tmp_path, where):
    description = cluster(security_groups="nftables", manifests=str(tmp_path) if "folder" in where else None)
    assert "stay in force" in driver.refused(description, "teardown", inventory=[], force=True)
    driver.provision(description, inventory=[])
    for _ in range(2):
        driver.teardown(description, inventory=[], force=True)
    assert not list(tmp_path.glob("openshift/*"))


def test_note_of_an_earlier_release_keeps_a_teardown_without_inventory_from_passing(driver, tmp_path):
    description = cluster(security_groups="nftables")
    driver.provision(description, inventory=[])
    (note := tmp_path / "day0-out/okd.example.com/security_groups.on-nodes").touch()
    assert "stay in force" in driver.refused(description, "teardown", inventory=[], force=True)
    driver.teardown(description, force=True)
    assert not note.exists()


def test_a_stated_delivery_needs_no_evidence(driver):
    description = cluster(security_groups={"provider": "nftables", "delivery": "machine_config"})
    assert driver.teardown(description, inventory=[]).report["findings"] == []


RICH = dual_stack(cluster(**EVERYWHERE)) | {
    "extra_flows": [{"protocol": "tcp", "ports": 9000, "sources": "admin", "destinations": "nodes"}],
    "extra_records": [{"name": "x", "type": "TXT", "value": "$type"}],
    "proxy": {"http": "http://proxy.example.com:3128"},
    "manifests": ".",
}


@pytest.mark.parametrize(
    "source", [RICH, *sorted(CHECKOUT.glob("examples/*.yml"))], ids=lambda s: Path(str(s)).stem[:12]
)
def test_a_run_comes_back_from_json_as_it_was(tmp_path, source):
    request = Request("provision", SECTIONS)
    run = begin(request, start(request, source, tmp_path), source, tmp_path, INVENTORY, NO_SECRETS, ())
    assert run.cluster
    assert json.loads(json.dumps(codec.encoded(run)), object_hook=codec.decoded) == run

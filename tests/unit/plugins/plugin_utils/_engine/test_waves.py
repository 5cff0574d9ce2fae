"""The order of a run, and where it stops."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import common
from ansible_collections.day0.network.plugins.module_utils._core.results import unchanged
from ansible_collections.day0.network.plugins.plugin_utils._jobs.job import job_result

from support.scripted_run import NODES, ScriptedRun, hosts_of, unreachable


def test_provision_compares_all_then_writes_apis_service_hosts_one_node_and_the_rest(tmp_path):
    compared, *written = ScriptedRun(tmp_path).waves
    assert (compared[0], set(compared[1])) == ("compare", {"", "a", "b", *NODES})
    assert written == [("apply", hosts) for hosts in ([""], ["a"], ["b"], ["worker0"], [*NODES[:3], "worker1"])]


def test_teardown_writes_in_the_opposite_order(tmp_path):
    _, *written = ScriptedRun(tmp_path, "teardown").waves
    assert [hosts for _, hosts in written] == [["worker1"], ["worker0", *NODES[2::-1]], ["b"], ["a"], [""]]


def test_number_of_waves_does_not_grow_with_the_nodes(tmp_path):
    assert len(ScriptedRun(tmp_path, workers=200).waves) == len(ScriptedRun(tmp_path).waves)


def test_failed_write_on_one_host_of_a_pair_leaves_the_other_and_the_nodes_alone(tmp_path):
    failed = job_result(unchanged(common.CONFLICT.about("/etc/x", section="dhcp", kind="file")))
    run = ScriptedRun(tmp_path, script=lambda job: failed if (job.host, job.step) == ("a", "apply") else None)
    assert run.waves[-1] == ("apply", ["a"])
    assert hosts_of(run.report["changes"]) == {None}
    assert hosts_of(run.report["not_written"]) == {"a", "b", *NODES}


def test_first_node_that_is_lost_during_its_write_stops_the_other_nodes(tmp_path):
    run = ScriptedRun(tmp_path, script=unreachable("worker0", "apply"))
    assert run.waves[-1] == ("apply", ["worker0"])
    assert hosts_of(change for change in run.report["changes"] if change.get("unconfirmed")) == {"worker0"}
    assert hosts_of(run.report["not_written"]) == set(NODES) - {"worker0"}
    assert run.report["findings"][0]["status"] == "fail"


@pytest.mark.parametrize(
    ("command", "host", "error", "status", "goes_on"),
    [
        ("provision", "master1", "ssh: connect to host master1 port 22: Connection timed out", "warn", True),
        ("provision", "master1", "ssh: Could not resolve hostname master1", "warn", True),
        ("provision", "master1", "root@master1: Permission denied (publickey)", "fail", False),
        ("provision", "master1", "Host key verification failed", "fail", False),
        ("provision", "a", "No route to host", "fail", False),
        ("teardown", "master1", "No route to host", "fail", True),
        ("teardown", "master1", "Permission denied (publickey)", "fail", True),
    ],
)
def test_unreachable_host_stops_the_run_or_is_left_out(tmp_path, command, host, error, status, goes_on):
    run = ScriptedRun(tmp_path, command, unreachable(host, "compare", error))
    assert {finding["status"] for finding in run.find(subjects=host)} == {status}
    assert run.find(subjects=host, error=error)
    assert hosts_of(run.report["changes"]) == ({None, "a", "b", *NODES} - {host} if goes_on else set())

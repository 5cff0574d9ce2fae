"""Whose measurement counts, and how the steps give the verdict."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    verify_addresses,
    verify_endpoints,
    verify_nodes,
)

from support.paths import assert_ready, states
from support.recordings import Recording


def simulated_node(recording, name):
    return next(node for node in recording.measurements("simulate")["nodes"] if node["peer"]["name"] == name)


def test_healthy_rehearsal_is_ready():
    assert_ready(Recording("rehearsal").judge())


def test_simulated_node_replaces_what_the_probe_host_has_measured():
    recording = Recording("rehearsal")
    recording.measurements("network")["paths"][0]["gateways"][0]["answers"] = False
    assert_ready(recording.judge())


def test_running_node_does_not_hide_an_error_of_the_probe_host():
    recording = Recording("running_nodes")
    recording.measurements("network")["paths"][0]["gateways"][0]["answers"] = False
    assert recording.judge().first_broken == {"gateway"}


def test_step_without_any_measurement_is_not_checked():
    recording = Recording("rehearsal")
    recording.measurements("simulate")["traffic"] = []
    run = recording.judge()
    assert (run.verdict, states(run, "master0")["peers"]) == ("unproven", "not_seen")
    run.one(verify_nodes.STEP_NOT_MEASURED, subjects="master0", step_name="peers")


@pytest.mark.parametrize(("was_running", "verdict"), [(True, "not_ready"), (False, "unproven")])
def test_failed_request_proves_nothing_if_the_simulated_nodes_had_gone(was_running, verdict):
    recording = Recording("rehearsal")
    recording.measurements("installer")["endpoints"]["api"]["requests"][0]["reply"]["status"] = 503
    recording.measurements("stop_simulation")["was_running"] = was_running
    assert recording.judge().verdict == verdict


@pytest.mark.parametrize(
    ("changed", "check"),
    [
        ({"lease_refused_by": "10.0.0.2"}, verify_addresses.LEASE_REFUSED),
        ({"wanted_mtu": 9000}, verify_nodes.PROBE_HOST_MTU_TOO_SMALL),
        ({"duplicate_addresses": ["fd00::1"]}, verify_addresses.IPV6_ADDRESS_TAKEN),
        ({"unusable_addresses": ["fd00::1"]}, verify_addresses.IPV6_ADDRESS_NEEDS_OWN_MAC),
    ],
)
def test_simulated_node_that_cannot_boot_as_planned_is_never_ready(changed, check):
    recording = Recording("rehearsal")
    simulated_node(recording, "worker1").update(changed)
    run = recording.judge()
    assert run.subjects(check) == ["worker1"]
    assert run.verdict != "ready"


@pytest.mark.parametrize("reason", verify_nodes.NOT_SIMULATED)
def test_node_that_could_not_be_simulated_is_no_error(reason):
    recording = Recording("rehearsal")
    recording.measurements("simulate")["skipped"] = [{"nodes": ["worker1"], "reason": reason, "details": ["eth0"]}]
    run = recording.judge()
    assert (run.verdict, states(run, "worker1")["link"]) == ("unproven", "not_seen")


def test_load_balancer_that_ends_tls_is_an_error():
    recording = Recording("rehearsal")
    simulated_node(recording, "worker1")["path"]["endpoints"]["requests"][0]["reply"]["is_intercepted"] = True
    recording.judge().one(verify_endpoints.ENDS_TLS, subjects="10.0.0.2")

"""Judges what two running nodes have recorded, with one value changed."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core import wire
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    verify_addresses,
    verify_nodes,
)

from support.paths import failed_steps, states
from support.recordings import Recording


@pytest.fixture
def recording():
    return Recording("running_nodes")


def block(recording, *flows):
    recording.measurements("node", "master0")["traffic"]["blocked"] = [
        {"peer": "worker0", "address": "10.0.0.20", "service": service, "state": state, "is_optional": False}
        for service, state in flows
    ]


def test_firewall_that_rejects_some_flows_is_taken_to_reject_all(recording):
    block(recording, ("tcp/10249", wire.SILENT), ("tcp/10250", wire.REJECTED))
    run = recording.judge()
    assert run.one(status="fail") == run.one(
        verify_nodes.FLOW_BLOCKED, services=["tcp/10250", "tcp/10249"], state=wire.REJECTED
    )
    assert failed_steps(run) == ["master0 peers"]


@pytest.mark.parametrize(
    ("log", "state"),
    [({"greetings": [["udp/6081", "10.0.0.10"]]}, "working"), ({"greetings": []}, "failed"), (None, "not_seen")],
)
def test_udp_port_in_use_is_judged_by_what_the_peer_has_received(recording, log, state):
    block(recording, ("udp/6081", wire.SILENT))
    recording.measurements("listen", "worker0")["peer"]["tapped"] = ["udp/6081"]
    recording.measurements("stop_listening", "worker0")["log"] = log
    assert states(recording.judge(), "master0")["peers"] == state


def test_mtu_that_differs_from_the_other_nodes_and_the_plan_is_an_error(recording):
    recording.measurements("listen", "worker0")["peer"]["mtu"] = 1400
    run = recording.judge()
    run.one(verify_nodes.MTUS_DIFFER, subjects="worker0", mtu=1400, usual=1500)
    run.one(verify_nodes.MTU_NOT_AS_PLANNED, subjects="worker0", planned=1500)


@pytest.mark.parametrize(("seconds", "status"), [(0, "pass"), (60, "warn"), (-600, "fail")])
def test_clock_is_compared_with_the_controllers(recording, seconds, status):
    recording.measurements("listen", "worker0")["time"] += seconds
    recording.judge().one("time.nodes", subjects="worker0", status=status)


@pytest.mark.parametrize(("address", "status"), [("127.0.1.1", "pass"), ("127.0.0.1", "warn")])
def test_host_name_on_loopback_warns_unless_it_is_debians_address(recording, address, status):
    recording.measurements("listen", "worker0")["own_name_addresses"] = [address]
    recording.judge().one("node.own_name", subjects="worker0", status=status)


@pytest.mark.parametrize(("phase", "status"), [("install", "fail"), ("running", "warn")])
def test_missing_default_route_is_an_error_only_before_the_install(recording, phase, status):
    recording.description["phase"] = phase
    recording.measurements("node", "worker0")["default_interfaces"]["10.0.0.20"] = None
    recording.judge().one("network.default_route", subjects="worker0", status=status)


def test_machine_without_the_nodes_address_is_an_error(recording):
    del recording.measurements("node", "worker0")["source"]["interfaces"]["10.0.0.20/24"]
    recording.judge().one(verify_addresses.NODE_LACKS_ADDRESS, subjects="worker0", addresses=["10.0.0.20"])

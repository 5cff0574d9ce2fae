"""Judges recorded DHCP offers, with one value changed."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    verify_addresses,
)

from support.paths import failed_steps, states
from support.recordings import Recording


def judged_with_offers(networks=None, **changed):
    recording = Recording("no_nodes")
    recording.description["networks"].update(networks or {})
    for received in recording.measurements("network")["offers"][0]["master0"]["by_client_id"]:
        received[0].update(changed)
    return recording.judge()


@pytest.mark.parametrize(
    ("changed", "check"),
    [
        ({"address": "10.0.0.99"}, verify_addresses.WRONG_ADDRESS),
        ({"routers": []}, verify_addresses.NO_ROUTER),
        ({"resolvers": []}, verify_addresses.NO_RESOLVER),
        ({"mtu": 9000}, verify_addresses.WRONG_MTU),
        ({"lease": 3599}, verify_addresses.SHORT_LEASE),
        ({"host_name": "master1"}, verify_addresses.UNUSABLE_HOST_NAME),
        ({"host_name": "localhost.localdomain"}, verify_addresses.UNUSABLE_HOST_NAME),
    ],
)
def test_offer_that_breaks_the_install_fails_only_that_node(changed, check):
    run = judged_with_offers(**changed)
    assert run.one(status="fail") == run.one(check, subjects="master0")
    assert failed_steps(run) == ["master0 address"]


@pytest.mark.parametrize(
    ("changed", "check"),
    [
        ({"routers": ["10.0.0.1"]}, verify_addresses.OTHER_ROUTER),
        ({"mtu": 1450}, verify_addresses.SMALLER_MTU),
        ({"prefix": 16}, verify_addresses.OTHER_PREFIX),
        ({"host_name": "other"}, verify_addresses.OTHER_HOST_NAME),
    ],
)
def test_offer_that_only_differs_from_the_description_warns(changed, check):
    run = judged_with_offers(**changed)
    assert run.one(status="warn") == run.one(check, subjects="master0")
    assert states(run, "master0")["address"] == "working"


def test_lease_of_one_hour_is_enough():
    assert judged_with_offers(lease=3600).errors == []


def test_mtu_below_what_the_pods_need_is_an_error_without_a_described_mtu():
    judged_with_offers({"mtu": None}, mtu=600).one(verify_addresses.MTU_TOO_SMALL, offered=600)

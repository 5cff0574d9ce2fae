"""An overlap is reported once, with a fix that works."""

from ansible_collections.day0.network.plugins.module_utils._core.checks import input_ranges

from support.clusters import cluster
from support.input_findings import only
from support.planning import plan


def test_an_overlap_with_the_machine_network_is_not_repeated_for_each_server_in_it():
    planned = plan(cluster(networks={"pod": "10.0.0.0/14", "nameservers": "10.0.0.2", "ntp": "10.1.0.1"}))
    overlapped = [(error.fields["other_name"], error.fields["other"]) for error in planned.errors]
    assert overlapped == [("machine network", "10.0.0.0/24"), ("NTP server", "10.1.0.1")]


def test_an_overlap_names_the_key_and_says_that_the_range_is_a_default():
    error = only(plan(cluster(networks={"ntp": "172.30.0.1"})), input_ranges.HIDES_OUTSIDE)
    assert (error.fields["key"], error.fields["name"]) == ("networks.service", "default service network")


def test_the_suggested_range_is_free():
    crowded = {
        "pod": "10.0.0.0/14",
        "service": "10.128.0.0/16",
        "ntp": "10.132.0.1",
        "admin": None,
        "nameservers": None,
    }
    (error,) = plan(cluster(networks=crowded, endpoints=None)).errors
    assert "10.136.0.0/14 is free" in error.fix
    assert not plan(cluster(networks=crowded | {"pod": "10.136.0.0/14"})).errors


def test_no_range_is_suggested_if_none_is_large_enough():
    assert only(plan(cluster(networks={"pod": "10.0.0.0/8"})), input_ranges.OVERLAP_NO_ROOM).subject == "10.0.0.0/8"

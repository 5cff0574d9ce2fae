"""BIND's zone files."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._providers.bind.config import is_cluster_zone, zone_file


@pytest.mark.parametrize(
    ("zone", "names", "expected"),
    [
        ("okd.test", ["api.okd.test"], True),
        ("okd.test", [], True),  # all of this cluster's records lie outside its domain
        ("www.test", ["www.test", "*.www.test"], False),
        ("0.0.10.in-addr.arpa", ["1.0.0.10.in-addr.arpa"], False),
    ],
)
def test_a_clusters_zone_is_told_from_that_of_a_single_name(zone, names, expected):
    assert is_cluster_zone(zone, zone_file([f"{name}. 300 IN A 10.0.0.1" for name in names], "")) == expected


def test_the_serial_rises_only_when_the_records_change():
    first = zone_file(["a.test. 300 IN A 10.0.0.1"], "")
    assert zone_file(["a.test. 300 IN A 10.0.0.1"], first) == first
    assert " 1 3600 " in first
    assert " 2 3600 " in zone_file([], first)

"""The rules for reservations that hosts, routers and NSX share."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import dhcp
from ansible_collections.day0.network.plugins.module_utils._dhcp.policy import (
    AddressPool,
    ExistingReservation,
    UnmanagedReservations,
    require_outside_pools,
    with_stored_macs,
)

from support.idle_provider import IdleProvider

MAC, OTHER_MAC = "52:54:00:00:00:10", "02:00:00:00:00:77"
ADDRESS, OTHER_ADDRESS = "10.0.0.10", "10.0.0.77"


@pytest.mark.parametrize(
    ("mac", "address", "description", "checks"),
    [
        pytest.param(MAC, ADDRESS, "", [], id="equal"),
        pytest.param(OTHER_MAC, OTHER_ADDRESS, "", [], id="unrelated"),
        pytest.param(OTHER_MAC, ADDRESS, "day0:1:okd.example.com master0", [], id="ours"),
        pytest.param(OTHER_MAC, ADDRESS, "", [dhcp.RESERVATION_CONFLICT], id="another MAC"),
        pytest.param(MAC, OTHER_ADDRESS, "", [dhcp.RESERVATION_CONFLICT], id="another address"),
        pytest.param("", ADDRESS, "", [dhcp.ADDRESS_RESERVED], id="no MAC"),
        pytest.param(MAC, "", "", [dhcp.MAC_RESERVED], id="no address"),
        pytest.param(MAC, ADDRESS, "day0:1:b.test worker0", [], id="another cluster's worker"),
        pytest.param(
            MAC, ADDRESS, "day0:1:b.test m0 control_plane", [dhcp.DESCRIBED_RESERVATION_CONFLICT], id="its master"
        ),
    ],
)
def test_only_a_differing_unmanaged_reservation_is_a_conflict(mac, address, description, checks):
    provider = IdleProvider()
    unmanaged = UnmanagedReservations(provider, [ExistingReservation(mac, address, "a.conf", description)])
    unmanaged.require_no_conflict("master0", MAC, [ADDRESS])
    assert provider.checks == checks


def test_only_the_addresses_without_an_equal_reservation_are_reserved():
    unmanaged = UnmanagedReservations(IdleProvider(), [ExistingReservation(MAC, ADDRESS, "a.conf")])
    assert unmanaged.addresses_to_reserve(MAC, [ADDRESS, "fd00::10"]) == ["fd00::10"]


@pytest.mark.parametrize(("stated_mac", "expected"), [(OTHER_MAC, MAC), (MAC, None)])
def test_a_node_keeps_its_stored_mac_unless_another_node_has_it(stated_mac, expected):
    wanted = [{"name": "a", "mac": None, "addresses": []}, {"name": "b", "mac": stated_mac, "addresses": []}]
    assert [node["mac"] for node in with_stored_macs(wanted, {"a": MAC})] == [expected, stated_mac]


@pytest.mark.parametrize("pool", ["10.0.0.8 - 10.0.0.15", "10.0.0.8/29"])
def test_the_nodes_in_a_pool_are_named(pool):
    provider = IdleProvider()
    nodes = {ADDRESS: "inside", OTHER_ADDRESS: "outside", "::a00:a": "other family"}
    require_outside_pools(provider, nodes, [AddressPool.parse(pool)], "a.conf")
    (finding,) = provider.findings
    assert (finding.subjects, finding.fields["pool"]) == (("inside",), "10.0.0.8-10.0.0.15")

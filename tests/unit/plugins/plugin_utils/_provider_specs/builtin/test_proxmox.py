"""The checks of a description of a cluster on Proxmox."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    input_keys,
    input_nodes,
    provider_settings,
)
from ansible_collections.day0.network.plugins.plugin_utils._description.learned import with_learned

from support.clusters import cluster, kubernetes
from support.planning import plan


def on_proxmox(address, **more):
    return plan(cluster(platform={"type": "proxmox", "address": address, **more}))


@pytest.mark.parametrize(
    ("address", "host", "port"),
    [
        ("https://pve:8006/", "pve", 8006),
        ("HTTPS://PVE.example.com:8007/#v1:0:=qemu%2F100:4:::::::", "pve.example.com", 8007),
        ("https://pve.example.com/", "pve.example.com", 443),
        ("https://[fd00::1]:8006/api2/json", "fd00::1", 8006),
        ("192.0.2.1:8007", "192.0.2.1", 8007),
        ("fd00::1", "fd00::1", 8006),
        ("pve", "pve", 8006),
    ],
)
def test_an_address_may_be_a_url(address, host, port):
    planned = on_proxmox(address)
    assert (planned.errors, planned.model.cluster.platform_apis) == ([], [(host, port)])


@pytest.mark.parametrize(
    "address", ["http://pve:8006", "https://root:canary@pve:8006", "https://pve:99999", "https://"]
)
def test_an_unusable_url_is_an_error_that_does_not_quote_it(address):
    (error,) = on_proxmox(address).errors
    assert error.key == "platform.address"
    assert "canary" not in str(error.as_json())


def test_a_urls_port_and_the_key_must_agree():
    assert on_proxmox("https://pve:8006/", port=8006).errors == []
    assert on_proxmox("https://pve/", port=8007).model.cluster.platform_apis == [("pve", 8007)]
    assert on_proxmox("https://pve:8006/", port=8007).find(input_keys.CONFLICT_ON_API_PORT, port=8007)


def test_an_ip_may_be_left_to_the_vm_unless_it_decides_the_vlan():
    description = kubernetes("k3s", platform="proxmox")
    del description["nodes"][-1]["ip"]
    assert plan(description).errors == []
    assert plan(description).find(input_nodes.ADDRESS_NOT_READ_YET, "worker0")
    description["networks"]["machine"] = [{"cidr": "10.0.0.0/24", "vlan": 7}, {"cidr": "10.0.1.0/24", "vlan": 8}]
    assert plan(description).find("node.address", "worker0", status="fail")


def test_an_address_from_cloud_init_spares_dhcp_except_on_coreos():
    learned = {"nodes": {"master0": {"ip": ["10.0.0.10"], "static": True}}}
    clusters = [plan(description).model.cluster for description in (kubernetes("k3s"), cluster())]
    assert [with_learned(each, learned).nodes[0].static for each in clusters] == [True, False]


def test_what_cloud_init_cannot_give_is_reported():
    def warnings(description):
        return [finding.check for finding in plan(description).find("dhcp.limits")]

    keys = {"platform": "proxmox", "dhcp": "cloud_init"}
    assert warnings(kubernetes("k3s", **keys)) == []
    assert warnings(kubernetes("k3s", **keys, networks={"ntp": "10.0.0.1", "mtu": 1400})) == [
        provider_settings.CLOUD_INIT_HAS_NO_NTP,
        provider_settings.CLOUD_INIT_HAS_NO_MTU,
    ]
    assert warnings(cluster(**keys)) == [provider_settings.COREOS_HAS_NO_CLOUD_INIT]

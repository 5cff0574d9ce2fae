"""What can be said on paper of a cluster on Proxmox."""

import pytest
from ansible_collections.day0.network.plugins.plugin_utils._description.assembly import with_learned

from support.clusters import cluster, kubernetes
from support.planning import plan


def on(address, **more):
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
    planned = on(address)
    assert (planned.faults, planned.model.cluster.platform_apis) == ([], [(host, port)])


@pytest.mark.parametrize(
    "address", ["http://pve:8006", "https://root:canary@pve:8006", "https://pve:99999", "https://"]
)
def test_a_url_that_cannot_be_used(address):
    (fault,) = on(address).faults
    assert "platform.address" in fault
    assert "canary" not in fault


def test_a_urls_port_and_the_key_must_agree():
    assert on("https://pve:8006/", port=8006).faults == []
    assert on("https://pve/", port=8007).model.cluster.platform_apis == [("pve", 8007)]
    assert "8007" in on("https://pve:8006/", port=8007).faults[0]


def test_an_ip_may_be_left_to_the_vm_unless_it_decides_the_vlan():
    description = kubernetes("k3s", platform="proxmox")
    del description["nodes"][-1]["ip"]
    assert plan(description).faults == []
    assert "read it from its VM" in str(plan(description).said("warn"))
    description["networks"]["machine"] = [{"cidr": "10.0.0.0/24", "vlan": 7}, {"cidr": "10.0.1.0/24", "vlan": 8}]
    assert "no address is given" in str(plan(description).faults)


def test_an_address_from_cloud_init_spares_dhcp_except_on_coreos():
    learned = {"nodes": {"master0": {"ip": ["10.0.0.10"], "static": True}}}
    clusters = [plan(description).model.cluster for description in (kubernetes("k3s"), cluster())]
    assert [with_learned(each, learned).nodes[0].static for each in clusters] == [True, False]


def test_what_cloud_init_cannot_give_is_reported():
    def warnings(description):
        return [line for line in plan(description).said("warn") if "dhcp.limits" in line]

    keys = {"platform": "proxmox", "dhcp": "cloud_init"}
    assert warnings(kubernetes("k3s", **keys)) == []
    assert len(warnings(kubernetes("k3s", **keys, networks={"ntp": "10.0.0.1", "mtu": 1400}))) == 2
    assert "CoreOS" in warnings(cluster(**keys))[0]

"""The bare-metal platform of an install-config, with its provisioning network."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import input_nodes, input_ranges

from support.input_findings import only
from support.install_configs import HOSTS, bare_metal, config, with_config

BMC = {"address": "redfish-virtualmedia://198.51.100.9/redfish/v1/Systems/1"}


def ipi(folder, mac=None, **keys):
    nodes = [{"name": f"m{n}", "ip": f"10.0.0.1{n}", "mac": mac and mac.format(n)} for n in range(3)]
    platform = bare_metal([host | {"bmc": BMC} for host in HOSTS], **keys.pop("platform", {}))
    return with_config(folder, config(platform=platform, **keys.pop("config", {})), nodes=nodes, **keys)


@pytest.mark.parametrize(
    "platform", [{}, {"provisioningNetworkCIDR": "203.0.113.0/24"}, {"provisioningNetwork": "Unmanaged"}]
)
def test_the_boot_mac_is_on_the_provisioning_network(tmp_path, platform):
    planned = ipi(tmp_path, platform=platform)
    assert planned.json["reservations"][0] == {"name": "m0", "mac": None, "ip": "10.0.0.10"}
    assert only(planned, input_nodes.ONLY_BOOT_MAC).subjects == ("m0", "m1", "m2")
    planned = ipi(tmp_path, "52:54:00:00:01:1{}", platform=platform)
    assert (planned.errors, planned.json["reservations"][0]["mac"]) == ([], "52:54:00:00:01:10")
    assert "node.mac" not in [finding.code for finding in planned.findings]


@pytest.mark.parametrize("keys", [{"platform": {"provisioningNetwork": "Disabled"}}, {"install_method": "agent"}])
def test_without_a_provisioning_network_the_boot_mac_is_the_nodes_mac(tmp_path, keys):
    assert ipi(tmp_path, **keys).json["reservations"][0]["mac"] == "52:54:00:00:00:10"


def test_the_default_provisioning_network_must_be_free(tmp_path):
    networking = {"networking": {"machineNetwork": [{"cidr": "10.0.0.0/24"}, {"cidr": "172.22.0.0/16"}]}}
    error = only(ipi(tmp_path, config=networking), input_ranges.OVERLAP)
    assert (error.fields["name"], error.subject) == ("provisioning network", "172.22.0.0/24")
    assert ipi(tmp_path, config=networking, platform={"provisioningNetwork": "Disabled"}).errors == []


def test_only_ipi_has_ironics_flows(tmp_path):
    planned = ipi(tmp_path)
    assert planned.allows("control_plane", "control_plane", "tcp", 6385)
    assert planned.allows("bmc", "control_plane", "tcp", 6183)
    assert planned.json["parties"]["bmc"] == ["198.51.100.9"]
    assert ipi(tmp_path, install_method="agent").flows("tcp", 6385) == []

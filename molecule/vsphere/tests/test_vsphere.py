"""The cluster's network on the vCenter simulator, after the scenario's converge."""

from lab import hosts
from lab.vcenter import VCenter
from support import platforms
from support.acceptance import assert_ready
from support.initrd import connection_from

VCENTER = VCenter(start=False)
KARGS = "guestinfo.afterburn.initrd.network-kargs"


def test_nodes_in_both_datacenters_get_dhcp_dns_and_sysctls():
    platforms.assert_served()
    paths = [platforms.vm_path(node) for node in platforms.NODES]
    assert {path.split("/")[1] for path in paths if VCENTER.find(path)} == {"DC0", "DC1"}
    assert all(VCENTER.settings(path)["disk.EnableUUID"] == "TRUE" for path in paths)


def test_only_the_cluster_gets_in():
    platforms.assert_only_the_cluster_gets_in()


def test_verify_finds_no_error(tmp_path):
    hosts.use_resolver("10.0.0.2", *platforms.NODES)
    played = platforms.play_scenario("verify", tmp_path)
    assert_ready(played, "security_groups.between_nodes", "dns.reverse", "sysctls.live", "mtu.path")
    assert [
        found for found in played.report["findings"] if found["check"] in ("platform.vm", "platform.port_group")
    ] == []


def test_network_manager_reads_each_vms_fixed_address(tmp_path):
    platforms.play_scenario("teardown", tmp_path, "--tags", "dhcp")
    assert platforms.play_scenario("provision", tmp_path, "--skip-tags=verify", dhcp="static").changed
    assert not platforms.play_scenario("provision", tmp_path, "--tags=dhcp", dhcp="static").changed
    for node in platforms.NODES:
        connection = connection_from(hosts.Host("services"), VCENTER.settings(platforms.vm_path(node))[KARGS])
        assert connection["ipv4"]["address1"] == f"{node.ip}/24,10.0.0.1"
        assert connection["ipv4"]["dns"] == "10.0.0.2;10.0.0.3;"
        assert (connection["ethernet"]["mac-address"].lower(), connection["ethernet"]["mtu"]) == (node.mac, "1400")


def test_teardown_leaves_only_enable_uuid(tmp_path):
    platforms.play_scenario("teardown", tmp_path, dhcp="static")
    for path, settings in platforms.variables()["at_first"].items():
        assert VCENTER.settings(path) == settings | {"disk.EnableUUID": "TRUE"}
    platforms.assert_hosts_are_clean()

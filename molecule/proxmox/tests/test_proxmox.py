"""OKD's network on fakepve, after the scenario's converge."""

from lab import hosts
from support import platforms
from support.acceptance import assert_ready
from support.proxmox import Api
from support.translate import enforce

API = Api(platforms.variables()["platform"])


def test_nodes_get_dhcp_dns_and_sysctls():
    platforms.assert_served()


def test_the_rules_that_proxmox_holds_let_only_the_cluster_in():
    for node in platforms.NODES:
        enforce(node, API.accepted(node.name))
    platforms.assert_only_the_cluster_gets_in()


def test_verify_finds_no_error(tmp_path):
    hosts.use_resolver("10.0.0.2", *platforms.NODES)
    played = platforms.play_scenario("verify", tmp_path)
    assert_ready(played, "security_groups.flow", "security_groups.between_nodes", "dns.reverse", "sysctls.live")


def test_teardown_leaves_nothing(tmp_path):
    platforms.play_scenario("teardown", tmp_path)
    assert API.snapshot() == platforms.variables()["at_first"]
    platforms.assert_hosts_are_clean()

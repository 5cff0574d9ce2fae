"""A rehearsal disturbs nobody: it takes nothing that is in use, attracts no real client, and leaves nothing behind."""

import multiprocessing
import re
import threading

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    verify_addresses,
    verify_endpoints,
    verify_nodes,
)

from lab.shell import wait_for
from support.api_server import serve_api, who_answers
from support.driver import hosts_not_booted
from support.handmade import DNSMASQ, NODES, described

pytestmark = pytest.mark.rehearse

# Another machine has the address of these nodes in some tests, so Ansible would try to log in.
other_nodes = hosts_not_booted("bootstrap", "master*", "worker*")

OWN_FILTER = "tc qdisc add dev eth0 clsact; tc filter add dev eth0 egress pref 5"
LEASES = "/var/lib/misc/dnsmasq.leases"
PROBES_MAC, PROBES_ADDRESS = "52:54:00:00:00:03", "10.0.0.3"
ISC = """\
authoritative; default-lease-time 86400; max-lease-time 86400;
subnet 10.0.0.0 netmask 255.255.255.0 {
  option routers 10.0.0.254; option domain-name-servers 10.0.0.2; option ntp-servers 203.0.113.10;
  ping-check false; range 10.0.0.150 10.0.0.170;
}
"""


def simulated(run):
    checks = (verify_addresses.SIMULATED_WITH_OWN_MAC, verify_addresses.SIMULATED_WITH_OTHER_MAC)
    return {name for check in checks for name in run.subjects(check)}


def test_an_address_or_a_mac_that_is_in_use_is_not_taken(site, driver, plug):
    same_address, same_mac = plug("10.0.0.11/24"), plug("10.0.0.150/24", mac=NODES[3]["mac"])
    same_address.listen(8080)
    same_mac.listen(8080)
    reached, is_over = [], threading.Event()

    def keep_connecting():
        while not is_over.is_set():
            reached.extend(site.router.reaches(address, 8080) for address in ("10.0.0.11", "10.0.0.150"))
            is_over.wait(0.5)

    client = threading.Thread(target=keep_connecting)
    client.start()
    run = driver.rehearse(described())
    is_over.set()
    client.join()
    assert set(reached) == {True}
    assert simulated(run) == {"bootstrap", "master0", "worker0", "worker1"}
    run.one(verify_addresses.ADDRESS_TAKEN, subjects="master1", address="10.0.0.11")
    run.one(verify_nodes.NOT_SIMULATED["in_use"], subjects="master2", details=[NODES[3]["mac"]])


def test_after_a_kill_the_next_run_clears_up_and_leaves_the_hosts_own_filters(site, driver):
    host = site.services
    host.sh(f"{OWN_FILTER} protocol ip u32 match ip dst 192.0.2.9 flowid 1:1")
    before = site.traces()
    killed = multiprocessing.get_context("fork").Process(target=driver.rehearse, args=[described()])
    killed.start()
    wait_for("the leases", lambda: host.sh(f"cat {LEASES}").count("\n") == len(NODES))
    killed.kill()
    driver.verify(described()).one(verify_nodes.REHEARSAL_STILL_RUNNING)
    pids = re.findall(r"pid=(\d+)", host.sh("ss -Hxlp | grep day0-rehearsal"))
    host.run("kill", "-KILL", min(map(int, pids)))  # the others are its children
    wait_for("the simulated nodes to vanish", lambda: "day0-rehearsal" not in host.sh("ss -Hxa"))
    assert site.traces() != before
    assert site.other.dig("10.0.0.2", "wiki.example.com") == ["10.0.0.78"]
    run = driver.rehearse(described())
    assert run.verdict == "ready", run.errors
    assert site.traces() == before
    host.sh("tc qdisc delete dev eth0 clsact")


def test_host_filter_that_takes_every_frame_is_no_error_of_the_network(site, driver):
    site.services.sh(f"{OWN_FILTER} protocol all u32 match u32 0 0 flowid 1:1")
    before, run, after = site.traces(), driver.rehearse(described()), site.traces()
    site.services.sh("tc qdisc delete dev eth0 clsact")
    assert (run.verdict, after) == ("unproven", before), run.errors
    run.one(verify_nodes.NOT_SIMULATED["host_filters"], details=["eth0"])


def test_where_foreign_macs_are_dropped_it_uses_the_addresses_alone(site, driver):
    site.filter("switch", "prerouting", f"iifname v-services2 ether saddr != {PROBES_MAC} drop")
    before, run = site.traces(), driver.rehearse(described(probe="services2"))
    assert (run.verdict, site.traces()) == ("ready", before), run.errors + run.steps("not_seen")
    run.one(verify_addresses.SIMULATED_WITH_OTHER_MAC)


@pytest.mark.parametrize(("platform", "setting"), [(None, "switch port"), ("openstack", "port security")])
def test_where_foreign_addresses_are_dropped_too_nothing_is_blamed(site, driver, platform, setting):
    for foreign in (
        f"ether saddr != {PROBES_MAC}",
        f"ip saddr != {PROBES_ADDRESS}",
        f"arp saddr ip != {PROBES_ADDRESS}",
    ):
        site.filter("switch", "prerouting", f"iifname v-services2 {foreign} drop")
    run = driver.rehearse(described(probe="services2", platform=platform))
    assert (run.verdict, run.errors, simulated(run)) == ("unproven", [], set())
    assert setting in run.one(verify_nodes.NOT_SIMULATED["port_security"])["fix"]


def test_live_pool_sends_no_client_to_a_simulated_node(site, driver, plug):
    serve_api(plug("10.0.0.10/24", mac=NODES[1]["mac"]), "master0")
    wait_for("the load balancer", lambda: all(who_answers("10.0.0.2") for _ in range(5)))
    answers, is_over = [], threading.Event()

    def keep_connecting():
        while not is_over.wait(0.1):
            answers.append(who_answers("10.0.0.2", seconds=5))

    client = threading.Thread(target=keep_connecting)
    client.start()
    run = driver.rehearse(described(phase="running", nodes=NODES[1:]))
    is_over.set()
    client.join()
    assert set(answers) == {"master0"}
    assert run.errors == []
    run.one(verify_endpoints.POOL_WORKS, subjects="tcp/6443", nodes=["master1", "master2"])


def test_without_tc_on_the_services_host_it_says_what_to_install(site, driver):
    site.services.sh("mv /usr/sbin/tc /root")
    try:
        run = driver.rehearse(described())
    finally:
        site.services.sh("mv /root/tc /usr/sbin")
    assert (run.verdict, run.errors) == ("unproven", [])
    assert "Install `tc`" in run.one(verify_nodes.NOT_SIMULATED["no_tc"])["fix"]


def test_a_pools_leases_go_back_to_isc_dhcp(site, driver, short_timeouts):
    short_timeouts["dhcp_retry"] = 1.2  # so that an offer is not replaced before it is accepted
    site.edit(DNSMASQ, "dhcp-range.*", "")
    site.other.install("isc-dhcp-server")
    files = {"/etc/dhcp/dhcpd.conf": ISC, "/etc/default/isc-dhcp-server": 'INTERFACESv4="eth0"'}
    with site.other.administered(files, "isc-dhcp-server"):
        run = driver.rehearse(described(install_method="ipi", nodes=[], load_balancer="none"))
        latest = dict(re.findall(r"(?s)lease (\S+) {.*?\n  binding state (\w+)", site.other.sh("cat /var/lib/dhcp/*s")))
    assert len(simulated(run)) == len(latest) > 3
    assert set(latest.values()) == {"free"}

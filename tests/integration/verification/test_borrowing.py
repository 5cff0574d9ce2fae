"""A rehearsal harms nobody: it takes nothing that is in use, draws no real client, and leaves nothing."""

import multiprocessing
import re
import threading

import pytest

from lab.shell import wait_for
from support.acceptance import names
from support.api_server import serve_api, who_answers
from support.handmade import DNSMASQ, NODES, described

pytestmark = pytest.mark.rehearse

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


def stood_in(outcome):
    return {line.split()[0] for line in outcome.steps("working") if "a stand-in with" in line}


def test_an_address_or_a_mac_that_is_in_use_is_not_taken(site, driver, plug):
    squatter, twin = plug("10.0.0.11/24"), plug("10.0.0.150/24", mac=NODES[3]["mac"])
    squatter.listen(8080)
    twin.listen(8080)
    reached, is_over = [], threading.Event()

    def keep_calling():
        while not is_over.is_set():
            reached.extend(site.router.reaches(address, 8080) for address in ("10.0.0.11", "10.0.0.150"))
            is_over.wait(0.5)

    (caller := threading.Thread(target=keep_calling)).start()
    outcome = driver.rehearse(described())
    is_over.set()
    caller.join()
    assert set(reached) == {True}
    assert stood_in(outcome) == {"bootstrap", "master0", "worker0", "worker1"}
    names(outcome, "master1: 10.0.0.11 is in use by")
    names(outcome, f"master2: it got no stand-in: {NODES[3]['mac']} is in use", "skipped")


def test_after_a_kill_the_next_run_clears_up_and_leaves_the_hosts_own_filters(site, driver):
    host = site.services
    host.sh(f"{OWN_FILTER} protocol ip u32 match ip dst 192.0.2.9 flowid 1:1")
    before = site.traces()
    (killed := multiprocessing.get_context("fork").Process(target=driver.rehearse, args=[described()])).start()
    wait_for("the leases", lambda: host.sh(f"cat {LEASES}").count("\n") == len(NODES))
    killed.kill()
    names(driver.verify(described()), "a rehearsal is running there, or was interrupted", "skipped")
    holders = re.findall(r"pid=(\d+)", host.sh("ss -Hxlp | grep day0-rehearsal"))
    host.run("kill", "-KILL", min(map(int, holders)))  # the others are its children
    wait_for("the stand-ins to vanish", lambda: "day0-rehearsal" not in host.sh("ss -Hxa"))
    assert site.traces() != before
    assert site.other.dig("10.0.0.2", "wiki.example.com") == ["10.0.0.78"]
    outcome = driver.rehearse(described())
    assert outcome.verdict == "ready", outcome.faults
    assert site.traces() == before
    host.sh("tc qdisc delete dev eth0 clsact")


def test_a_filter_of_the_hosts_own_that_takes_every_frame_is_no_fault_of_the_network(site, driver):
    site.services.sh(f"{OWN_FILTER} protocol all u32 match u32 0 0 flowid 1:1")
    before, outcome, after = site.traces(), driver.rehearse(described()), site.traces()
    site.services.sh("tc qdisc delete dev eth0 clsact")
    assert (outcome.verdict, after) == ("unproven", before), outcome.faults
    names(outcome, "the probe host's own `tc` filters on eth0 keep stand-ins from talking to it", "skipped")


def test_where_foreign_macs_are_dropped_it_uses_the_addresses_alone(site, driver):
    site.filter("switch", "prerouting", f"iifname v-services2 ether saddr != {PROBES_MAC} drop")
    before, outcome = site.traces(), driver.rehearse(described(probe="services2"))
    assert (outcome.verdict, site.traces()) == ("ready", before), outcome.faults + outcome.steps("not_seen")
    names(outcome, "a stand-in with another MAC than the node's", "pass")


@pytest.mark.parametrize(("platform", "setting"), [(None, "switch port"), ("openstack", "port security")])
def test_where_foreign_addresses_are_dropped_too_nothing_is_blamed(site, driver, platform, setting):
    for foreign in (
        f"ether saddr != {PROBES_MAC}",
        f"ip saddr != {PROBES_ADDRESS}",
        f"arp saddr ip != {PROBES_ADDRESS}",
    ):
        site.filter("switch", "prerouting", f"iifname v-services2 {foreign} drop")
    outcome = driver.rehearse(described(probe="services2", platform=platform))
    assert (outcome.verdict, outcome.faults, stood_in(outcome)) == ("unproven", [], set())
    names(outcome, f"it got no stand-in: the probe host's port drops .*; .*{setting}", "skipped")


def test_in_a_live_pool_no_client_is_sent_to_a_stand_in(site, driver, plug):
    serve_api(plug("10.0.0.10/24", mac=NODES[1]["mac"]), "master0")
    wait_for("the balancer", lambda: all(who_answers("10.0.0.2") for _ in range(5)))
    answers, is_over = [], threading.Event()

    def keep_calling():
        while not is_over.wait(0.1):
            answers.append(who_answers("10.0.0.2", seconds=5))

    (client := threading.Thread(target=keep_calling)).start()
    outcome = driver.rehearse(described(phase="running", nodes=NODES[1:]))
    is_over.set()
    client.join()
    assert set(answers) == {"master0"}
    assert outcome.faults == []
    names(outcome, "tcp/6443: the balancer uses or checks each of master1, master2", "pass")


def test_without_tc_on_the_services_host_it_says_what_to_install(site, driver):
    site.services.sh("mv /usr/sbin/tc /root")
    try:
        outcome = driver.rehearse(described())
    finally:
        site.services.sh("mv /root/tc /usr/sbin")
    assert (outcome.verdict, outcome.faults) == ("unproven", [])
    names(outcome, "install `tc`", "skipped")


def test_a_pools_leases_go_back_to_isc_dhcp(site, driver):
    site.edit(DNSMASQ, "dhcp-range.*", "")
    site.other.install("isc-dhcp-server")
    files = {"/etc/dhcp/dhcpd.conf": ISC, "/etc/default/isc-dhcp-server": 'INTERFACESv4="eth0"'}
    with site.other.administered(files, "isc-dhcp-server"):
        outcome = driver.rehearse(described(install_method="ipi", nodes=[], load_balancer="none"))
        latest = dict(re.findall(r"(?s)lease (\S+) {.*?\n  binding state (\w+)", site.other.sh("cat /var/lib/dhcp/*s")))
    assert len(stood_in(outcome)) == len(latest) > 3
    assert set(latest.values()) == {"free"}

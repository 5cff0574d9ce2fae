"""The path as nodes that are up walk it themselves."""

import pytest

from lab import hosts
from lab.shell import run, wait_for
from support.acceptance import names
from support.api_server import serve_api, who_answers
from support.handmade import DNSMASQ, HAPROXY, NODES, described
from support.playbooks import play

pytestmark = pytest.mark.verify

PAIR = [entry for entry in NODES if entry["name"] in ("master0", "worker0")]
TABLE = "table inet t {{ chain c {{ type {} hook {} priority 0; {}; }}; }}".format


def of_two(**keys):
    return described(nodes=PAIR, probe="services2", **keys)


def between(outcome):
    return [fault for fault in outcome.faults if fault.startswith("security_groups.between_nodes")]


def test_running_nodes_and_stand_ins_make_one_path(site, driver):
    master, worker = site.boot("master0", "worker0")
    master.write("/etc/hosts", "127.0.0.1 localhost\n127.0.1.1 master0\n")  # as Debian installs it
    before = [host.sh("ss -Hlntuw") for host in (master, worker)]
    outcome = driver.rehearse(described())
    assert (outcome.verdict, outcome.findings("warn")) == ("ready", []), outcome.faults + outcome.steps("not_seen")
    names(outcome, "bootstrap, master1, master2, worker1: a stand-in with the node's MAC", "pass")
    assert [host.sh("ss -Hlntuw") for host in (master, worker)] == before
    worker.install("nftables")
    worker.run("nft", TABLE("filter", "input", "ip saddr 10.0.0.11 tcp dport 10250 drop"))
    (fault,) = driver.rehearse(described()).faults
    assert "worker0: from master1, tcp/10250 is dropped" in fault


def test_a_default_route_by_a_nat_card_and_source_nat_between_nodes(site, driver):
    master, worker = site.boot("master0", "worker0")
    assert driver.verify(of_two()).faults == []
    worker.sh(
        "ip link add nat0 type veth peer name host0; ip link set host0 up; ip link set nat0 up;"
        "ip address add 10.0.2.15/24 dev nat0; ip route replace default via 10.0.2.2"
    )
    master.install("nftables")
    master.sh("ip address add 10.0.0.99/24 dev eth0")
    master.run("nft", TABLE("nat", "postrouting", "ip daddr 10.0.0.20 snat ip to 10.0.0.99"))
    outcome = driver.verify(of_two())
    names(outcome, "worker0: its default route leaves by nat0, not eth0")
    names(outcome, "master0: its peers see its calls come from 10.0.0.99")


@pytest.mark.parametrize("provider", ["nftables", "firewalld"])
def test_a_ruleset_that_was_flushed_by_hand(site, driver, provider):
    _, worker = site.boot("master0", "worker0")
    description = of_two(security_groups=provider)
    driver.provision(description)
    names(driver.verify(description), "master0, worker0: our firewall is in force", "pass")
    worker.install("nftables")
    worker.sh("nft flush ruleset")
    (fault,) = driver.verify(description).faults
    assert fault.startswith("security_groups.in_force worker0: our firewall is not in force")
    assert driver.provision(description).changes
    assert "10250" in worker.sh("nft list ruleset")


def test_a_firewall_from_another_plan_or_with_etcd_open_to_the_world_is_an_error(site, driver):
    site.boot("master0", "worker0")
    to_etcd = {"protocol": "tcp", "ports": 2379, "destinations": "control_plane"}
    narrow = of_two(security_groups="nftables", extra_flows=[to_etcd | {"sources": "192.0.2.0/24"}])
    wide = of_two(security_groups="nftables", extra_flows=[to_etcd | {"sources": "0.0.0.0/0"}])
    driver.provision(narrow)
    assert driver.verify(narrow).faults == []
    outcome = driver.verify(wide)
    names(outcome, "in_force master0: The node's firewall was made from another plan")
    names(outcome, "exposed master0: .* etcd, tcp/2379")
    assert len(outcome.faults) == 2


def test_a_stalled_install_whose_bootstrap_answers_only_directly(site, driver, plug):
    bootstrap = plug("10.0.0.9/24", mac=NODES[0]["mac"])
    serve_api(bootstrap, "bootstrap", 6443, 22623)
    wait_for("the balancer", lambda: who_answers("10.0.0.2"))
    outcome = driver.verify(described(probe="services2"))
    assert outcome.faults == []
    names(outcome, "tcp/22623 leads to a back end", "pass")
    site.edit(HAPROXY, "  server bootstrap .*", "")
    outcome = driver.verify(described(probe="services2"))
    names(outcome, "does not allow the probe host .* on tcp/22623", "skipped")
    outcome = driver.verify(described(probe="services"))
    for port in (6443, 22623):
        names(outcome, f"a node answers on tcp/{port}, and a call through this address does not get to it")


def test_a_service_may_hold_an_end_of_the_node_port_range(site, driver):
    """kube-proxy drops what comes for a Service with no local endpoint, and passes UDP on to a pod that is silent."""
    master, worker = site.boot("master0", "worker0")
    serve_api(master, "master0")
    worker.install("nftables")
    for rule in ("tcp dport 30000 drop", "udp dport 32767 drop"):
        worker.run("nft", TABLE("filter", "prerouting", rule))
    outcome = driver.verify(of_two(phase="running"))
    assert outcome.faults == []
    names(outcome, "every planned TCP and UDP flow passes", "pass")
    worker.run("nft", TABLE("filter", "prerouting", "tcp dport 30000-32767 drop"))
    assert "tcp/30000" in between(driver.verify(of_two(phase="running")))[0]


def test_nodes_without_python_are_probed_with_their_shell(site, tmp_path):
    master, worker = site.boot("master0", "worker0")
    worker.install("nftables")
    for host in (master, worker):
        host.sh("rm /usr/bin/python3*")

    def verify(**options):
        return play("verify", tmp_path, "-i", hosts.INVENTORY, description=of_two(), **options)

    played = verify()
    on_the_nodes = {f["check"] for f in played.report["findings"] if f["status"] == "pass" and "the nodes" in str(f)}
    assert on_the_nodes >= {"dns.endpoints", "network.registry", "network.gateway", "time.nodes", "mtu.path"}
    assert "security_groups.between_nodes" in on_the_nodes
    assert "socat" not in master.sh("ps -e") + worker.sh("ps -e")

    worker.run("nft", TABLE("filter", "input", "tcp dport 10250 drop"))
    master.write("/etc/resolv.conf", "nameserver 10.0.0.53\n")
    run("ip", "link", "set", "v-worker0", "mtu", "1400")
    faults = "\n".join(verify(succeeds=False).faults)
    assert "worker0: from master0, tcp/10250 is dropped" in faults
    assert "10.0.0.53: the resolver does not answer" in faults
    assert "master0 -> worker0: only 140" in faults


def test_a_nodes_own_view_of_a_name_counts(site, driver):
    site.boot("master0", "worker0")
    site.edit(DNSMASQ, "host-record=api-int.*", "")
    outcome = driver.verify(of_two())
    assert any(f["measured_from"].endswith("the nodes") for f in outcome.report["findings"] if f["status"] == "fail")
    assert outcome.first_broken == {"names"}


def test_the_ports_of_an_unknown_cni_are_not_seen_until_they_are_listed(site, driver):
    _, worker = site.boot("master0", "worker0")
    worker.install("nftables")
    worker.run("nft", TABLE("filter", "input", "tcp dport 6783 drop"))
    outcome = driver.verify(of_two(cni="weave"))
    assert outcome.faults == []
    assert "worker0 peers: weave: this CNI is not in the catalogue, so its ports were not tried" in outcome.steps(
        "not_seen"
    )
    flow = {"protocol": "tcp", "ports": 6783, "sources": "nodes", "destinations": "nodes"}
    outcome = driver.verify(of_two(cni="weave", extra_flows=[flow]))
    names(outcome, "worker0: from master0, tcp/6783 is dropped")
    assert "catalogue" not in str(outcome.steps("not_seen"))

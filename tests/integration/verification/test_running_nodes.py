"""What nodes that are up measure themselves."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    verify_addresses,
    verify_dns,
    verify_endpoints,
    verify_nodes,
)

from lab import hosts
from lab.shell import run as shell
from lab.shell import wait_for
from support.api_server import serve_api, who_answers
from support.driver import hosts_not_booted
from support.handmade import DNSMASQ, HAPROXY, NODES, described
from support.paths import assert_ready
from support.playbooks import play
from support.recordings import run_and_record

pytestmark = pytest.mark.verify

# Another machine has the address of this node in some tests, so Ansible would try to log in.
other_nodes = hosts_not_booted("bootstrap")

PAIR = [entry for entry in NODES if entry["name"] in ("master0", "worker0")]
TABLE = "table inet t {{ chain c {{ type {} hook {} priority 0; {}; }}; }}".format


def of_two(**keys):
    return described(nodes=PAIR, probe="services2", **keys)


def dropped_flow(run, sender, receiver, service):
    return run.one(verify_nodes.FLOW_BLOCKED, subjects=receiver, senders=[sender], services=[service], state="dropped")


def test_running_and_simulated_nodes_test_each_other(site, driver):
    master, worker = site.boot("master0", "worker0")
    master.write("/etc/hosts", "127.0.0.1 localhost\n127.0.1.1 master0\n")  # as Debian installs it
    before = [host.sh("ss -Hlntuw") for host in (master, worker)]
    run = driver.rehearse(described())
    assert_ready(run)
    assert run.subjects(verify_addresses.SIMULATED_WITH_OWN_MAC) == ["bootstrap", "master1", "master2", "worker1"]
    assert [host.sh("ss -Hlntuw") for host in (master, worker)] == before
    worker.install("nftables")
    worker.run("nft", TABLE("filter", "input", "ip saddr 10.0.0.11 tcp dport 10250 drop"))
    run = driver.rehearse(described())
    assert run.one(status="fail") == dropped_flow(run, "master1", "worker0", "tcp/10250")


def test_recorded_healthy_nodes_have_no_error(site, driver):
    site.boot("master0", "worker0")
    assert run_and_record("running_nodes", driver.verify, of_two()).errors == []


def test_default_route_through_a_nat_interface_and_source_nat_are_errors(site, driver):
    master, worker = site.boot("master0", "worker0")
    worker.sh(
        "ip link add nat0 type veth peer name host0; ip link set host0 up; ip link set nat0 up;"
        "ip address add 10.0.2.15/24 dev nat0; ip route replace default via 10.0.2.2"
    )
    master.install("nftables")
    master.sh("ip address add 10.0.0.99/24 dev eth0")
    master.run("nft", TABLE("nat", "postrouting", "ip daddr 10.0.0.20 snat ip to 10.0.0.99"))
    run = driver.verify(of_two())
    run.one(verify_addresses.WRONG_DEFAULT_ROUTE, subjects="worker0", found="nat0", wanted="eth0")
    run.one(verify_nodes.SOURCE_NAT, subjects="master0", address="10.0.0.99")


@pytest.mark.parametrize("provider", ["nftables", pytest.param("firewalld", marks=pytest.mark.slow)])
def test_ruleset_that_was_flushed_by_hand_is_found_and_restored(site, driver, provider):
    _, worker = site.boot("master0", "worker0")
    description = of_two(security_groups=provider)
    driver.provision(description)
    driver.verify(description).one(verify_nodes.FIREWALL_ACTIVE, subjects=["master0", "worker0"])
    worker.install("nftables")
    worker.sh("nft flush ruleset")
    run = driver.verify(description)
    assert run.one(status="fail") == run.one(verify_nodes.FIREWALL_INACTIVE)
    assert run.subjects(status="fail") == ["worker0"]
    assert driver.provision(description).changes
    assert "10250" in worker.sh("nft list ruleset")


def test_a_firewall_from_another_plan_or_with_etcd_open_to_the_world_is_an_error(site, driver):
    site.boot("master0", "worker0")
    to_etcd = {"protocol": "tcp", "ports": 2379, "destinations": "control_plane"}
    narrow = of_two(security_groups="nftables", extra_flows=[to_etcd | {"sources": "192.0.2.0/24"}])
    wide = of_two(security_groups="nftables", extra_flows=[to_etcd | {"sources": "0.0.0.0/0"}])
    driver.provision(narrow)
    assert driver.verify(narrow).errors == []
    run = driver.verify(wide)
    assert run.subjects(verify_nodes.FIREWALL_OUTDATED) == ["master0"]
    run.one(verify_nodes.PLAN_EXPOSES_PORT, subjects="master0", name="etcd", port=2379)
    assert len(run.errors) == 2


def test_bootstrap_that_answers_only_directly_is_an_error(site, driver, plug):
    bootstrap = plug("10.0.0.9/24", mac=NODES[0]["mac"])
    serve_api(bootstrap, "bootstrap", 6443, 22623)
    wait_for("the load balancer", lambda: who_answers("10.0.0.2"))
    run = driver.verify(described(probe="services2"))
    assert run.errors == []
    run.one(verify_endpoints.REACHES_BACKEND, port=22623)
    site.edit(HAPROXY, "  server bootstrap .*", "")
    run = driver.verify(described(probe="services2"))
    run.one(verify_endpoints.PROBE_HOST_NOT_ALLOWED["before"], port=22623)
    run = driver.verify(described(probe="services"))
    for port in (6443, 22623):
        run.one(verify_endpoints.BACKEND_NOT_REACHED, port=port)


def test_a_service_may_hold_an_end_of_the_node_port_range(site, driver):
    """kube-proxy drops what comes for a Service with no local endpoint, and passes UDP on to a pod that is silent."""
    master, worker = site.boot("master0", "worker0")
    serve_api(master, "master0")
    worker.install("nftables")
    for rule in ("tcp dport 30000 drop", "udp dport 32767 drop"):
        worker.run("nft", TABLE("filter", "prerouting", rule))
    run = driver.verify(of_two(phase="running"))
    assert run.errors == []
    run.one(verify_nodes.ALL_FLOWS_PASS)
    worker.run("nft", TABLE("filter", "prerouting", "tcp dport 30000-32767 drop"))
    assert "tcp/30000" in driver.verify(of_two(phase="running")).one(verify_nodes.FLOW_BLOCKED)["fields"]["services"]


def test_nodes_without_python_are_probed_with_their_shell(site, tmp_path):
    master, worker = site.boot("master0", "worker0")
    worker.install("nftables")
    for host in (master, worker):
        host.sh("rm /usr/bin/python3*")

    def verify(**options):
        return play("verify", tmp_path, "-i", hosts.INVENTORY, description=of_two(), **options)

    played = verify()
    on_the_nodes = {
        found["check"] for found in played.find(status="pass") if "the nodes" in (found["measured_from"] or "")
    }
    assert on_the_nodes >= {"dns.endpoints", "network.registry", "network.gateway", "time.nodes", "mtu.path"}
    assert "security_groups.between_nodes" in on_the_nodes
    assert "socat" not in master.sh("ps -e") + worker.sh("ps -e")

    worker.run("nft", TABLE("filter", "input", "tcp dport 10250 drop"))
    master.write("/etc/resolv.conf", "nameserver 10.0.0.53\n")
    shell("ip", "link", "set", "v-worker0", "mtu", "1400")
    played = verify(succeeds=False)
    dropped_flow(played, "master0", "worker0", "tcp/10250")
    played.one(verify_dns.RESOLVER_NO_ANSWER.error, subjects="10.0.0.53")
    too_small = played.one(verify_nodes.SMALL_PATH_MTU, subjects="master0", peers=["worker0"])
    assert 1400 <= too_small["fields"]["size"] < 1410


def test_a_nodes_own_view_of_a_name_counts(site, driver):
    site.boot("master0", "worker0")
    site.edit(DNSMASQ, "host-record=api-int.*", "")
    run = driver.verify(of_two())
    assert any(error["measured_from"].endswith("the nodes") for error in run.find(status="fail"))
    assert run.first_broken == {"names"}


def test_the_ports_of_an_unknown_cni_are_not_seen_until_they_are_listed(site, driver):
    _, worker = site.boot("master0", "worker0")
    worker.install("nftables")
    worker.run("nft", TABLE("filter", "input", "tcp dport 6783 drop"))
    run = driver.verify(of_two(cni="weave"))
    assert run.errors == []
    unknown = run.one(verify_nodes.UNKNOWN_CNI, subjects="weave")
    assert f"worker0 peers: {unknown['message']}" in run.steps("not_seen")
    flow = {"protocol": "tcp", "ports": 6783, "sources": "nodes", "destinations": "nodes"}
    run = driver.verify(of_two(cni="weave", extra_flows=[flow]))
    dropped_flow(run, "master0", "worker0", "tcp/6783")
    assert "catalogue" not in str(run.steps("not_seen"))

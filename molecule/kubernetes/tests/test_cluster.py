"""One cluster's life, in the order of this file."""

import os
import re
from pathlib import Path

import pytest
import testinfra
import yaml

from lab import hosts
from lab.kubernetes import cluster, drops, node, overlay
from lab.kubernetes.cluster import field, kubectl
from lab.machine import Controller
from lab.shell import wait_for
from support import acceptance
from support.playbooks import play

FIREWALL = os.environ.get("FIREWALL", "nftables")
NODES = MASTER0, MASTER1, WORKER0, WORKER1 = [node.Node(name) for name in ("master0", "master1", "worker0", "worker1")]
AT_FIRST = NODES[:3]
LARGE = "".join(f"{number}\n" for number in range(1, 100_001))
INTRANET = "intranet.example.org. 8080"


@pytest.fixture(scope="module")
def description():
    described = yaml.safe_load((Path(os.environ["MOLECULE_SCENARIO_DIRECTORY"]) / "cluster.yml").read_text())
    described["security_groups"]["provider"] = FIREWALL
    return described


@pytest.fixture
def run(description, tmp_path):
    def run(name, *words, **options):
        return play(name, tmp_path, "-i", hosts.INVENTORY, *words, description=description, **options)

    return run


@pytest.fixture(scope="module")
def rehearsed(description, tmp_path_factory):
    Controller().listen(8080)
    hosts.use_resolver("10.0.0.2")
    for each in AT_FIRST:
        each.use_dhcp()
    return play("rehearse", tmp_path_factory.mktemp("rehearse"), "-i", hosts.INVENTORY, description=description)


@pytest.fixture(scope="module", autouse=True)
def installed(rehearsed):
    for each in AT_FIRST:
        drops.start_counting(each, NODES)
    cluster.install([MASTER1, WORKER0])
    cluster.serve_from(AT_FIRST)


def inspect(host):
    return testinfra.get_host(f"ansible://{host.name}", ansible_inventory=str(hosts.INVENTORY))


def in_pod(on, script):
    """Run a script in a pod, and return its output. Debian's busybox crashes on `wget -T`, so `timeout` ends it."""
    return kubectl("exec", on.name, "--", "timeout", "8", "sh", "-c", script, check=False).stdout


def pod_reaches_pod(sender, receiver):
    address = field(f"pod/{receiver.name}", ".status.podIP")
    return in_pod(sender, f"exec wget -qO- http://{address}:{cluster.WEB_PORT}/large") == LARGE


def pod_reaches_the_outside(on):
    return in_pod(on, f"exec nc {hosts.OUTSIDE} 8080") == "lab"


def logs(on):
    return kubectl("logs", on.name, "--request-timeout=10s", check=False)


def assert_nothing_was_dropped(nodes):
    assert {each.name: drops.dropped(each) for each in nodes} == {each.name: {} for each in nodes}


def test_the_rehearsal_called_the_network_ready(rehearsed):
    assert rehearsed.report["verdict"] == "ready"


def test_the_nodes_took_our_leases_and_joined_through_the_load_balancer():
    addresses = field("nodes", '.items[*].status.addresses[?(@.type=="InternalIP")].address')
    assert addresses.split() == [each.ip for each in AT_FIRST]
    for each in AT_FIRST:
        assert inspect(each).service("kubelet").is_running
        assert "dynamic" in each.sh("ip -4 address show dev eth0")
    assert inspect(WORKER0).file("/etc/kubernetes/kubelet.conf").contains("server: https://api.k8s.example.com:6443")
    assert '"kubelet"' in WORKER0.sh("ss --no-header --tcp --processes dst 10.0.0.2:6443")


@pytest.mark.parametrize("on", AT_FIRST, ids=lambda each: each.name)
def test_logs_and_exec_reach_each_node(on):
    assert logs(on).stdout == f"{on.name} is up\n"
    assert in_pod(on, "hostname") == f"{on.name}\n"


@pytest.mark.parametrize(("sender", "receiver"), [(WORKER0, MASTER1), (MASTER1, MASTER0), (MASTER0, WORKER0)])
def test_a_pod_reaches_a_pod_a_service_cluster_dns_and_the_outside(sender, receiver):
    assert pod_reaches_pod(sender, receiver)
    by_name = f"exec wget -qO- http://{receiver.name}.default.svc.cluster.local/name"
    wait_for("cluster DNS", lambda: in_pod(sender, by_name) == f"{receiver.name}\n", 30)
    service = field(f"service/{receiver.name}", ".spec.clusterIP")
    assert in_pod(sender, f"exec wget -qO- http://{service}/name") == f"{receiver.name}\n"
    assert in_pod(sender, f"exec nc {INTRANET}") == "lab"


@pytest.mark.parametrize("port", [10250, 10256])
def test_a_pod_reaches_what_monitoring_reads_on_another_node(port):
    assert "HTTP/1." in in_pod(WORKER0, f"exec wget -SqO- http://{MASTER1.ip}:{port}/healthz 2>&1")


def test_a_node_port_answers_the_nodes_and_no_outsider():
    url = f"http://{WORKER0.ip}:{field('service/master1', '.spec.ports[0].nodePort')}/name"
    assert inspect(MASTER0).check_output("curl --silent --max-time 20 %s", url) == "master1"
    outsider = hosts.plug("outsider", "10.0.0.99/24")
    assert outsider.reaches(hosts.GATEWAY, 8080)
    assert outsider.run("curl", "--silent", "--max-time", "3", url, check=False).stdout == ""


def test_a_second_provision_changes_nothing(run):
    assert run("provision").changed == 0


def test_the_firewall_has_dropped_no_packet_between_nodes():
    assert_nothing_was_dropped(AT_FIRST)
    seen = {flow.split()[0] for each in AT_FIRST for flow in drops.arrived(each)}
    assert {"tcp/2379", "tcp/2380", "tcp/10250", f"udp/{overlay.PORT}"} <= seen


def test_a_worker_can_be_added(description, run):
    description["phase"] = "running"
    description["nodes"].append({"name": WORKER1.name, "role": "worker", "ip": WORKER1.ip, "mac": WORKER1.mac})
    node.start([WORKER1.name])
    assert run("provision", "--skip-tags=verify").changed
    WORKER1.use_dhcp()
    drops.start_counting(WORKER1, NODES)
    cluster.join(WORKER1)
    cluster.serve_from([WORKER1])
    assert pod_reaches_pod(WORKER1, WORKER0)
    assert pod_reaches_the_outside(WORKER1)
    assert_nothing_was_dropped(NODES)


def test_verify_finds_no_error_on_the_healthy_cluster(run):
    verified = run("verify")
    assert verified.report["verdict"] == "ready", verified.output
    acceptance.assert_ready(verified, "load_balancer.readyz", "security_groups.between_nodes", "sysctls.live")


def test_teardown_is_refused(run):
    refused = run("teardown", succeeds=False)
    assert refused.codes() == {"platform.running"}
    assert any("the cluster is up" in error for error in refused.errors)
    assert refused.changed == 0
    assert logs(WORKER1).stdout == "worker1 is up\n"


def take_away(host, protocol, port, sender=""):
    """Delete our rules for a port by hand. `sender` is a part of the name of their set."""
    if FIREWALL == "nftables":
        (table,) = re.findall(r"day0_\w+", host.sh("nft list tables"))
        chain = f"inet {table} machine_network"
        listing = host.sh(f"nft --handle list chain {chain}")
        for handle in re.findall(rf"{sender}.* {protocol} dport {port} .* handle (\d+)", listing):
            host.sh(f"nft delete rule {chain} handle {handle}")
    else:
        zone = min(re.findall(r"day0-\w+", host.sh("firewall-cmd --get-zones")))
        rules = host.sh(f"firewall-cmd --zone={zone} --list-rich-rules")
        found = re.findall(rf'.*{sender}.* port="{port}" protocol="{protocol}".*', rules)
        host.run("firewall-cmd", f"--zone={zone}", *(f"--remove-rich-rule={rule}" for rule in found))


def test_three_breakages_hurt_the_cluster_and_verify_names_each_and_provision_repairs_them(run):
    take_away(WORKER0, "tcp", 10250, sender="control_plane")
    WORKER0.sh("systemctl restart kubelet")  # or the API servers would use the connections that they have
    MASTER1.sh("sysctl --write net.ipv4.ip_forward=0")
    take_away(WORKER1, "udp", overlay.PORT)

    assert re.search("[Tt]imeout|deadline exceeded|no route to host", logs(WORKER0).stderr)
    assert logs(WORKER1).stdout == "worker1 is up\n"
    assert not pod_reaches_the_outside(MASTER1)
    assert pod_reaches_the_outside(MASTER0)
    assert not pod_reaches_pod(MASTER0, WORKER1)
    assert pod_reaches_pod(MASTER0, WORKER0)
    assert {flow.split()[0] for flow in drops.dropped(WORKER0)} == {"tcp/10250"}
    assert {flow.split()[0] for flow in drops.dropped(WORKER1)} == {f"udp/{overlay.PORT}"}

    errors = "\n".join(run("verify", succeeds=False).errors)
    assert "Traffic from master0, master1 to worker0 on tcp/10250 is " in errors
    assert re.search(r"(?m)^master1: .*net.ipv4.ip_forward.* 0", errors)
    assert re.search(r"Traffic from .* to worker1 on udp/8472 is ", errors)

    assert run("provision", "--skip-tags=verify").changed
    assert logs(WORKER0).stdout == "worker0 is up\n"
    assert pod_reaches_the_outside(MASTER1)
    assert pod_reaches_pod(MASTER0, WORKER1)

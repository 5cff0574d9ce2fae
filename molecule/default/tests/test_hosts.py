import os
from functools import partial
from pathlib import Path

import pytest
import testinfra

from lab import hosts
from lab.machine import Controller
from lab.shell import wait_for
from support import acceptance
from support.api_server import serve_api, who_answers
from support.playbooks import play

NODES = {name: hosts.Host(name) for name in (*acceptance.MASTERS, *acceptance.WORKERS)}
ADDRESSES = {name: node.ip for name, node in NODES.items()}
CLUSTER = Path(os.environ["MOLECULE_SCENARIO_DIRECTORY"]) / "cluster.yml"


def inspect(name):
    return testinfra.get_host(f"ansible://{name}", ansible_inventory=str(hosts.INVENTORY))


@pytest.fixture(scope="module")
def outsider():
    for node in NODES.values():
        node.listen(443, *acceptance.PORTS)
    Controller().listen(8080)
    return hosts.plug("outsider", "10.0.0.99/24")


def test_services_run_now_and_after_a_reboot():
    hosts.Host("services").reboot()
    for name in ("dnsmasq", "day0-haproxy-okd.example.com"):
        assert inspect("services").service(name).is_running
    assert not inspect("services").service("haproxy").is_running


def test_only_the_cluster_reaches_its_private_ports(outsider):
    assert outsider.reaches(hosts.GATEWAY, 8080)
    acceptance.assert_filtered(NODES, ADDRESSES, outsider)


def test_names_resolve():
    acceptance.assert_resolves(
        partial(Controller().dig, "10.0.0.2"), "okd.example.com", "10.0.0.2", "10.0.0.2", ADDRESSES
    )


def test_node_gets_its_address_and_an_unknown_machine_gets_none(outsider):
    lease = NODES["worker2"].lease()
    assert (lease["ip"], lease["hostname"], lease["router"], lease["dns"]) == (
        "10.0.0.22",
        "worker2",
        "10.0.0.1",
        "10.0.0.2",
    )
    assert outsider.lease(tries=2) == {}


def test_a_pod_has_egress_only_with_the_sysctls_role_and_keeps_it_across_a_reboot(outsider, tmp_path):
    worker = NODES["worker1"]
    options = ("-i", hosts.INVENTORY, "-e", f"day0_cluster={CLUSTER}", "--tags", "sysctls")
    pod = worker.add_pod("pod")
    play("teardown", tmp_path, *options)
    assert pod.reaches(worker.ip, 2379)  # pod-to-host traffic is not filtered
    assert worker.reaches(hosts.OUTSIDE, 8080)
    assert not pod.reaches(hosts.OUTSIDE, 8080)

    play("provision", tmp_path, *options)
    assert pod.reaches(hosts.OUTSIDE, 8080)

    pod.remove()
    worker.reboot()
    assert worker.add_pod("pod").reaches(hosts.OUTSIDE, 8080)
    assert inspect("worker1").sysctl("net.ipv4.ip_forward") == 1
    worker.listen(10250)
    assert NODES["master0"].reaches(worker.ip, 10250)
    assert not outsider.reaches(worker.ip, 10250)


def test_verify_finds_no_error_once_the_api_is_up(tmp_path):
    hosts.use_resolver("10.0.0.2", *NODES.values())
    serve_api(NODES["master0"], "master0")
    wait_for("the load balancer to notice", lambda: who_answers("10.0.0.2"))
    played = play("verify", tmp_path, "-i", hosts.INVENTORY, "-e", f"day0_cluster={CLUSTER}")
    acceptance.assert_ready(played, "load_balancer.readyz", "security_groups.between_nodes", "dns.registry")
    NODES["master0"].reboot()  # or the teardown would be refused

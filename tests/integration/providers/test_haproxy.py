"""HAProxy. The reload and the failover are in the Molecule scenario `servers`."""

import json
import re

import pytest
import yaml

from lab import hosts
from lab.machine import Controller
from lab.shell import wait_for
from support import acceptance
from support.api_server import serve_api, who_answers
from support.clusters import cluster, node
from support.driver import hosts_not_booted

pytestmark = pytest.mark.daemons
other_nodes = hosts_not_booted("master0")


def balanced(**keys):
    return cluster(load_balancer={"provider": "haproxy", "host": "services"}, **keys)


@pytest.fixture
def services(boot):
    return boot("services")[0]


def test_etcd_member_is_not_dropped_from_a_running_cluster(services, driver, plug):
    serve_api(plug("10.0.0.10/24"), "master0")
    plain, with_etcd = (balanced(distribution="kubeadm") for _ in range(2))
    with_etcd["nodes"][3]["etcd"] = True
    driver.provision(with_etcd)
    wait_for("the load balancer", lambda: who_answers("10.0.0.2"))
    assert "would drop the etcd member worker0" in driver.refused(plain)
    with_etcd["nodes"].append(node("worker1", "worker", 21))
    assert driver.provision(with_etcd).changes


def test_api_is_balanced_over_the_ready_members_and_guarded(services, driver, plug):
    for name, number, ready in (("bootstrap", 9, True), ("master0", 10, True), ("master1", 11, False)):
        serve_api(plug(f"10.0.0.{number}/24"), name, ready=ready)
    description = balanced(phase="install")
    description["nodes"].append(node("bootstrap", "bootstrap", 9))

    def wait_for_members(*names):
        wait_for(f"only {names} to answer", lambda: {who_answers("10.0.0.2") for _ in range(8)} == set(names), 30)

    driver.provision(description)
    wait_for_members("bootstrap", "master0")
    driver.provision(description | {"phase": "running"})
    wait_for_members("master0")

    assert "would bring the bootstrap node back" in driver.refused(description)
    assert "would drop the master master2" in driver.refused(
        balanced(nodes=[*description["nodes"][:2], node("m9", "master", 19)])
    )
    assert "it answers at 10.0.0.2 port 6443" in driver.refused(balanced(), "teardown")
    assert driver.teardown(balanced(), check=True, force=True).changes
    driver.teardown(balanced(), force=True)
    assert who_answers("10.0.0.2") is None


def open_ports(machine, source=""):
    return acceptance.open_ports(machine, "10.0.0.2", (443, 22623), source)


@pytest.fixture
def compact(services, plug):
    """Return a running cluster whose only master serves the API, ingress and Ignition."""
    master = plug("10.0.0.10/24")
    serve_api(master, "master0")
    master.listen(443, 22623)
    nodes = [node("master0", "master", 10), node("worker0", "worker", 20)]
    return balanced(nodes=nodes, schedulable_masters=True)


def provision_without_dead_members(driver, services, description, **options):
    """Provision, and take the worker out of the pools, so that no connection waits for a dead member."""
    run = driver.provision(description, **options)
    services.sh("sed -i '/server worker/d' /etc/haproxy/day0/*.cfg; systemctl restart 'day0-haproxy-*'")
    return run


def test_each_listener_allows_only_the_sources_in_the_plan(services, driver, plug, compact):
    worker, neighbour = plug("10.0.0.20/24"), plug("10.0.0.99/24")
    provision_without_dead_members(driver, services, compact)
    assert open_ports(worker) == open_ports(services) == [443, 22623]
    assert open_ports(Controller()) == [443]
    assert open_ports(neighbour) == open_ports(Controller(), hosts.OUTSIDE) == []

    compact["networks"]["clients"] = hosts.OUTSIDE
    compact["dhcp"] = {"provider": "external", "pool": "10.0.0.90-10.0.0.99"}
    provision_without_dead_members(driver, services, compact)
    assert open_ports(neighbour) == [443, 22623]
    assert open_ports(Controller(), hosts.OUTSIDE) == [443]


def test_clients_that_lose_the_load_balancer_are_named_and_a_removed_worker_is_not(services, driver):
    driver.provision(balanced(workers=2, networks={"clients": "203.0.113.0/24"}))
    assert not driver.provision(balanced(networks={"clients": "203.0.113.0/24"})).find("security_groups.closes")
    assert driver.provision(balanced()).one("security_groups.closes", subjects="tcp/6443", closed=["203.0.113.0/24"])


def test_hundreds_of_sources_fit_in_the_configuration(services, driver):
    driver.provision(balanced(networks={"clients": [f"192.0.2.{number}" for number in range(1, 255, 2)]}))
    assert services.sh("systemctl is-active day0-haproxy-okd.example.com").strip() == "active"


def as_an_earlier_release_left_it(services):
    path = "/etc/day0/state/haproxy/okd.example.com.load_balancer.json"
    state = json.loads(services.sh(f"cat {path}"))
    for listener in state["listeners"]:
        del listener["sources"]
    services.write(path, json.dumps(state))
    services.sh("sed -i /allowed/d /etc/haproxy/day0/*.cfg; systemctl restart 'day0-haproxy-*'")
    wait_for("the load balancer", lambda: who_answers("10.0.0.2"))


def test_upgrade_does_not_cut_off_the_users_of_a_running_cluster(services, driver, compact):
    driver.provision(compact)
    as_an_earlier_release_left_it(services)
    errors = driver.refused(compact)
    for closed in (
        "anyone on tcp/6443 (the API)",
        "anyone on tcp/443 (ingress)",
        "10.0.0.0/24 on tcp/22623 (Ignition)",
    ):
        assert closed in errors
    assert '"0.0.0.0/0" to `networks.clients`' in errors

    flow = yaml.safe_load(re.search(r"add `(\{.*?\})` to `extra_flows`", errors)[1])
    kept_open = compact | {"networks": compact["networks"] | {"clients": "0.0.0.0/0"}, "extra_flows": [flow]}
    provision_without_dead_members(driver, services, kept_open)
    assert open_ports(Controller()) == [443, 22623]
    assert open_ports(Controller(), hosts.OUTSIDE) == [443]

    as_an_earlier_release_left_it(services)
    driver.provision(compact, force=True)
    wait_for("the load balancer", lambda: who_answers("10.0.0.2"))
    assert driver.provision(compact | {"nodes": [*compact["nodes"], node("worker1", "worker", 21)]}).changes
    assert driver.provision(compact).changes


def test_verify_does_not_blame_the_pool_for_a_source_that_is_not_allowed(services, driver, plug):
    serve_api(plug("10.0.0.10/24"), "master0", 6443, 22623)
    description = balanced(nodes=[node("master0", "master", 10) | {"mac": None}, node("worker0", "worker", 20)])
    driver.provision(description)
    wait_for("the load balancer", lambda: who_answers("10.0.0.2"))

    def of_the_load_balancer(run, status):
        return "\n".join(found for found in run.findings(status) if found.startswith("load_balancer."))

    run = driver.verify(description)
    assert of_the_load_balancer(run, "fail") == ""
    assert "does not allow the probe host (10.0.0.1) on tcp/22623" in of_the_load_balancer(run, "skipped")
    run = driver.verify(description | {"probe": "services"})
    assert "tcp/22623 reaches a backend" in of_the_load_balancer(run, "pass")

    description["networks"]["admin"] = "10.0.0.7"
    driver.provision(description)
    errors = of_the_load_balancer(driver.verify(description), "fail")
    assert "does not answer 10.0.0.1 on tcp/6443, and the plan does not allow it" in errors


@pytest.mark.slow
def test_running_nodes_rehearse_a_pool_that_the_probe_host_may_not_use(boot, driver):
    boot("services", "master0")
    nodes = [node("master0", "master", 10) | {"mac": None}]
    endpoints = {"api": "10.0.0.2", "managed_by": "load_balancer"}
    description = balanced(distribution="rke2", version=None, phase="install", nodes=nodes, endpoints=endpoints)
    driver.provision(description)
    run = driver.rehearse(description)
    assert [found for found in run.errors if found.startswith("load_balancer.")] == []
    for code in ("load_balancer.pool", "load_balancer.backend"):
        passed = [finding["message"] for finding in run.find(code, status="pass")]
        assert any("tcp/9345" in message for message in passed), run.find(code)


def test_two_clusters_cannot_have_one_port(services, driver):
    driver.provision(balanced())
    second = balanced(second=True, endpoints={"api": "10.0.0.2", "ingress": "10.0.0.2"})
    assert "okd.example.com already has tcp/6443 on 10.0.0.2" in driver.refused(second)


def test_endpoint_address_must_be_on_the_host(services, driver):
    assert "does not have the endpoint's address 10.0.0.4" in driver.refused(balanced(second=True))


@pytest.mark.slow
def test_firewalld_on_the_services_host_is_opened_and_closed_again(services, driver, plug):
    services.install("firewalld")
    services.sh("firewall-cmd --add-port=80/tcp; firewall-cmd --permanent --add-port=80/tcp")
    plug("10.0.0.20/24").listen(443)
    on_services = {"provider": "dnsmasq", "host": "services"}
    description = balanced(dns=on_services, dhcp=on_services)
    driver.provision(description)
    assert driver.provision(description).changes == []
    services.reboot()
    assert Controller().reaches("10.0.0.2", 443)
    assert Controller().dig("10.0.0.2", "api.okd.example.com") == ["10.0.0.2"]
    assert plug(mac="52:54:00:00:00:10").lease()["ip"] == "10.0.0.10"
    driver.teardown(description)
    assert services.sh("firewall-cmd --list-ports; firewall-cmd --permanent --list-ports").split() == ["80/tcp"] * 2

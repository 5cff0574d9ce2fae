"""HAProxy. The reload and the failover are in the Molecule scenario `servers`."""

import pytest

from lab import hosts
from lab.machine import Controller
from lab.shell import wait_for
from support.api_server import serve_api, who_answers
from support.clusters import cluster, node


def balanced(**keys):
    return cluster(load_balancer={"provider": "haproxy", "host": "services"}, **keys)


@pytest.fixture
def services(boot):
    return boot("services")[0]


def test_an_etcd_member_is_not_dropped_from_a_running_cluster(services, driver, plug):
    serve_api(plug("10.0.0.10/24"), "master0")
    plain, with_etcd = (balanced(distribution="kubeadm") for _ in range(2))
    with_etcd["nodes"][3]["etcd"] = True
    driver.provision(with_etcd)
    wait_for("the balancer", lambda: who_answers("10.0.0.2"))
    assert "would drop the etcd member worker0.okd.example.com" in driver.refused(plain)
    with_etcd["nodes"].append(node("worker1", "worker", 21))
    assert driver.provision(with_etcd).changes


def test_the_api_goes_round_the_members_that_are_ready(services, driver, plug):
    for name, number, ready in (("bootstrap", 9, True), ("master0", 10, True), ("master1", 11, False)):
        serve_api(plug(f"10.0.0.{number}/24"), name, ready=ready)
    description = balanced(phase="install")
    description["nodes"].append(node("bootstrap", "bootstrap", 9))

    def settles_on(*names):
        wait_for(f"only {names} to answer", lambda: {who_answers("10.0.0.2") for _ in range(8)} == set(names), 30)
        return True

    driver.provision(description)
    assert settles_on("bootstrap", "master0")
    driver.provision(description | {"phase": "running"})
    assert settles_on("master0")

    assert "would bring the bootstrap node back" in driver.refused(description)
    assert "would drop the master master2" in driver.refused(
        balanced(nodes=[*description["nodes"][:2], node("m9", "master", 19)])
    )
    assert "API answers at 10.0.0.2" in driver.refused(balanced(), "teardown")
    assert driver.teardown(balanced(), check=True).changes
    driver.teardown(balanced(), force=True)
    assert who_answers("10.0.0.2") is None


def test_ignition_is_for_the_machine_network_only(services, driver, plug):
    master = plug("10.0.0.10/24")
    master.listen(443, 22623)
    driver.provision(balanced(nodes=[node("master0", "master", 10)], schedulable_masters=True))
    assert Controller().reaches("10.0.0.2", 22623)
    assert not Controller().reaches("10.0.0.2", 22623, source=hosts.OUTSIDE)
    assert Controller().reaches("10.0.0.2", 443, source=hosts.OUTSIDE)


def test_two_clusters_cannot_have_one_port(services, driver):
    driver.provision(balanced())
    second = balanced(second=True, endpoints={"api": "10.0.0.2", "ingress": "10.0.0.2"})
    assert "okd.example.com already has tcp/6443 on 10.0.0.2" in driver.refused(second)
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

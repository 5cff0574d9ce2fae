"""The rule for a running cluster, with the real probe. ../contract/ has the rule on every provider."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import running
from ansible_collections.day0.network.plugins.plugin_utils._engine import guard
from ansible_collections.day0.network.plugins.plugin_utils._verify import certificate

from lab.machine import Controller
from lab.shell import wait_for
from support.api_server import SERVER, serve_api, who_answers
from support.clusters import changed, cluster, kubernetes
from support.driver import hosts_not_booted

pytestmark = pytest.mark.nodes
other_nodes = hosts_not_booted("master[12]", "worker0")

ON_SERVICES = {"provider": "dnsmasq", "host": "services"}
STATE = "day0-out/okd.example.com/state/okd.example.com.json"


@pytest.fixture(autouse=True)
def short_wait_for_the_cluster(monkeypatch):
    monkeypatch.setattr(guard, "TIMEOUT", 0.7)  # long enough for a TLS handshake on a busy machine


def short(description):
    """Return a description with no addresses, as a teardown accepts it."""
    return {key: value for key, value in description.items() if key not in ("nodes", "networks", "endpoints")}


def test_cluster_is_found_at_a_stored_master_while_its_load_balancer_is_down(boot, plug, driver):
    boot("services")
    description = cluster(dns=ON_SERVICES)
    driver.provision(description)
    (driver.folder / STATE).unlink()
    master = plug("10.0.0.12/24")
    serve_api(master, "master2")
    assert driver.fails(short(description), "teardown").one(running.CLUSTER_IS_UP, address="10.0.0.12", port=6443)
    assert Controller().dig("10.0.0.2", "api-int.okd.example.com") == ["10.0.0.2"]

    other_host = description | {"dns": {"provider": "dnsmasq", "host": "services2"}}
    boot("services2")
    assert driver.fails(other_host).one(running.REMOVES_PROVIDER, provider="dnsmasq", subjects="services")

    master.run("ip", "link", "set", "eth0", "down")
    assert driver.teardown(short(description)).changes


def test_simulated_node_of_an_interrupted_rehearsal_is_no_running_cluster(boot, plug, driver):
    boot("services")
    driver.provision(cluster(dns=ON_SERVICES))
    machine = plug("10.0.0.10/24")
    machine.write("/root/simulated.pem", certificate.with_its_key())
    machine.detach("python3", "-c", SERVER, "simulated", True, "/root/simulated.pem", 6443)
    wait_for("the simulated node", lambda: who_answers("10.0.0.10") == "simulated")
    assert driver.teardown(cluster(dns=ON_SERVICES)).changes


def test_teardown_is_refused_when_it_cannot_ask_whether_the_cluster_is_up(boot, driver):
    boot("master0")
    only_a_name = {"nodes": [{"name": "master0", "role": "control_plane"}]}
    description = kubernetes(sysctls="host", probe="services")
    driver.provision(description)
    failed = driver.fails(description, "teardown", off=["services"])
    assert failed.one(running.COULD_NOT_ASK, subjects="services")
    assert failed.one(running.TEARS_DOWN, sections=["sysctls"])

    (driver.folder / STATE).unlink()
    driver.hostvars = {"master0": {"ansible_host": "master0.invalid"}}
    without_addresses = short(description) | only_a_name | {"probe": None}
    assert driver.fails(without_addresses, "teardown").one(running.NO_ADDRESS_TO_ASK)
    assert driver.teardown(without_addresses, force=True).changes


@pytest.mark.parametrize("section", [{"security_groups": "nftables", "sysctls": "none"}, {"sysctls": "host"}])
def test_node_with_another_address_than_the_described_one_is_refused(boot, driver, section):
    boot("master0")
    description = kubernetes(**section)
    failed = driver.fails(changed(description, master0={"ip": "10.0.0.110"}))
    assert failed.one(running.NODE_HAS_OTHER_ADDRESS, subjects="master0", address="10.0.0.110", found=["10.0.0.10"])
    assert driver.provision(description).changes


def test_running_cluster_keeps_ip_forwarding(boot, driver):
    (master,) = boot("master0")
    description = cluster(cni="antrea", sysctls={"provider": "host", "extra": {"net.core.somaxconn": 5000}})
    driver.provision(description)
    serve_api(master, "master0")
    assert driver.fails(description | {"cni": None}).one(
        "platform.running", kind="sysctl", subjects="net.ipv4.ip_forward"
    )
    assert driver.provision(description | {"sysctls": "host"}).changes

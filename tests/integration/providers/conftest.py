"""For the tests on the lab's cloud, and on the routers."""

import time
from pathlib import Path

import pytest
from ansible_collections.day0.network.plugins.module_utils._providers._router import api as router_api

from lab import hosts, shell
from support import cloud
from support.on_cloud import PLATFORM
from support.on_routers import Site


@pytest.fixture
def outside(lab):
    """The cloud's nodes have the range of the hosts' switch, which an earlier test may have left the controller on."""
    if Path("/sys/class/net/lab0").exists():
        shell.run("ip", "address", "delete", f"{hosts.GATEWAY}/24", "dev", "lab0")
        yield
        shell.run("ip", "address", "add", f"{hosts.GATEWAY}/24", "dev", "lab0")
    else:
        yield


@pytest.fixture
def network(openstack_cloud, outside):
    """The member's view of Neutron. Each test must leave the project as it found it."""
    network = cloud.connect().network
    list(network.security_groups())
    before = cloud.snapshot()
    yield network
    assert cloud.snapshot() == before


@pytest.fixture
def site(network):
    made = network.create_network(name="site")
    network.create_subnet(network_id=made.id, ip_version=4, cidr="10.0.0.0/24", dns_nameservers=["10.0.0.2"])
    yield made
    for port in network.ports(network_id=made.id):
        network.delete_port(port)
    network.delete_network(made)


@pytest.fixture
def run(driver, network):
    """A driver that tears the cluster down at the end, knowing only its name."""
    yield driver
    driver.teardown({"name": "okd", "base_domain": "example.com", "platform": PLATFORM, "dns": "designate"}, force=True)


@pytest.fixture
def start_router(monkeypatch):
    """Starts a double, and gives the means to run modules against it."""
    started = []

    def start(router):
        started.append(router.start())
        return Site(router)

    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    monkeypatch.setattr(router_api, "REFUSED_LOGINS", {})
    yield start
    for router in started:
        router.close()

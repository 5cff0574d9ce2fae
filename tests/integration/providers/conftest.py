"""Fixtures for the tests on the lab's cloud, and on the routers."""

import time
from pathlib import Path

import pytest
from ansible_collections.day0.network.plugins.module_utils._providers._router import api as router_api

from lab import hosts, shell
from support import cloud
from support.on_cloud import PLATFORM
from support.on_routers import RouterModules


@pytest.fixture
def outside(lab):
    """Take the controller off the hosts' switch, where an earlier test may have left it. The nodes use that range."""
    if Path("/sys/class/net/lab0").exists():
        shell.run("ip", "address", "delete", f"{hosts.GATEWAY}/24", "dev", "lab0")
        yield
        shell.run("ip", "address", "add", f"{hosts.GATEWAY}/24", "dev", "lab0")
    else:
        yield


@pytest.fixture(scope="module")
def project_snapshots(openstack_cloud):
    """Return a list whose last member is the project as the latest test left it."""
    list(cloud.connect().network.security_groups())  # makes Neutron create the default group
    return [cloud.snapshot()]


@pytest.fixture
def network(project_snapshots, outside):
    """Yield the member's client for Neutron, and check that the test leaves the project as it found it."""
    yield cloud.connect().network
    project_snapshots.append(cloud.snapshot())
    assert project_snapshots[-1] == project_snapshots[-2]


@pytest.fixture
def site(network):
    """Yield an unmanaged network with the nodes' subnet."""
    made = network.create_network(name="site")
    network.create_subnet(network_id=made.id, ip_version=4, cidr="10.0.0.0/24", dns_nameservers=["10.0.0.2"])
    yield made
    for port in network.ports(network_id=made.id):
        network.delete_port(port)
    network.delete_network(made)


@pytest.fixture
def run(driver, network):
    """Yield a driver that tears the cluster down at the end, knowing only its name."""
    yield driver
    driver.teardown({"name": "okd", "base_domain": "example.com", "platform": PLATFORM, "dns": "designate"}, force=True)


@pytest.fixture
def start_router(monkeypatch):
    """Yield a function that starts a router's test double, and returns the means to run modules against it."""
    started = []

    def start(router):
        started.append(router.start())
        return RouterModules(router)

    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    monkeypatch.setattr(router_api, "REFUSED_LOGINS", {})
    yield start
    for router in started:
        router.close()

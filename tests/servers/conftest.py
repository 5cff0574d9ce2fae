"""For the tests on the lab's cloud."""

from pathlib import Path

import pytest

from lab import hosts, shell
from support import cloud
from support.on_cloud import PLATFORM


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

"""The cluster of side_effect.yml, with Octavia and the installer's id."""

import json
import os
from pathlib import Path

import pytest
import yaml

from lab.openstack import guests
from lab.shell import wait_for
from support import cloud
from support.playbooks import play

OUTPUT, TAG = Path("/run/lab/upi"), "openshiftClusterID=upi-x7k2p"
API, INGRESS = "10.1.0.5", "10.1.0.7"


@pytest.fixture(scope="module")
def project():
    return cloud.connect("neighbour")


@pytest.fixture(scope="module")
def resources():
    return json.loads((OUTPUT / "report.json").read_text())["resources"]


@pytest.fixture(scope="module")
def booted(resources):
    """Boot every member, since OVN counts one as healthy until its port is bound."""
    names = ("bootstrap", "master0", "master1", "master2", "worker0")
    found = {name: cloud.boot(f"upi-{name}"[:12], resources["ports"][name], "neighbour")[0] for name in names}
    found["bootstrap"].listen(6443, 22623)
    found["worker0"].listen(443, 10250)
    return found


@pytest.fixture(scope="module")
def new_worker(project):
    """Boot a worker as a MachineSet does: the subnet by its tag, and one group by its name."""
    (subnet,) = project.network.subnets(tags=TAG)
    group = project.network.find_security_group("upi-x7k2p-worker")
    port = project.network.create_port(network_id=subnet.network_id, security_group_ids=[group.id])
    guest = cloud.boot("upi-new", port.id, "neighbour")[0]
    # This OVN answers ARP for a load balancer only with a router's help.
    (router,) = project.network.ports(fixed_ips="ip_address=10.1.0.1")
    for address in (API, INGRESS):
        guest.run("ip", "neighbour", "replace", address, "lladdr", router.mac_address, "dev", "eth0")
    yield guest
    guests.remove(guest)
    project.network.delete_port(port)


def test_a_new_worker_joins_through_the_load_balancers(booted, new_worker, resources):
    for address, port in ((API, 22623), (API, 6443), (INGRESS, 443)):  # the masters do not listen, and must be left out
        wait_for(f"tcp/{port}", lambda at=(address, port): all(new_worker.reaches(*at) for _ in range(4)), 60)
    assert not new_worker.reaches(API, 443)
    assert new_worker.reaches(resources["nodes"]["worker0"]["ip"][0], 10250)


def test_the_installer_finds_what_it_looks_for(project, resources):
    part = yaml.safe_load((OUTPUT / "install-config.platform.yaml").read_text())["platform"]["openstack"]
    assert (part["apiVIPs"], part["loadBalancer"]) == ([API], {"type": "UserManaged"})
    assert project.network.get_subnet(part["controlPlanePort"]["fixedIPs"][0]["subnet"]["id"]).cidr == "10.1.0.0/24"
    assert sorted(found.vip_address for found in project.load_balancer.load_balancers(tags=TAG)) == [API, INGRESS]
    floating = {ip.floating_ip_address: ip.fixed_ip_address for ip in project.network.ips()}
    assert floating == {resources["public"]["api"]: API, resources["public"]["ingress"]: INGRESS}


def test_bootstrap_leaves_the_pools_and_then_nothing_changes(project, tmp_path):
    def members():
        pools = project.load_balancer.pools()
        return sorted(len(pool.members) for pool in pools)

    described = yaml.safe_load((Path(os.environ["MOLECULE_SCENARIO_DIRECTORY"]) / "cluster-upi.yml").read_text())
    assert members() == [1, 1, 4, 4]
    running = described | {"phase": "running"}
    play("provision", tmp_path, "--skip-tags=verify", description=running)
    assert members() == [1, 1, 3, 3]
    assert play("provision", tmp_path, description=running).changed == 0

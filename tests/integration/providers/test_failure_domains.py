"""A cluster across two vCenters, their datacenters, folders and port groups."""

from types import SimpleNamespace

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._providers.vsphere import vcenter as client
from pyVmomi import vim

from lab import vcenter
from support.clusters import cluster
from support.planning import INSTALL_CONFIG

pytestmark = pytest.mark.apis

KARGS = "guestinfo.afterburn.initrd.network-kargs"


@pytest.fixture
def site(lab, driver):
    """The second vCenter goes by another name, and has the first one's paths and ids."""
    near, far = vcenter.VCenter(), vcenter.VCenter(name="vcenter2")
    near.add_folder("okd", [near.add_vm("master0", "00:50:56:80:00:10")])
    near.add_vm("master1", "00:50:56:80:00:11", datacenter="DC1")
    far.add_folder("okd", [far.add_vm("master2", "00:50:56:80:00:12")])
    near.add_folder("work", [near.add_vm("worker0", "00:50:56:80:00:20", network="NSXPG0")])
    driver.credentials = {"vsphere": vcenter.CREDENTIALS}
    homes = [(near, "okd/master0"), (near, "/DC1/vm/master1"), (far, "okd/master2"), (near, "work/worker0")]
    yield SimpleNamespace(near=near, far=far, kargs=lambda: [at.settings(path).get(KARGS) for at, path in homes])
    for simulator in (near, far):
        assert len(simulator.content.sessionManager.sessionList) == 1  # every run logged out of each
        simulator.stop()


def without_macs(**keys):
    description = cluster(dhcp="static", **keys)
    for node in description["nodes"]:
        del node["mac"]
    return description


def by_hand(site):
    domains = [
        {"name": "a", "datacenter": "DC0", "network": "DC0_DVPG0"},
        {"name": "b", "datacenter": "DC1", "folder": "/DC1/vm", "network": "DC1_DVPG0"},
        {"name": "c", "address": "localhost", "port": site.far.port, "datacenter": "DC0"},
        {"name": "d", "datacenter": "DC0", "folder": "work", "network": ["DC0_DVPG0", "DC0_NSXPG0"]},
    ]
    return without_macs(platform=site.near.platform | {"datacenter": None, "folder": "okd", "failure_domains": domains})


def imported(site, folder):
    def domain(name, server, datacenter, network, **more):
        return {"name": name, "server": server, "topology": {"datacenter": datacenter, "networks": [network], **more}}

    platform = {
        "vcenters": [
            {"server": "127.0.0.1", "port": site.near.port, "datacenters": ["DC0", "DC1"]},
            {"server": "localhost", "port": site.far.port, "datacenters": ["DC0"]},
        ],
        "failureDomains": [
            domain("a", "127.0.0.1", "DC0", "DC0_DVPG0", folder="/DC0/vm/okd"),
            domain("b", "127.0.0.1", "DC1", "DC1_DVPG0"),
            domain("c", "localhost", "DC0", "DC0_DVPG0", folder="/DC0/vm/okd"),
            domain("d", "127.0.0.1", "DC0", "DC0_NSXPG0", folder="/DC0/vm/work"),
            domain("e", "127.0.0.1", "DC0", "DC0_DVPG0", folder="/DC0/vm/work"),  # another compute cluster
        ],
    }
    config = yaml.safe_load(INSTALL_CONFIG) | {"platform": {"vsphere": platform}}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    return without_macs(install_config="config.yaml", platform={"validate_certs": False})


def of_the_platform(outcome, status="warn"):
    return [line for line in outcome.findings(status) if line.startswith(("platform.", "input.unused"))]


@pytest.mark.parametrize("source", ["install-config", "description"])
def test_each_vm_is_found_served_and_torn_down_in_its_own_domain(site, driver, tmp_path, source):
    site.near.add_vm("master0", "00:50:56:80:01:10")  # a neighbour's, outside every domain's folder
    description = by_hand(site) if source == "description" else imported(site, tmp_path)
    preview, outcome = driver.provision(description, check=True), driver.provision(description)
    assert of_the_platform(outcome) == []
    assert preview.changes == outcome.changes
    assert [line.split()[0] for line in site.kargs()] == [
        f"ip=10.0.0.{number}::10.0.0.1:255.255.255.0:{name}.okd.example.com:00-50-56-80-00-{number}:none"
        for name, number in (("master0", 10), ("master1", 11), ("master2", 12), ("worker0", 20))
    ]
    assert KARGS not in site.near.settings("master0")
    assert driver.provision(description).writes == 0
    driver.teardown(description | {"nodes": None})
    assert site.kargs() == [None] * 4


def test_verify_finds_the_same_vms_and_calls_each_vcenter(site, driver):
    outcome = driver.verify(by_hand(site) | {"nodes": [*by_hand(site)["nodes"], cluster(workers=2)["nodes"][-1]]})
    assert [line for line in outcome.faults + outcome.findings("warn") if line.startswith("platform.")] == [
        "platform.vm worker1: no such VM exists yet; create it, and run again"
    ]
    reached = str([line for line in outcome.findings("pass") if "platform.reach" in line])
    assert "127.0.0.1" in reached
    assert "localhost" in reached


def test_a_name_in_two_domains_is_an_ambiguity_that_the_node_can_settle(site, driver):
    site.far.find("/DC0/vm/okd").MoveInto([site.far.add_vm("master0", "00:50:56:80:01:10")])
    description = by_hand(site)
    said = driver.refused(description)
    assert (
        "127.0.0.1:/DC0/vm/okd/master0 (a), localhost:/DC0/vm/okd/master0 (c); set the node's `failure_domain`" in said
    )
    description["nodes"][0]["failure_domain"] = "a"
    driver.provision(description)
    description["nodes"][0]["failure_domain"] = "c"
    driver.provision(description)
    assert site.kargs()[0] is None
    assert "00-50-56-80-01-10" in site.far.settings("okd/master0")[KARGS]


def test_each_vcenter_may_have_its_own_credentials(site, driver):
    wrong = vcenter.CREDENTIALS | {"password": "wrong"}
    driver.credentials = {"vsphere": vcenter.CREDENTIALS | {"vcenters": [{"address": "localhost", **wrong}]}}
    assert "vCenter at localhost: it refused the credentials" in driver.refused(by_hand(site))
    own = [{"address": "127.0.0.1", **vcenter.CREDENTIALS}]
    driver.credentials = {"vsphere": {"vcenters": own}}
    assert "vCenter at localhost: an address, a user name and a password are needed" in driver.refused(by_hand(site))
    driver.credentials = {"vsphere": wrong | {"vcenters": [*own, {"address": "LocalHost", **vcenter.CREDENTIALS}]}}
    driver.provision(by_hand(site))
    assert all(site.kargs())


def test_a_fault_in_one_vcenter_stops_the_writes_to_all_and_names_it(site, driver, monkeypatch):
    description = by_hand(site)
    site.far.add_vm("elsewhere", "00:50:56:00:00:99")
    description["nodes"][0]["mac"] = "00:50:56:00:00:99"
    assert "localhost:/DC0/vm/elsewhere already has this MAC" in driver.refused(description)
    description = by_hand(site)
    description["platform"]["failure_domains"][1]["network"] = "DC0_DVPG0"
    assert "0 networks have this name in /DC1" in driver.refused(description)
    ask = client.VCenter.lacking
    monkeypatch.setattr(
        client.VCenter,
        "lacking",
        lambda self, needs: {"Edit": list(needs)} if "localhost" in self.name else ask(self, needs),
    )
    assert "vCenter at localhost: the user lacks Edit on /DC0/vm/okd/master2;" in driver.refused(by_hand(site))
    monkeypatch.undo()

    def breaks(*_):
        raise ConnectionResetError

    monkeypatch.setattr(vim.AuthorizationManager, "HasPrivilegeOnEntities", breaks)
    assert "vCenter at 127.0.0.1: it does not answer" in driver.refused(by_hand(site))


def test_a_nic_is_held_to_its_machine_networks_port_group_or_else_its_domains(site, driver):
    description = by_hand(site)
    read = driver.provision(description, check=True).report["resources"]["nodes"]
    for node in description["nodes"]:  # or a VM on another port group would be taken for someone else's
        node["mac"] = read[node["name"]]["mac"]
    description["platform"]["failure_domains"][3]["network"] = "DC0_DVPG0"
    (said,) = of_the_platform(driver.provision(description, check=True))
    assert "worker0: the NIC is on 127.0.0.1:/DC0/network/DC0_NSXPG0, not on DC0_DVPG0" in said
    description["nodes"][3]["ip"] = "10.0.1.20"
    description["networks"]["machine"] = ["10.0.0.0/24", {"cidr": "10.0.1.0/24", "network": "DC0_NSXPG0"}]
    assert of_the_platform(driver.provision(description, check=True)) == []
    description["nodes"][0]["ip"] = "10.0.1.10"
    (said,) = of_the_platform(driver.provision(description, check=True))
    assert "master0: the NIC is on 127.0.0.1:/DC0/network/DC0_DVPG0, not on DC0_NSXPG0" in said


def test_a_vm_that_is_looked_for_in_the_wrong_place_keeps_its_address(site, driver):
    driver.provision(by_hand(site))
    wrong_domain, wrong_folder = by_hand(site), by_hand(site)
    wrong_domain["nodes"][3]["failure_domain"] = "b"
    wrong_folder["platform"]["failure_domains"][3]["folder"] = "okd"
    for description in (wrong_domain, wrong_folder):
        assert "worker0: its VM is not where the description says, but there is 127" in driver.refused(description)
    assert all(site.kargs())

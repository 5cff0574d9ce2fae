"""A cluster across two vCenters, their datacenters, folders and port groups."""

from types import SimpleNamespace

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.checks import vsphere
from ansible_collections.day0.network.plugins.module_utils._providers.vsphere.vcenter import VCenter
from ansible_collections.day0.network.plugins.plugin_utils._engine import guard
from pyVmomi import vim

from lab import vcenter
from support.clusters import changed, cluster
from support.driver import hosts_not_booted
from support.planning import INSTALL_CONFIG
from support.timeouts import short_timeouts  # noqa: F401 (a fixture)

pytestmark = pytest.mark.apis

other_nodes = hosts_not_booted("master*", "worker*")

KARGS = "guestinfo.afterburn.initrd.network-kargs"


@pytest.fixture
def site(lab, driver, monkeypatch):
    """Start two vCenters. The second goes by another host name, and has the same paths and ids as the first."""
    monkeypatch.setattr(guard, "TIMEOUT", 0.02)  # no cluster is up here
    first, second = vcenter.VCenter(), vcenter.VCenter(name="vcenter2")
    first.add_folder("okd", [first.add_vm("master0", "00:50:56:80:00:10")])
    first.add_vm("master1", "00:50:56:80:00:11", datacenter="DC1")
    second.add_folder("okd", [second.add_vm("master2", "00:50:56:80:00:12")])
    first.add_folder("work", [first.add_vm("worker0", "00:50:56:80:00:20", network="NSXPG0")])
    driver.credentials = {"vsphere": vcenter.CREDENTIALS}
    vms = [(first, "okd/master0"), (first, "/DC1/vm/master1"), (second, "okd/master2"), (first, "work/worker0")]

    def kargs():
        return [simulator.settings(path).get(KARGS) for simulator, path in vms]

    yield SimpleNamespace(first=first, second=second, kargs=kargs)
    for simulator in (first, second):
        assert len(simulator.content.sessionManager.sessionList) == 1  # every run logged out of each
        simulator.stop()


def without_macs(**keys):
    description = cluster(dhcp="static", **keys)
    for node in description["nodes"]:
        del node["mac"]
    return description


def described(site):
    """Return a description that lists the failure domains itself."""
    domains = [
        {"name": "a", "datacenter": "DC0", "network": "DC0_DVPG0"},
        {"name": "b", "datacenter": "DC1", "folder": "/DC1/vm", "network": "DC1_DVPG0"},
        {"name": "c", "address": "localhost", "port": site.second.port, "datacenter": "DC0"},
        {"name": "d", "datacenter": "DC0", "folder": "work", "network": ["DC0_DVPG0", "DC0_NSXPG0"]},
    ]
    return without_macs(
        platform=site.first.platform | {"datacenter": None, "folder": "okd", "failure_domains": domains}
    )


def imported(site, folder):
    """Return a description that takes the failure domains from an install-config."""

    def domain(name, server, datacenter, network, **more):
        return {"name": name, "server": server, "topology": {"datacenter": datacenter, "networks": [network], **more}}

    platform = {
        "vcenters": [
            {"server": "127.0.0.1", "port": site.first.port, "datacenters": ["DC0", "DC1"]},
            {"server": "localhost", "port": site.second.port, "datacenters": ["DC0"]},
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


def platform_warnings(run):
    return [
        warning for warning in run.find(status="warn") if warning["check"].startswith(("platform.", "input.unused"))
    ]


@pytest.mark.parametrize("source", ["install-config", "description"])
def test_each_vm_is_found_served_and_torn_down_in_its_own_domain(site, driver, tmp_path, source):
    site.first.add_vm("master0", "00:50:56:80:01:10")  # someone else's, outside every domain's folder
    description = described(site) if source == "description" else imported(site, tmp_path)
    preview = driver.provision(description, check=True)
    run = driver.provision(description)
    assert platform_warnings(run) == []
    assert preview.changes == run.changes
    assert [line.split()[0] for line in site.kargs()] == [
        f"ip=10.0.0.{number}::10.0.0.1:255.255.255.0:{name}.okd.example.com:00-50-56-80-00-{number}:none"
        for name, number in (("master0", 10), ("master1", 11), ("master2", 12), ("worker0", 20))
    ]
    assert KARGS not in site.first.settings("master0")
    assert driver.provision(description).writes == 0
    driver.teardown(description | {"nodes": None})
    assert site.kargs() == [None] * 4


@pytest.mark.usefixtures("short_timeouts")
def test_verify_finds_the_same_vms_and_reaches_each_vcenter(site, driver):
    description = described(site)
    description["nodes"].append(cluster(workers=2)["nodes"][-1])
    run = driver.verify(description)
    assert [(warning["check"], warning["subjects"]) for warning in platform_warnings(run)] == [
        ("platform.vm", ["worker1"])
    ]
    assert not any(code.startswith("platform.") for code in run.codes())
    reached = str(run.find("platform.reach", status="pass"))
    assert "127.0.0.1" in reached
    assert "localhost" in reached


def test_name_in_two_domains_is_refused_until_the_node_names_its_domain(site, driver):
    site.second.find("/DC0/vm/okd").MoveInto([site.second.add_vm("master0", "00:50:56:80:01:10")])
    description = described(site)
    vms = ["127.0.0.1:/DC0/vm/okd/master0", "localhost:/DC0/vm/okd/master0"]
    driver.fails(description).one(vsphere.VMS_IN_SEVERAL_DOMAINS, subjects="master0", vms=vms, domains=["a", "c"])
    description["nodes"][0]["failure_domain"] = "a"
    driver.provision(description)
    description["nodes"][0]["failure_domain"] = "c"
    driver.provision(description)
    assert site.kargs()[0] is None
    assert "00-50-56-80-01-10" in site.second.settings("okd/master0")[KARGS]


def test_each_vcenter_may_have_its_own_credentials(site, driver):
    second = f"localhost:{site.second.port}"
    wrong = vcenter.CREDENTIALS | {"password": "wrong"}
    driver.credentials = {"vsphere": vcenter.CREDENTIALS | {"vcenters": [{"address": "localhost", **wrong}]}}
    driver.fails(described(site)).one(vsphere.CREDENTIALS_REFUSED, subjects=second)
    logins = [{"address": "127.0.0.1", **vcenter.CREDENTIALS}]
    driver.credentials = {"vsphere": {"vcenters": logins}}
    driver.fails(described(site)).one(vsphere.CREDENTIALS_MISSING, subjects=second)
    driver.credentials = {"vsphere": wrong | {"vcenters": [*logins, {"address": "LocalHost", **vcenter.CREDENTIALS}]}}
    driver.provision(described(site))
    assert all(site.kargs())


def test_error_in_one_vcenter_stops_the_writes_to_all_and_names_it(site, driver, monkeypatch):
    site.second.add_vm("elsewhere", "00:50:56:00:00:99")
    description = changed(described(site), master0={"mac": "00:50:56:00:00:99"})
    driver.fails(description).one(vsphere.MAC_IN_USE, vm="localhost:/DC0/vm/elsewhere")

    description = described(site)
    description["platform"]["failure_domains"][1]["network"] = "DC0_DVPG0"
    driver.fails(description).one(vsphere.NETWORK_NOT_FOUND, path="127.0.0.1:/DC1")

    def missing_on_the_second(self, needed):
        return {"Edit": list(needed)} if "localhost" in self.endpoint else {}

    with monkeypatch.context() as patch:
        patch.setattr(VCenter, "missing_privileges", missing_on_the_second)
        error = driver.fails(described(site)).one(vsphere.PRIVILEGE_MISSING, vcenter=f"localhost:{site.second.port}")
    assert error["subjects"] == ["/DC0/vm/okd/master2"]

    def reset_connection(*_):
        raise ConnectionResetError

    monkeypatch.setattr(vim.AuthorizationManager, "HasPrivilegeOnEntities", reset_connection)
    driver.fails(described(site)).one(vsphere.UNREACHABLE, subjects=f"127.0.0.1:{site.first.port}")


def test_nic_is_held_to_the_port_group_of_its_machine_network_or_else_of_its_domain(site, driver):
    def wrong_port_groups():
        warnings = platform_warnings(driver.provision(description, check=True))
        assert all(warning["check"] == "platform.port_group" for warning in warnings)
        return [(*found["subjects"], found["fields"]["actual"], *found["fields"]["described"]) for found in warnings]

    description = described(site)
    for node in description["nodes"]:  # or a VM on another port group would be taken for someone else's
        node["mac"] = f"00:50:56:80:00:{node['ip'][-2:]}"
    description["platform"]["failure_domains"][3]["network"] = "DC0_DVPG0"
    assert wrong_port_groups() == [("worker0", "127.0.0.1:/DC0/network/DC0_NSXPG0", "DC0_DVPG0")]
    description["nodes"][3]["ip"] = "10.0.1.20"
    description["networks"]["machine"] = ["10.0.0.0/24", {"cidr": "10.0.1.0/24", "network": "DC0_NSXPG0"}]
    assert wrong_port_groups() == []
    description["nodes"][0]["ip"] = "10.0.1.10"
    assert wrong_port_groups() == [("master0", "127.0.0.1:/DC0/network/DC0_DVPG0", "DC0_NSXPG0")]


def test_vm_that_is_looked_for_in_the_wrong_place_keeps_its_address(site, driver):
    driver.provision(described(site))
    wrong_domain, wrong_folder = described(site), described(site)
    wrong_domain["nodes"][3]["failure_domain"] = "b"
    wrong_folder["platform"]["failure_domains"][3]["folder"] = "okd"
    for description in (wrong_domain, wrong_folder):
        driver.fails(description).one(vsphere.VM_ELSEWHERE, subjects="worker0", vms=["127.0.0.1:/DC0/vm/work/worker0"])
    assert all(site.kargs())

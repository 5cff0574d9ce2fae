"""Which Proxmox guest and NIC each node is, and when the NIC may be changed."""

from contextlib import closing

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import common
from ansible_collections.day0.network.plugins.module_utils._core.checks import proxmox as checks

from doubles.proxmox import PASSWORD
from support.driver import hosts_not_booted
from support.proxmox import Api, Fake
from support.proxmox_site import (
    K3S,
    ONLY_CLOUD_INIT,
    ONLY_NICS,
    ONLY_SDN,
    WORKER,
    ExistingSite,
    NewSite,
    site_fixture,
)

pytestmark = pytest.mark.proxmox

other_nodes = hosts_not_booted("master*", "worker*")

site = site_fixture(ExistingSite)
new_site = site_fixture(NewSite)


# Finding the guests.


def test_missing_vm_is_waited_for_and_then_found_by_id_and_nic(new_site, driver):
    pve, description = new_site.pve, new_site.description(workers=2, dhcp="proxmox")
    assert driver.provision(description).subjects(common.VM_NOT_CREATED) == ["worker1"]

    pve.add_vm(200, "worker1", net0="virtio=BC:24:11:00:00:AA,bridge=vmbr0")
    second_nic = "virtio=BC:24:11:00:00:CC,bridge=vmbr9"
    pve.add_vm(201, "worker1", net0="virtio=BC:24:11:00:00:bb,bridge=vmbr0", net1=second_nic)
    assert driver.fails(description).subjects(checks.SEVERAL_VMS, vms=["worker1 (200)", "worker1 (201)"]) == ["worker1"]
    description["nodes"][-1]["vm"] = 201
    assert driver.fails(description).subjects(checks.NIC_UNCLEAR, nics=["net0", "net1"]) == ["worker1"]

    description["nodes"][-1]["nic"] = "net0"
    run = driver.provision(description)
    assert run.report["resources"]["nodes"]["worker1"]["mac"] == "bc:24:11:00:00:bb"
    assert [mapping["ip"] for mapping in pve.mappings if mapping["mac"] == "BC:24:11:00:00:bb"] == ["10.0.0.21"]
    assert not new_site.api.allows("worker1", "10.0.0.99", 10250)
    assert "dhcp.limits" in run.codes("warn")
    assert driver.provision(description).writes == 0


def test_container_is_a_node_like_any_other(site, driver):
    line = "name=eth0,bridge=vmbr0,gw=10.0.0.1,hwaddr=BC:24:11:00:00:21,ip=10.0.0.21/24,type=veth"
    site.pve.add_container(121, "worker1", net0=line)
    site.pve.add_container(122, "master0")  # a VM of that name comes first
    site.pve.without_statistics = {"pve1"}
    site.set_options("/cluster", enable=1)
    description = site.description({"vlan": 7}, workers=2, dhcp="external")
    description["nodes"][-1] |= {"ip": None, "nic": "eth0"}
    run = driver.provision(description)
    assert run.report["resources"]["nodes"]["worker1"]["mac"] == "bc:24:11:00:00:21"
    assert set(site.config(121)["net0"].split(",")) == {*line.split(","), "tag=7", "firewall=1"}
    site.pve.without_statistics = set()
    assert site.packets.guards_kubelet("worker1")
    assert site.packets.enters("worker0", "10.0.0.21", 10250)
    driver.teardown(description)
    assert site.config(121)["net0"] == line


def test_container_is_provisioned_on_fakepve(site, driver):
    """Check our reading of the containers' API against fakepve, which others wrote from the same source."""
    with closing(Fake()) as fake:
        line = "name=eth0,bridge=vmbr0,hwaddr=BC:24:11:00:00:10,ip=dhcp,type=veth"
        fake.pve.add_ct(110, "master0", config={"net0": line})
        api = Api(fake.platform)
        description = site.description(fake.platform, distribution="k3s", version=None, dhcp="cloud_init")
        del description["nodes"][1:]
        driver.credentials = {"proxmox": {"user": "day0@pve", "password": PASSWORD}}
        before = api.snapshot()
        driver.provision(description)
        config = api("GET", api.vm_paths()["master0"] + "/config")
        assert {"ip=10.0.0.10/24", "gw=10.0.0.1", "firewall=1"} <= set(config["net0"].split(","))
        assert [api.allows("master0", source, 22) for source in ("10.0.0.1", "10.0.0.99")] == [True, False]
        driver.teardown(description)
        assert api.snapshot() == before


# Someone else's guest with a node's name.


@pytest.mark.parametrize(
    "keys", [K3S | {"dhcp": "cloud_init"}, {"dhcp": "external"}, {"dhcp": "none"}], ids=lambda keys: keys["dhcp"]
)
@pytest.mark.parametrize(
    ("config", "check", "actual"),
    [
        ({"ipconfig0": "ip=10.0.0.70/24"}, checks.VM_WITH_OTHER_ADDRESS, ["10.0.0.70"]),
        ({"net0": "virtio=BC:24:11:00:07:00,bridge=vmbr9,tag=50"}, checks.VM_ON_OTHER_NETWORK, "vmbr9 VLAN 50"),
    ],
    ids=["other address", "other network"],
)
def test_doubtful_guest_is_refused_until_the_node_gives_its_id(site, driver, keys, config, check, actual):
    site.config(120).update(config)
    description = site.description({"bridge": "vmbr0"}, **keys)
    for force in (False, True):
        run = driver.fails(description, force=force)
        assert run.find(check, vm="worker0 (120)", actual=actual)
        assert run.subjects(status="fail") == ["worker0"]
    description["nodes"][-1]["vm"] = 120
    run = driver.attempt("provision", description)
    assert run.changes
    assert "platform.vm" not in run.codes()


def test_new_vm_is_moved_by_name_and_one_that_has_been_in_use_is_not(site, driver):
    driver.provision(site.description({"bridge": "vmbr5"}, **ONLY_NICS))
    site.pve.add_vm(121, "worker1", net0="virtio=BC:24:11:00:00:21,bridge=vmbr0")
    description = site.description({"bridge": "vmbr5"}, workers=2, **ONLY_NICS)
    assert "worker1 (121) net0.bridge" in str(driver.provision(description, check=True).changes)
    site.run_once(121)
    driver.fails(description).one(checks.VM_USED_ON_OTHER_NETWORK, actual="vmbr0", described="vmbr5")
    description["nodes"][-1]["mac"] = "02:00:00:00:00:21"
    on_its_own_bridge = description | {"platform": site.pve.platform | {"bridge": "vmbr0"}}
    driver.fails(on_its_own_bridge).one(checks.VM_USED_WITH_OTHER_MAC, actual="bc:24:11:00:00:21")
    description["nodes"][-1]["mac"] = "bc:24:11:00:00:21"
    driver.provision(description)
    assert "bridge=vmbr5" in site.config(121)["net0"]


def test_vms_of_other_cluster_are_refused_until_it_is_torn_down(site, driver):
    first = site.description()
    driver.provision(first)
    assert driver.fails(first | {"name": "copy"}).find(checks.VM_OF_OTHER_CLUSTER, owner="okd.example.com")
    driver.teardown(first, force=True)
    driver.provision(first | {"name": "copy"})


# Changing NICs.


def test_each_nic_gets_the_bridge_and_tag_of_its_machine_network(new_site, driver):
    machine = [
        {"cidr": "10.0.0.0/24", "vlan": 7},
        {"cidr": "10.0.1.0/24", "vlan": 8, "network": "vmbr1"},
        {"cidr": "10.0.2.0/24"},
    ]
    description = new_site.description(networks={"machine": machine}, **ONLY_NICS)
    description["nodes"][1]["ip"] = "10.0.1.11"
    description["nodes"][2]["ip"] = "10.0.2.12"

    def nics():
        return [new_site.config(vmid)["net0"].partition(",")[2] for vmid in (110, 111, 112)]

    before = nics()
    driver.provision(description)
    assert nics() == ["bridge=vmbr0,queues=4,tag=7", "bridge=vmbr1,queues=4,tag=8", "bridge=vmbr0,queues=4"]
    assert driver.provision(description).writes == 0
    driver.teardown(description)
    assert nics() == before


def test_nic_of_stopped_vm_is_corrected_and_that_of_running_vm_is_never_replugged(new_site, driver):
    new_site.pve.vms[111]["status"] = "running"
    description = new_site.description({"bridge": "vmbr1", "vlan": 7}, dhcp="external", phase="install")
    description["nodes"][0]["mac"] = "02:00:00:00:00:10"
    description["nodes"][1] |= {"mac": "02:00:00:00:00:11", "vm": 111}
    assert "networks.admin" in driver.refused(description | {"networks": {"machine": "10.0.0.0/24"}})
    run = driver.attempt("provision", description)
    assert run.subjects("platform.nic", status="fail") == ["master1"]
    assert "net0.mac BC:24:11:00:00:11, not 02:00:00:00:00:11" in str(run.errors)
    assert new_site.config(110)["net0"] == "virtio=02:00:00:00:00:10,bridge=vmbr1,firewall=1,queues=4,tag=7"
    assert new_site.config(111)["net0"] == "virtio=BC:24:11:00:00:11,bridge=vmbr0,firewall=1,queues=4"
    driver.teardown(description | {"nodes": None})
    assert new_site.config(110)["net0"] == "virtio=02:00:00:00:00:10,bridge=vmbr0,queues=4"
    assert not new_site.pve.vms[111]["replugged"]


def test_vm_that_has_only_just_started_counts_as_running(site, driver):
    site.pve.boot(120)
    site.pve.stale_status[120] = "stopped"
    description = site.description({"bridge": "vmbr5"}, **ONLY_NICS)
    description["nodes"][-1]["vm"] = 120
    assert driver.attempt("provision", description).subjects("platform.nic", status="fail") == ["worker0"]
    assert ["vmbr5" in site.config(vmid)["net0"] for vmid in (110, 120)] == [True, False]


def test_mac_of_a_container_is_not_given_to_a_node(site, driver):
    description = site.description(**ONLY_SDN)
    description["nodes"][0]["mac"] = "bc:24:11:00:03:00"
    driver.fails(description).one(checks.MAC_IN_USE, subjects="bc:24:11:00:03:00", vm="pihole (300)")


def test_new_mac_for_cloud_init_vm_that_has_run_needs_force(site, driver):
    description = site.description(phase="install", **ONLY_NICS)
    description["nodes"][0] |= {"vm": 110, "mac": "02:00:00:00:00:10"}
    assert driver.provision(description, check=True).changes
    site.run_once(110)
    driver.fails(description).one("platform.first_boot", subjects="master0 (110)")
    site.config(110)["cicustom"] = "meta=local:snippets/meta.yml"  # which fixes the instance id
    assert driver.provision(description).changes


@pytest.mark.parametrize("keys", [ONLY_CLOUD_INIT, {"dhcp": "proxmox"}, {}], ids=["cloud_init", "sdn", "firewall"])
def test_locked_guest_is_refused_only_if_it_would_change(site, driver, keys):
    site.config(120).update(lock="backup", net0="virtio=BC:24:11:00:00:20,bridge=vmbr0")
    assert driver.fails(site.description(**keys)).subjects(checks.GUEST_LOCKED, lock="backup") == ["worker0 (120)"]
    del site.config(120)["lock"]
    driver.provision(site.description(**keys))
    site.config(120)["lock"] = "backup"
    assert driver.provision(site.description(**keys)).changes == []


def test_pending_change_is_kept_and_not_taken_to_be_active(site, driver):
    site.set_options("/cluster", enable=1)
    site.config(120).update(hotplug="disk", net0="virtio=BC:24:11:00:00:20,bridge=vmbr0")
    site.pve.boot(120)
    site.api("PUT", f"{WORKER}/config", net0="virtio=BC:24:11:00:00:99,bridge=vmbr0")
    description = site.description(dhcp="external")
    run = driver.attempt("provision", description)
    assert run.report["resources"]["nodes"]["worker0"]["mac"] == "bc:24:11:00:00:20"
    assert "pending change to net0" in run.find("platform.nic", status="fail", subjects="worker0")[0]["message"]
    run.one("security_groups.restart", status="warn", subjects="worker0 (120)")
    assert driver.attempt("provision", description).changes == []

    verified = driver.verify(description | {"endpoints": None})
    assert verified.subjects("platform.nic", status="fail") == ["worker0"]
    assert verified.subjects("security_groups.inert", status="fail") == ["worker0"]

    site.pve.boot(120)
    assert site.config(120)["net0"] == "virtio=BC:24:11:00:00:99,bridge=vmbr0,firewall=1"
    assert site.packets.guards_kubelet("worker0")

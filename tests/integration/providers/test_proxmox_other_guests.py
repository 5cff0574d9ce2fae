"""A run on Proxmox leaves other people's guests intact, and does not damage the nodes' own by accident."""

import copy
from contextlib import closing

import pytest

from doubles import proxmox
from doubles.proxmox_guests import DRIVE
from doubles.proxmox_hosts import FIRST_TASK_TIME
from support.acceptance import names
from support.api_server import serve_api
from support.proxmox_packets import link_local
from support.proxmox_site import MASTER, TOP, Site

pytestmark = [pytest.mark.proxmox, pytest.mark.usefixtures("lab")]  # a teardown probes the API's address
CLOUD_INIT = {"distribution": "k3s", "version": None, "endpoints": None, "load_balancer": None, "dhcp": "cloud_init"}
SWITCH = {"security_groups": {"provider": "proxmox", "enable_datacenter": True}, "networks": {"admin": "127.0.0.1"}}
NAT_BRIDGE = {"iface": "vmbr1", "type": "bridge", "address": "10.10.10.1", "bridge_ports": ""}
ZONE_RULE = "iptables -t raw -I PREROUTING -i fwbr+ -j CT --zone 1"


@pytest.fixture
def site(request, driver):
    driver.credentials = {"proxmox": proxmox.TOKEN}
    with closing(Site(*getattr(request, "param", (9,)))) as found:
        yield found


def on_bridge(description, bridge):
    return description | {"platform": description["platform"] | {"bridge": bridge}}


def run_once(site, vmid):
    site.pve.boot(vmid)
    site.pve.stop(vmid)


@pytest.mark.parametrize("keys", [CLOUD_INIT, {"dhcp": "external"}, {"dhcp": "none"}], ids=lambda keys: keys["dhcp"])
@pytest.mark.parametrize(
    ("config", "sign"),
    [
        ({"ipconfig0": "ip=10.0.0.70/24"}, "it has the IP address 10.0.0.70, not 10.0.0.20"),
        ({"net0": "virtio=BC:24:11:00:07:00,bridge=vmbr9,tag=50"}, "it is on vmbr9 VLAN 50, unlike the other nodes"),
    ],
)
def test_a_namesake_is_refused_until_the_node_gives_its_id(site, driver, keys, config, sign):
    site.config(120).update(config)
    description = on_bridge(site.description(**keys), "vmbr0")
    for force in (False, True):
        faults = driver.refused(description, force=force)
        assert f"worker0 (120) has this node's name, but may be someone else's: {sign}" in faults
        assert "master" not in faults
    description["nodes"][-1]["vm"] = 120
    outcome = driver.attempt("provision", description)
    assert outcome.changes
    assert "someone else's" not in str(outcome.faults)


def test_new_vms_are_moved_by_name_and_one_that_has_been_in_use_is_not(site, driver):
    description = on_bridge(site.description(dhcp="external", security_groups="none"), "vmbr5")
    driver.provision(description)
    site.pve.add_vm(121, "worker1", net0="virtio=BC:24:11:00:00:21,bridge=vmbr0")
    description = on_bridge(site.description(dhcp="external", security_groups="none", workers=2), "vmbr5")
    assert "worker1 (121) net0.bridge" in str(driver.provision(description, check=True).changes)
    run_once(site, 121)
    assert "it has been in use on vmbr0, and the description says vmbr5" in driver.refused(description)
    description["nodes"][-1]["mac"] = "02:00:00:00:00:21"
    assert "in use with the MAC bc:24:11:00:00:21" in driver.refused(on_bridge(description, "vmbr0"))
    description["nodes"][-1]["mac"] = "bc:24:11:00:00:21"
    driver.provision(description)
    assert "bridge=vmbr5" in site.config(121)["net0"]


def test_another_clusters_vms_are_refused_until_it_is_torn_down(site, driver):
    first = site.description()
    driver.provision(first)
    assert "it belongs to the cluster okd.example.com" in driver.refused(first | {"name": "copy"})
    driver.teardown(first, force=True)
    driver.provision(first | {"name": "copy"})


def test_cloud_init_of_a_vm_that_has_run_changes_only_with_force(site, driver):
    description = site.description(**CLOUD_INIT, security_groups="none")
    assert "first_boot" not in str(driver.provision(description).report["findings"])
    run_once(site, 120)
    site.pve.vms[120]["node"] = "pve2"  # its start is in the log of the host that it has left
    assert driver.provision(description).changes == []
    description["networks"]["nameservers"] = "10.0.0.3"
    for command in ("provision", "teardown"):
        assert driver.refused(description, command).startswith("dhcp.first_boot worker0 (120): ")
    driver.provision(description, force=True)
    assert site.config(120)["nameserver"] == "10.0.0.3"


def test_a_new_mac_for_a_cloud_init_vm_that_has_run_needs_force(site, driver):
    description = site.description(dhcp="external", security_groups="none", phase="install")
    description["nodes"][0] |= {"vm": 110, "mac": "02:00:00:00:00:10"}
    assert driver.provision(description, check=True).changes
    run_once(site, 110)
    assert "platform.first_boot master0 (110): " in driver.refused(description)
    site.config(110)["cicustom"] = "meta=local:snippets/meta.yml"  # which fixes the instance id
    assert driver.provision(description).changes


@pytest.mark.parametrize(
    ("tasks", "created", "has_run"),
    [
        ([("qmstart", "120", "start failed: out of memory")], None, False),
        ([("qmstart", "120", "OK"), ("qmdestroy", "120", "OK"), ("qmclone", "900", "OK")], None, False),
        ([("qmdestroy", "120", "OK"), ("qmstart", "120", "OK"), *[("vzdump", "", "OK")] * 60], None, True),
        ([("qmrestore", "120", "OK")], None, True),
        ([("vzdump", "", "OK")], FIRST_TASK_TIME - 1000, True),
        ([("qmclone", "900", "OK")], FIRST_TASK_TIME - 1000, False),
    ],
)
def test_the_task_log_tells_whether_a_vm_has_run(site, driver, tasks, created, has_run):
    for kind, subject, outcome in tasks:
        site.pve.add_task("pve1", kind, subject, "root@pam", outcome)
    if created:
        site.config(120)["meta"] = f"creation-qemu=9.0.2,ctime={created}"
    outcome = driver.attempt("provision", site.description(**CLOUD_INIT, security_groups="none"), check=True)
    assert [fault.partition(":")[0] for fault in outcome.faults] == (
        ["dhcp.first_boot worker0 (120)"] if has_run else []
    )


def test_a_vm_that_has_only_just_started_counts_as_running(site, driver):
    site.pve.boot(120)
    site.pve.stale_status[120] = "stopped"
    description = on_bridge(site.description(dhcp="external", security_groups="none"), "vmbr5")
    description["nodes"][-1]["vm"] = 120
    names(driver.attempt("provision", description), r"the running VM worker0 \(120\)")
    assert ["vmbr5" in site.config(vmid)["net0"] for vmid in (110, 120)] == [True, False]


@pytest.mark.parametrize("keys", [CLOUD_INIT | {"security_groups": "none"}, {"dhcp": "proxmox"}, {}])
def test_a_locked_guest_is_refused_before_any_write(site, driver, keys):
    site.config(120).update(lock="backup", net0="virtio=BC:24:11:00:00:20,bridge=vmbr0")
    assert "worker0 (120) is locked (backup)" in driver.refused(site.description(**keys))
    del site.config(120)["lock"]
    driver.provision(site.description(**keys))
    site.config(120)["lock"] = "backup"
    assert driver.provision(site.description(**keys)).changes == []


def test_the_switch_is_refused_while_it_would_cut_off_guests_behind_nat(site, driver):
    bridge = copy.deepcopy(NAT_BRIDGE)
    site.pve.hosts["pve1"].interfaces.append(bridge)
    site.pve.add_vm(700, "shop", "running", net0="virtio=BC:24:11:00:07:00,bridge=vmbr1,firewall=1")
    site.pve.add_vm(701, "unfiltered", net0="virtio=BC:24:11:00:07:01,bridge=vmbr1", **DRIVE)
    description = site.description(**SWITCH)
    assert f"would lose their way out: shop (700); Run `{ZONE_RULE}` on pve1" in driver.refused(description)
    names(driver.provision(description, force=True, check=True), r"closes vmbr1 on pve1: .*shop \(700\)", "warn")

    site.pve.grants["full"] = {"/": set(proxmox.ROLE) - {"SDN.Audit", "SDN.Use"}}
    assert "SDN.Audit on /sdn/zones/localnetwork" in driver.refused(description)
    site.pve.grants["full"] = {"/": proxmox.ROLE}

    for harmless in ({"bridge_ports": "eno2"}, {"address": None}, {"options": [f"post-up   {ZONE_RULE}"]}):
        bridge.update(NAT_BRIDGE | harmless)
        assert driver.provision(description, check=True).changes
    del bridge["options"]
    site.options("/nodes/pve1", nftables=1)
    assert driver.provision(description, check=True).changes


def test_nodes_behind_nat_get_no_firewall_that_would_cut_them_off(site, driver):
    site.options("/cluster", enable=1)
    site.pve.hosts["pve1"].interfaces.append(bridge := dict(NAT_BRIDGE))
    site.config(120)["net0"] = "virtio=BC:24:11:00:00:20,bridge=vmbr0"
    description = on_bridge(site.description(dhcp="external"), "vmbr1")  # the run would also move it there
    assert "would lose their way out: worker0 (120)" in driver.refused(description)
    bridge["options"] = [f"post-up {ZONE_RULE}"]
    driver.provision(description)
    assert "firewall=1" in site.config(120)["net0"]


def test_someones_unapplied_vnet_blocks_neither_the_switch_nor_a_teardown(site, driver):
    site.api("POST", "/cluster/sdn/zones", zone="draft", type="simple")
    site.api("POST", "/cluster/sdn/vnets", vnet="draft", zone="draft")
    driver.provision(site.description(**SWITCH))
    driver.teardown(site.description(**SWITCH))
    assert site.api("GET", f"{TOP}/groups") == []


@pytest.mark.parametrize("site", [(9, 2, 0)], indirect=True)
def test_someones_pending_routing_policy_is_not_applied(site, driver):
    site.pve.routing_policy["prefix-lists"].append({"id": "upstream", "state": "new"})
    site.pve.routing_policy["route-maps/entries"].append({"state": "new", "pending": {"route-map-id": "export"}})
    description = site.description(dhcp="proxmox", security_groups="none")
    assert "pending changes: prefix list upstream, route map export" in driver.refused(description)
    site.api("PUT", "/cluster/sdn")
    driver.provision(description)


def test_an_address_filter_keeps_the_link_local_address_under_nftables(site, driver):
    site.options("/cluster", enable=1)
    site.options("/nodes/pve1", nftables=1)
    site.options(MASTER, ipfilter=1)
    driver.provision(site.description())
    sources = (link_local("BC:24:11:00:00:10"), "fe80::1234")
    assert [site.packets.leaves("master0", source) for source in sources] == [True, False]


def test_no_rules_are_written_by_default_while_the_datacenters_firewall_is_off(site, driver):
    description, before = site.description(security_groups=None, endpoints=None), site.api.snapshot()
    outcome = driver.provision(description)
    assert (outcome.changes, site.api.snapshot()) == ([], before)
    (said,) = (line for line in outcome.findings("warn") if line.startswith("security_groups"))
    assert "no rules are written; To filter the nodes, set `security_groups: {provider: proxmox, enable_" in said
    assert "security_groups" not in str(driver.verify(description).faults)

    site.options("/cluster", enable=1)
    driver.provision(description)
    assert not site.packets.enters("worker0", "10.0.0.99", 10250)


def test_existing_rules_are_maintained_while_the_datacenters_firewall_is_off(site, driver):
    before = site.api.snapshot()
    driver.provision(site.description())
    description = site.description(security_groups=None, endpoints=None)
    description["nodes"][0]["ip"] = "10.0.0.30"
    driver.provision(description)
    assert "security_groups" not in str(driver.verify(description).faults)
    site.options("/cluster", enable=1)
    assert [site.packets.enters("worker0", source, 10250) for source in ("10.0.0.30", "10.0.0.10")] == [True, False]
    site.options("/cluster", delete="enable")
    driver.teardown(description, force=True)
    assert site.api.snapshot() == before


def test_a_stated_firewall_is_not_ready_until_it_is_active(site, driver):
    description = site.description(endpoints=None)
    outcome = driver.attempt("provision", description, sections=["security_groups", "verify"])
    assert outcome.changes
    assert outcome.verdict == "not_ready"
    names(driver.verify(description), "security_groups.inert master0")
    site.options("/cluster", enable=1)
    assert "security_groups" not in str(driver.verify(description).faults)


def test_the_firewall_starts_to_filter_a_running_cluster_only_with_force(site, driver, boot):
    site.options("/cluster", enable=1)
    site.pve.boot(110)
    description = site.description(security_groups=None)
    (host,) = boot("services")
    assert driver.provision(description, check=True).changes
    serve_api(host, "api")
    assert "would start to filter these running VMs" in driver.refused(description)
    driver.provision(description, force=True)
    site.pve.add_vm(121, "worker1", "running", net0="virtio=BC:24:11:00:00:21,bridge=vmbr0")
    assert driver.provision(site.description(security_groups=None, workers=2)).changes

"""DHCP from Proxmox's SDN, whose apply reloads the network of every host."""

import json

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import proxmox_sdn as checks

from support.proxmox_site import ONLY_SDN, ExistingSite, on_releases, site_fixture

pytestmark = pytest.mark.proxmox

site = site_fixture(ExistingSite)
both_versions = on_releases((8,), (9,))


@both_versions
def test_sdn_is_applied_once_and_its_lock_is_always_released(site, driver):
    pve, description = site.pve, site.description(**ONLY_SDN)
    pve.failures = [("PUT /cluster/sdn$", 500, "it broke", False)]
    assert "it broke" in str(driver.attempt("provision", description).errors)
    assert pve.sdn_lock is None
    driver.provision(description)
    assert (pve.applies, pve.sdn_lock) == (1, None)


def test_new_mapping_for_a_running_vm_asks_for_a_restart(site, driver):
    description = site.description(**ONLY_SDN)
    driver.provision(description)
    site.pve.vms[120]["status"] = "running"
    description["nodes"][-1]["ip"] = "10.0.0.9"
    driver.provision(description).one(checks.MAPPING_NEEDS_RESTART, status="warn", subjects="worker0 (120)")


def test_vms_on_two_hosts_are_refused(site, driver):
    site.pve.vms[110]["node"] = "pve2"
    driver.fails(site.description(**ONLY_SDN)).one(checks.VMS_ON_SEVERAL_HOSTS, hosts=["pve1", "pve2"])


def test_vnet_is_not_deleted_while_a_container_uses_it(site, driver):
    driver.provision(site.description(**ONLY_SDN))
    (vnet,) = site.pve.running["vnet"]
    site.config(300)["net0"] = site.config(300)["net0"].replace("vmbr0", vnet)
    run = driver.fails(site.description(**ONLY_SDN), "teardown")
    run.one(checks.VNET_IN_USE, subjects=vnet, guests=["pihole (300)"])


@both_versions
def test_apply_is_refused_without_dnsmasq_or_over_a_staged_change(site, driver):
    description, other_host = site.description(**ONLY_SDN), site.pve.hosts["pve2"]
    other_host.has_dnsmasq, other_host.staged = False, "+auto vmbr7\n+wpa-psk canary"
    run = driver.fails(description)
    run.one(checks.DNSMASQ_MISSING, subjects="pve2")
    run.one(checks.STAGED_INTERFACE_CHANGES, subjects="pve2")
    assert "canary" not in json.dumps(run.report)

    other_host.has_dnsmasq, other_host.staged = True, ""
    driver.provision(description)
    other_host.staged = "+auto vmbr7"
    assert driver.provision(description).changes == []
    driver.fails(description, "teardown").one(checks.STAGED_INTERFACE_CHANGES, subjects="pve2")
    assert other_host.activated == ""


@on_releases((9, 2, 0))
def test_pending_routing_policy_of_someone_else_is_not_applied(site, driver):
    site.pve.routing_policy["prefix-lists"].append({"id": "upstream", "state": "new"})
    site.pve.routing_policy["route-maps/entries"].append({"state": "new", "pending": {"route-map-id": "export"}})
    description = site.description(**ONLY_SDN)
    pending = driver.fails(description).subjects(checks.OTHER_PENDING_CHANGES)
    assert pending == ["prefix list upstream", "route map export"]
    site.api("PUT", "/cluster/sdn")
    driver.provision(description)


@both_versions
def test_failed_reload_fails_each_run_until_the_bridge_is_there(site, driver):
    description, host = site.description(**ONLY_SDN), site.pve.hosts["pve1"]
    host.reload_error = "command 'ifreload -a' failed: exit code 1"
    for _ in range(2):
        error = driver.attempt("provision", description).one(checks.RELOAD_FAILED, subjects="pve1")
        assert error["fields"]["status"] == host.reload_error
    host.reload_error, host.starts_reloads = "", False
    driver.attempt("provision", description).one(checks.RELOAD_NOT_SEEN, subjects="pve1")
    host.starts_reloads = True
    assert driver.provision(description).changes
    assert (host.bridges, site.pve.sdn_lock) == (set(site.pve.running["vnet"]), None)
    assert driver.provision(description).changes == []


def test_vm_leaves_its_vlan_for_the_vnet_and_returns_to_it(site, driver):
    site.config(120)["net0"] += ",tag=20,trunks=21;22"
    before = site.config(120)["net0"]
    description = site.description({"vlan": 20}, **ONLY_SDN)
    description["nodes"][-1]["vm"] = 120
    assert "vlan" in driver.provision(description).one("input.unused_key", status="warn")["subject"]
    assert driver.provision(description).changes == []
    site.run_once(120)  # the double refuses to start a VM with a tag on this vnet
    driver.teardown(description)
    assert site.config(120)["net0"] == before


def test_snat_is_kept_unless_it_is_stated_and_its_absence_is_a_warning(site, driver):
    def snat_and_warning(**keys):
        run = driver.provision(site.description(security_groups="none", dhcp={"provider": "proxmox", **keys}))
        (subnet,) = site.pve.running["subnet"].values()
        assert "dhcp.host_firewall" not in run.codes("warn")
        return subnet.get("snat"), "dhcp.way_out" in run.codes("warn")

    assert snat_and_warning() == (None, True)
    assert snat_and_warning(snat=True) == (1, False)
    assert snat_and_warning() == (1, False)
    assert snat_and_warning(snat=False) == (None, False)


def test_host_firewall_that_would_drop_dhcp_needs_a_rule_or_force(site, driver):
    description = site.description(**ONLY_SDN)
    site.set_options("/cluster", enable=1)
    driver.fails(description).one(checks.HOST_FIREWALL_DROPS_DHCP, subjects="pve1")
    driver.provision(description, force=True).one(checks.HOST_FIREWALL_DROPS_DHCP, status="warn", subjects="pve1")
    site.add_rule("/nodes/pve1", proto="udp", dport="53,67")
    assert not driver.provision(description).find(checks.HOST_FIREWALL_DROPS_DHCP)


@on_releases((8, 1, 3))
def test_old_release_that_lists_no_dnsmasq_and_allocates_at_any_change_gets_the_right_mappings(site, driver):
    site.config(120)["net0"] = site.config(120)["net0"].replace(",firewall=1", "")
    assert driver.provision(site.description(**ONLY_SDN)).find(checks.DNSMASQ_UNKNOWN, status="warn")
    driver.provision(site.description(dhcp="proxmox"))
    site.run_once(120)
    assert site.pve.ethers["BC:24:11:00:00:20"] == ["10.0.0.20"]
    driver.teardown(site.description(dhcp="proxmox"))
    assert site.pve.mappings == []

"""The IP addresses that cloud-init gives to Proxmox VMs: read, compared, written and restored."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import proxmox as checks
from ansible_collections.day0.network.plugins.module_utils._providers.proxmox.firewall import ProxmoxFirewallProvider

from support.clusters import dual_stack
from support.driver import hosts_not_booted
from support.proxmox_site import K3S, MASTER, NUMBERS, ONLY_CLOUD_INIT, ExistingSite, run_provider, site_fixture

pytestmark = pytest.mark.proxmox

other_nodes = hosts_not_booted("master*", "worker*")


class SiteWithAddresses(ExistingSite):
    """The datacenter's firewall is on, and each VM already has its node's IP address."""

    def add_guests(self):
        super().add_guests()
        self.set_options("/cluster", enable=1)
        for number in NUMBERS.values():
            self.config(100 + number)["ipconfig0"] = f"ip=10.0.0.{number}/24,gw=10.0.0.1"


site = site_fixture(SiteWithAddresses)
site_without_addresses = site_fixture(ExistingSite)


def without_addresses(description):
    return description | {"nodes": [node | {"ip": None} for node in description["nodes"]]}


def address_errors(run, node):
    return " ".join(error["message"] for error in run.find("platform.address", status="fail", subjects=node))


# Reading.


@pytest.mark.parametrize("dhcp", ["none", None])
def test_node_without_an_ip_gets_that_of_its_vm(site, driver, dhcp):
    site.set_options(MASTER, ipfilter=1)
    site.config(110)["ipconfig0"] += ",ip6=fd00:99::10/64"  # in no machine network
    description = without_addresses(site.description(**K3S, dhcp=dhcp))
    assert "node.address" not in driver.provision(description).codes("warn")
    assert [site.packets.enters("worker0", source, 10250) for source in ("10.0.0.11", "10.0.0.99")] == [True, False]
    assert [site.packets.leaves("master0", source) for source in ("10.0.0.10", "10.0.0.11")] == [True, False]
    assert "fd00" not in str(site.pve.firewalls)
    assert driver.provision(site.description(**K3S, dhcp=dhcp)).changes == []
    assert "security_groups.flow" in driver.verify(description).codes("pass")


@pytest.mark.parametrize(
    "config",
    [
        {"ipconfig0": "ip=dhcp"},
        {"ide2": "none,media=cdrom"},
        {"cicustom": "network=local:snippets/net.yml"},
        {"ipconfig0": "ip=192.0.2.20/24"},
    ],
    ids=["dhcp", "no drive", "snippet", "outside the machine network"],
)
def test_vm_without_a_usable_address_leaves_its_node_without_one(site, driver, config):
    site.config(120).update(config)
    assert driver.fails(without_addresses(site.description(**K3S))).subjects("node.address") == ["worker0"]


def test_address_that_two_vms_have_is_refused_like_a_written_one(site, driver):
    site.config(120)["ipconfig0"] = "ip=10.0.0.10/24"
    errors = driver.fails(without_addresses(site.description(**K3S))).errors
    assert any("master0, worker0" in error and "10.0.0.10" in error for error in errors)


def test_no_address_is_read_without_credentials(site, driver):
    driver.credentials = {}
    assert "node.address" in driver.fails(without_addresses(site.description(**K3S))).codes()


def test_firewall_module_alone_never_filters_out_a_vms_own_address(site):
    def run():
        nodes = [{"name": "master0", "role": "worker", "nic": "net0"}]
        return run_provider(ProxmoxFirewallProvider, site.pve, cluster="k3s.example.com", nodes=nodes)

    site.set_options(MASTER, ipfilter=1)
    line = site.config(110).pop("ipconfig0")
    refused = run()
    assert (refused["changed"], refused["findings"][0]["check"]) == (False, "security_groups.ipfilter")
    site.config(110)["ipconfig0"] = line
    run()
    assert [site.packets.leaves("master0", source) for source in ("10.0.0.10", "10.0.0.11")] == [True, False]


def test_vm_with_another_address_is_reported_and_a_running_one_is_not_cut_off(site, driver):
    site.config(111)["ipconfig0"] = "ip=10.0.0.11/16,gw=10.0.0.254"
    site.config(120)["ipconfig0"] = "ip=10.0.0.77/24,gw=10.0.0.1"
    description = site.description(**K3S, dhcp=None)
    description["nodes"][-1]["vm"] = 120
    run = driver.attempt("provision", description, check=True)
    assert run.subjects("platform.address", status="fail") == ["master1", "worker0"]
    assert "10.0.0.77/24, not 10.0.0.20/24" in address_errors(run, "worker0")
    assert "10.0.0.11/16, not 10.0.0.11/24" in address_errors(run, "master1")
    assert "10.0.0.254, not 10.0.0.1." in address_errors(run, "master1")
    assert "10.0.0.77/24, not 10.0.0.20/24" in address_errors(driver.verify(description), "worker0")
    site.pve.boot(120)
    driver.fails(description).one("security_groups.address", subjects="worker0 (120)", address="10.0.0.77")


# Writing.


def test_both_families_and_dns_settings_are_written_and_restored(site, driver):
    site.config(110).update(
        ipconfig0="ip=dhcp,ip6=auto", nameserver="192.0.2.1 192.0.2.2", searchdomain="a.test b.test"
    )
    del site.config(120)["ipconfig0"]
    before = site.api.snapshot()
    networks = {"nameservers": ["10.0.0.2", "10.0.0.3"], "search": ["example.com", "example.org"]}
    description = site.description(**ONLY_CLOUD_INIT, networks=networks)
    assert "no fixed IP address, and the description says 10.0.0.10" in address_errors(
        driver.verify(description), "master0"
    )
    assert not driver.provision(description).find("platform.address")
    assert set(site.config(110)["ipconfig0"].split(",")) == {"ip=10.0.0.10/24", "gw=10.0.0.1", "ip6=auto"}

    description = dual_stack(description)
    description["networks"]["gateway"] = ["10.0.0.1", "fd00:10::1"]
    driver.provision(description)
    site.pve.boot(120)
    given = site.pve.vms[120]["cloud_init"]
    assert given["nics"] == {
        "bc:24:11:00:00:20": {"ip": "10.0.0.20/24", "gw": "10.0.0.1", "ip6": "fd00:10::20/64", "gw6": "fd00:10::1"},
        "bc:24:11:00:01:20": {"ip": "172.16.0.20/24"},
    }
    assert (given["nameserver"], given["searchdomain"]) == (networks["nameservers"], networks["search"])
    assert driver.provision(description).changes == []

    driver.fails(description, "teardown").one(checks.TAKES_ADDRESS_FROM_RUNNING_GUEST, subjects="worker0 (120)")
    driver.teardown(description, force=True)
    assert site.api.snapshot() == before


def test_other_spelling_is_no_change_and_a_later_value_survives_teardown(site, driver):
    site.config(110).update(ipconfig0="gw=10.0.0.1,ip=10.0.0.10/24", nameserver="10.0.0.2")
    assert "master0" not in str(driver.provision(site.description(**ONLY_CLOUD_INIT)).changes)
    site.config(111)["nameserver"] = "192.0.2.9"
    driver.teardown(site.description(**ONLY_CLOUD_INIT))
    assert [site.config(vmid).get("nameserver") for vmid in (110, 111, 112)] == ["10.0.0.2", "192.0.2.9", None]


def test_running_vm_is_left_alone_without_force(site, driver):
    description = site.description(**ONLY_CLOUD_INIT)
    driver.provision(description)
    site.pve.boot(120)
    other_resolver = description | {"networks": description["networks"] | {"nameservers": "10.0.0.3"}}
    preview = driver.provision(other_resolver, check=True)
    preview.one(checks.RUNNING_WITH_OTHER_RESOLVERS, status="warn", subjects="worker0", settings=["nameserver"])

    description["nodes"][-1]["ip"] = "10.0.0.40"
    error = driver.fails(description).one("platform.address", status="fail", subjects="worker0")
    assert error["fix"] == checks.RUNNING_WITH_OTHER_ADDRESS.fix
    assert "10.0.0.20/24, not 10.0.0.40/24" in address_errors(driver.verify(description), "worker0")
    forced = driver.provision(description, force=True)
    forced.one(checks.CLOUD_INIT_NEEDS_RESTART, status="warn", subjects="worker0 (120)")
    assert site.config(120)["ipconfig0"] == "ip=10.0.0.40/24,gw=10.0.0.1"


def test_vm_that_has_run_changes_only_with_force(site_without_addresses, driver):
    site = site_without_addresses
    description = site.description(**ONLY_CLOUD_INIT)
    assert not driver.provision(description).find(checks.REPEATS_FIRST_BOOT)
    site.run_once(120)
    site.pve.vms[120]["node"] = "pve2"  # its start is in the log of the host that it has left
    for _ in range(60):  # more later tasks than Proxmox lists by default
        site.pve.add_task("pve1", "vzdump", "", "root@pam", "OK")
    assert driver.provision(description).changes == []
    description["networks"]["nameservers"] = "10.0.0.3"
    for command in ("provision", "teardown"):
        assert driver.fails(description, command).subjects("dhcp.first_boot") == ["worker0 (120)"]
    driver.provision(description, force=True)
    assert site.config(120)["nameserver"] == "10.0.0.3"


def test_vm_that_would_ignore_the_settings_is_refused(site, driver):
    del site.config(110)["ide2"]
    site.config(111)["cicustom"] = "user=local:snippets/user.yml,network=local:snippets/net.yml"
    site.config(112)["cicustom"] = "user=local:snippets/user.yml"
    run = driver.fails(site.description(**ONLY_CLOUD_INIT))
    run.one(checks.NO_CLOUD_INIT_DRIVE, subjects="master0 (110)")
    run.one(checks.CUSTOM_NETWORK_SNIPPET, subjects="master1 (111)")
    assert "master2" not in str(run.errors)


def test_address_of_another_guest_is_refused_unless_that_is_on_another_vlan(site, driver):
    description = site.description(**ONLY_CLOUD_INIT)
    description["nodes"][-1] |= {"ip": "10.0.0.53", "vm": 120}
    driver.fails(description).one(checks.ADDRESS_IN_USE, subjects="10.0.0.53", vm="pihole (300)")
    site.config(300)["net0"] += ",tag=9"
    driver.provision(description)

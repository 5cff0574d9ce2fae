"""Addresses that cloud-init gives to Proxmox VMs: read, compared, written and put back."""

from contextlib import closing

import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.day0.network.plugins.module_utils._core.reconcile import reconcile
from ansible_collections.day0.network.plugins.module_utils._providers.proxmox.firewall import Firewall
from ansible_collections.day0.network.plugins.plugin_utils._engine import guard

from doubles import proxmox
from support.acceptance import names
from support.clusters import dual_stack
from support.proxmox_site import MASTER, NUMBERS, Site

pytestmark = [pytest.mark.proxmox, pytest.mark.usefixtures("lab")]  # a teardown probes the API's address
K3S = {"distribution": "k3s", "version": None, "endpoints": None, "load_balancer": None}
WRITES = {**K3S, "dhcp": "cloud_init", "security_groups": "none"}


@pytest.fixture
def site(driver, monkeypatch):
    monkeypatch.setattr(guard, "TIMEOUT", 0.02)  # no cluster is up here
    driver.credentials = {"proxmox": proxmox.TOKEN}
    with closing(Site(9)) as found:
        found.options("/cluster", enable=1)
        for number in NUMBERS.values():
            found.config(100 + number)["ipconfig0"] = f"ip=10.0.0.{number}/24,gw=10.0.0.1"
        yield found


def without_addresses(description):
    return description | {"nodes": [node | {"ip": None} for node in description["nodes"]]}


@pytest.mark.parametrize("dhcp", ["none", None])
def test_a_node_without_an_ip_has_its_vms(site, driver, dhcp):
    site.options(MASTER, ipfilter=1)
    site.config(110)["ipconfig0"] += ",ip6=fd00:99::10/64"  # in no machine network
    description = without_addresses(site.description(**K3S, dhcp=dhcp))
    outcome = driver.provision(description)
    assert "node.address" not in str(outcome.findings("warn"))
    assert [site.packets.enters("worker0", source, 10250) for source in ("10.0.0.11", "10.0.0.99")] == [True, False]
    assert [site.packets.leaves("master0", source) for source in ("10.0.0.10", "10.0.0.11")] == [True, False]
    assert "fd00" not in str(site.pve.firewalls)
    assert driver.provision(site.description(**K3S, dhcp=dhcp)).changes == []
    names(driver.verify(description), "admit every planned flow", "pass")


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ({"ipconfig0": "ip=dhcp"}, "node.address worker0: no address is given"),
        ({"ide2": "none,media=cdrom"}, "node.address worker0: no address is given"),
        ({"cicustom": "network=local:snippets/net.yml"}, "node.address worker0: no address is given"),
        ({"ipconfig0": "ip=192.0.2.20/24"}, "node.address worker0: no address is given"),
        ({"ipconfig0": "ip=10.0.0.10/24"}, "master0, worker0 share the address 10.0.0.10"),
    ],
)
def test_what_is_read_is_checked_like_what_is_written(site, driver, config, said):
    site.config(120).update(config)
    assert said in driver.refused(without_addresses(site.description(**K3S)))


def test_without_credentials_no_address_is_read(site, driver):
    driver.credentials = {}
    assert "no address is given" in driver.refused(without_addresses(site.description(**K3S)))


def test_the_module_alone_never_filters_out_a_vms_own_address(site):
    def run():
        given = {key: site.pve.platform[key] for key in ("address", "port", "ca_path")} | proxmox.TOKEN
        given |= {"cluster": "k3s.example.com", "nodes": [{"name": "master0", "role": "worker", "nic": "net0"}]}
        return reconcile(
            Firewall(ArgumentSpecValidator(Firewall.arguments).validate(given).validated_parameters), False
        )

    site.options(MASTER, ipfilter=1)
    line = site.config(110).pop("ipconfig0")
    refused = run()
    assert (refused["changed"], refused["findings"][0]["check"]) == (False, "security_groups.ipfilter")
    site.config(110)["ipconfig0"] = line
    run()
    assert [site.packets.leaves("master0", source) for source in ("10.0.0.10", "10.0.0.11")] == [True, False]


def test_a_vm_that_disagrees_is_reported_and_a_running_one_is_not_cut_off(site, driver):
    site.config(111)["ipconfig0"] = "ip=10.0.0.11/16,gw=10.0.0.254"
    site.config(120)["ipconfig0"] = "ip=10.0.0.77/24,gw=10.0.0.1"
    description = site.description(**K3S, dhcp=None)
    description["nodes"][-1]["vm"] = 120
    outcome = driver.attempt("provision", description, check=True)
    names(outcome, "worker0: .*10.0.0.77/24, not 10.0.0.20/24")
    names(outcome, "master1: .*10.0.0.11/16, not 10.0.0.11/24.*10.0.0.254, not 10.0.0.1;")
    assert len([line for line in outcome.faults if line.startswith("platform.address")]) == 2
    names(driver.verify(description), "worker0: .*10.0.0.77/24, not 10.0.0.20/24")
    site.pve.boot(120)
    assert "worker0 (120): it is running with 10.0.0.77" in driver.refused(description)


def test_it_writes_both_families_resolvers_and_search_domains_and_puts_them_back(site, driver):
    site.config(110).update(
        ipconfig0="ip=dhcp,ip6=auto", nameserver="192.0.2.1 192.0.2.2", searchdomain="a.test b.test"
    )
    del site.config(120)["ipconfig0"]
    before = site.api.snapshot()
    networks = {"nameservers": ["10.0.0.2", "10.0.0.3"], "search": ["example.com", "example.org"]}
    description = site.description(**WRITES, networks=networks)
    names(driver.verify(description), "master0: .*no fixed address, not 10.0.0.10")
    outcome = driver.provision(description)
    assert "platform.address" not in str(outcome.findings("warn"))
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
    assert (given["nameserver"], given["searchdomain"]) == tuple(networks.values())
    assert driver.provision(description).changes == []

    assert "worker0 (120)" in driver.refused(description, "teardown")
    driver.teardown(description, force=True)
    assert site.api.snapshot() == before


def test_another_spelling_is_no_change_and_someones_later_value_survives_teardown(site, driver):
    site.config(110).update(ipconfig0="gw=10.0.0.1,ip=10.0.0.10/24", nameserver="10.0.0.2")
    assert "master0" not in str(driver.provision(site.description(**WRITES)).changes)
    site.config(111)["nameserver"] = "192.0.2.9"
    driver.teardown(site.description(**WRITES))
    assert [site.config(vmid).get("nameserver") for vmid in (110, 111, 112)] == ["10.0.0.2", "192.0.2.9", None]


def test_a_running_vm_is_left_alone_without_force(site, driver):
    description = site.description(**WRITES)
    driver.provision(description)
    site.pve.boot(120)
    other_resolver = description | {"networks": description["networks"] | {"nameservers": "10.0.0.3"}}
    names(driver.provision(other_resolver, check=True), "dhcp.resolvers worker0: .*running.*nameserver", "warn")
    description["nodes"][-1]["ip"] = "10.0.0.40"
    outcome = driver.attempt("provision", description)
    assert outcome.writes == 0
    names(outcome, "platform.address worker0: .*running.*day0_force")
    names(driver.verify(description), "worker0: .*10.0.0.20/24, not 10.0.0.40/24")
    names(driver.provision(description, force=True), r"dhcp.restart worker0 \(120\)", "warn")
    assert site.config(120)["ipconfig0"] == "ip=10.0.0.40/24,gw=10.0.0.1"


def test_it_refuses_a_vm_that_would_ignore_it_and_an_address_that_a_guest_has(site, driver):
    description = site.description(**WRITES)
    del site.config(110)["ide2"]
    site.config(111)["cicustom"] = "user=local:snippets/user.yml,network=local:snippets/net.yml"
    site.config(112)["cicustom"] = "user=local:snippets/user.yml"
    faults = driver.refused(description)
    assert ["no cloud-init drive" in faults, "cicustom" in faults, "master2" in faults] == [True, True, False]

    description["nodes"] = description["nodes"][2:]
    description["nodes"][-1] |= {"ip": "10.0.0.53", "vm": 120}
    assert "10.0.0.53: pihole (300) already has" in driver.refused(description)
    site.config(300)["net0"] += ",tag=9"
    driver.provision(description)

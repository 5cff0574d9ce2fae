"""The scenario `yours`, as a user types it. These tests run outside the sandbox, since Molecule makes its own."""

import json

import pytest

from lab import sandbox
from lab.shell import CHECKOUT
from support.molecule import Molecule

pytestmark = pytest.mark.molecule

SITE = {
    "name": "prod",
    "base_domain": "corp.example",
    "version": "4.18",
    "networks": {
        "machine": "172.20.8.0/22",
        "gateway": "172.20.11.254",
        "nameservers": "172.20.8.53",
        "ntp": "time.corp.example",
        "admin": "192.0.2.0/24",
    },
    "endpoints": {"api": "172.20.9.5", "ingress": "172.20.9.7"},
    "nodes": [
        {"name": name, "role": role, "ip": f"172.20.10.{number}", "mac": f"52:54:00:00:00:{number}"}
        for number, (name, role) in enumerate((("boot", "bootstrap"), *((f"cp{n}", "master") for n in range(3))), 10)
    ],
    "dhcp": {"provider": "pfsense", "url": "https://router.corp.example"},
    "dns": {"provider": "dnsmasq", "host": "ns1.corp.example"},
}


@pytest.fixture
def yours(tmp_path):
    if sandbox.inside():
        pytest.skip("Molecule makes its own sandbox: run this without tests/lab/run")
    molecule = Molecule("yours", tmp_path, DAY0_CLUSTER=tmp_path / "cluster.yml")
    yield molecule
    molecule("destroy")


def test_each_molecule_command_works_on_a_site_with_its_own_addresses(yours, tmp_path):
    (tmp_path / "cluster.yml").write_text(json.dumps(SITE))
    assert "`dhcp: pfsense` has no substitute in the lab, and is not tested" in yours("create")
    yours("converge")
    assert {change["host"] for change in yours.report("provision")["changes"]} == {"ns1.corp.example", "other-teams"}
    shown = yours("login", "--host", "ns1", typed="hostname; dig +short @172.20.8.53 api.prod.corp.example; exit\n")
    assert "172.20.9.5" in shown
    yours.environment["DAY0_STRICT"] = "true"
    yours("verify")
    assert yours.report("rehearse")["verdict"] == "ready"
    (tmp_path / "cluster.yml").write_text(json.dumps(SITE | {"nodes": SITE["nodes"][1:]}))
    assert "has changed since `create`" in yours("converge", succeeds=False)
    yours("destroy")
    assert "lab is not running" in yours("verify", succeeds=False)


@pytest.mark.slow
def test_cloud_with_a_dns_server_on_its_network_is_provisioned_and_torn_down(yours, tmp_path):
    on_a_cloud = {
        "platform": {"type": "openstack", "cloud": "theirs", "network": "theirs"},
        "endpoints": SITE["endpoints"] | {"managed_by": "cluster"},
        "dhcp": "openstack",
    }
    (tmp_path / "cluster.yml").write_text(json.dumps(SITE | on_a_cloud))
    yours("test")
    assert yours.report("rehearse")["verdict"] == "unproven"
    assert "ns1.corp.example" in {change["host"] for change in yours.report("teardown")["changes"]}


@pytest.mark.slow
@pytest.mark.parametrize("example", ["plain-hosts", "proxmox", "vsphere", "openstack"])
def test_each_example_passes_the_scenario(yours, example):
    yours.environment["DAY0_CLUSTER"] = str(CHECKOUT / f"examples/{example}.yml")
    yours("test")
    assert yours.report("rehearse")["verdict"] in ("ready", "unproven")
    assert yours.report("teardown")["changes"]

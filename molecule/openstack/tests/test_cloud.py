"""The cluster of cluster.yml, checked with real packets through OVN."""

import json
import os
from pathlib import Path

import pytest
import testinfra

from lab.openstack import guests
from support import acceptance, cloud
from support.playbooks import play

NAMES = (*acceptance.MASTERS, *acceptance.WORKERS)


@pytest.fixture(scope="module")
def resources():
    report = testinfra.get_host("local://").file("/run/lab/out/report.json")
    return json.loads(report.content_string)["resources"]


@pytest.fixture(scope="module")
def booted(resources):
    found = {name: cloud.boot(name, resources["ports"][name]) for name in NAMES}
    for guest, _ in found.values():
        guest.listen(6443, *acceptance.PORTS)
    return found


@pytest.fixture(scope="module")
def outsider(resources):
    network = cloud.connect().network
    port = network.create_port(network_id=network.get_port(resources["ports"]["master0"]).network_id)
    guest, _ = cloud.boot("outsider", port.id)
    yield guest, port
    network.delete_port(port)


def addresses(resources, family):
    return {name: next(ip for ip in resources["nodes"][name]["ip"] if (":" in ip) == (family == 6)) for name in NAMES}


def test_a_dhcp_client_gets_the_reservation(booted):
    lease = booted["master0"][1]
    assert (lease["ip"], lease["router"], lease["dns"]) == ("10.0.0.10", "10.0.0.1", "10.0.0.2")
    assert lease["ntpsrv"] == "198.51.100.123"


@pytest.mark.parametrize("family", [4, 6])
def test_only_the_cluster_reaches_its_private_ports(resources, booted, outsider, family):
    network, (other_client, port), node_addresses = cloud.connect().network, outsider, addresses(resources, family)
    acceptance.assert_filtered({name: guest for name, (guest, _) in booted.items()}, node_addresses, other_client)
    # The outsider's own path works: only its membership kept it out.
    network.update_port(port, security_group_ids=[resources["security_groups"]["nodes"]])
    guests.settle()
    assert other_client.reaches(node_addresses["master0"], 10250)
    network.update_port(port, security_group_ids=[network.find_security_group("default").id])
    guests.settle()


def test_a_master_can_hold_the_api_vip_and_connect_to_a_kubelet_from_it(resources, booted):
    master, worker = booted["master0"][0], booted["worker0"][0]
    for address in ("10.0.0.5", "10.0.0.6"):
        master.add_address(f"{address}/32")
    assert worker.reaches("10.0.0.5", 6443)
    assert not worker.reaches("10.0.0.6", 6443)
    assert master.reaches(addresses(resources, 4)["worker0"], 10250, source="10.0.0.5")


def test_dns_records_resolve(resources):
    acceptance.assert_resolves(cloud.dig, "ocp.example.com", "10.0.0.5", "10.0.0.7", addresses(resources, 4))
    for name, address in addresses(resources, 6).items():
        assert cloud.dig(f"{name}.ocp.example.com", "AAAA") == [address]
        assert cloud.dig("-x", address) == [f"{name}.ocp.example.com."]


def test_verify_finds_no_error(tmp_path):
    described = Path(os.environ["MOLECULE_SCENARIO_DIRECTORY"]) / "cluster.yml"
    acceptance.assert_ready(play("verify", tmp_path, "-e", f"day0_cluster={described}"), "security_groups.flow")

"""The shapes that Kubernetes clusters come in: where etcd runs, and who holds which IP address."""

import re

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import input_addresses, input_nodes
from ansible_collections.day0.network.plugins.plugin_utils._report.hosts import groups_of
from ansible_collections.day0.network.plugins.plugin_utils._report.requests import requests_for

from support.clusters import kubernetes, node
from support.planning import plan

MASTERS = [node("m0", "master", 10), node("m1", "master", 11)]
WORKER = node("w0", "worker", 20)
ETCD = [node(f"e{index}", "etcd", 30 + index) for index in range(3)]
METALLB = {"api": "10.0.0.2", "ingress": "10.0.0.200", "ingress_managed_by": "cluster"}


def etcd_group(planned):
    cluster = planned.model.cluster
    return [node.name for node in cluster.nodes if "etcd" in groups_of(node, cluster)]


def test_a_worker_that_runs_etcd_gets_its_flows():
    planned = plan(kubernetes(nodes=[*MASTERS, WORKER | {"etcd": True}, node("w1", "worker", 21)]))
    assert planned.findings == []
    for source, destination in (("control_plane", "etcd"), ("etcd", "control_plane"), ("etcd", "etcd")):
        assert planned.allows(source, destination, "tcp", 2380)
    assert not planned.allows("control_plane", "worker", "tcp", 2379)
    assert [entry.get("etcd") for entry in planned.cluster["nodes"]] == [None, None, True, None]
    assert etcd_group(planned) == ["m0", "m1", "w0"]
    row = "tcp/2379-2380,control_plane etcd,10.0.0.10 10.0.0.11 10.0.0.20,"
    assert row in requests_for(planned.model)["security_groups.csv"]


def test_etcd_machines_get_no_flows_or_sysctls_of_nodes():
    planned = plan(kubernetes(nodes=[*MASTERS, *ETCD, WORKER], sysctls={"extra": {"vm.swappiness": 1}}))
    assert planned.findings == []
    assert planned.allows("control_plane", "etcd", "tcp", 2379)
    assert planned.allows("10.0.0.1/32", "etcd", "tcp", 22)
    assert planned.allows("etcd", "dns_server", "udp", 53)
    assert not planned.allows("etcd", "control_plane", "tcp", 2380)
    assert not planned.allows("worker", "etcd", "tcp", 2379)
    assert not planned.allows("worker", "etcd", "udp", 4789)
    assert not planned.allows("control_plane", "etcd", "tcp", 10250)
    assert etcd_group(planned) == ["e0", "e1", "e2"]
    settings = {node.name: list(planned.model.sysctls_of(node)) for node in planned.model.cluster.nodes}
    assert (settings["e0"], settings["w0"][0]) == (["vm.swappiness"], "net.ipv4.ip_forward")


@pytest.mark.parametrize(("distribution", "joins_on"), [("k3s", 6443), ("rke2", 9345)])
def test_ranchers_etcd_machines_are_nodes_too(distribution, joins_on):
    planned = plan(kubernetes(distribution, nodes=[*MASTERS, *ETCD, WORKER]))
    assert planned.allows("worker", "etcd", "udp", 8472)
    assert planned.allows("control_plane", "etcd", "tcp", joins_on)


@pytest.mark.parametrize(
    ("keys", "check", "details"),
    [
        ({"nodes": [*MASTERS, WORKER]}, input_nodes.EVEN_ETCD_MEMBERS, {"status": "warn"}),
        ({"nodes": [master | {"etcd": False} for master in MASTERS]}, input_nodes.NO_ETCD_MEMBER, {}),
        ({"nodes": [*MASTERS, node("x", "other", 40) | {"etcd": True}]}, input_nodes.OTHER_IN_ETCD, {"subject": "x"}),
        ({"nodes": [*MASTERS, ETCD[0] | {"etcd": False}]}, input_nodes.ETCD_ROLE_TURNED_OFF, {"subject": "e0"}),
        ({"nodes": [*MASTERS, ETCD[0]], "distribution": "talos"}, input_nodes.ETCD_ONLY_ON_MASTERS, {"subject": "e0"}),
        (
            {"distribution": "openshift", "endpoints": {"api_port": 8443}},
            input_addresses.API_PORT_MOVED,
            {"port": 6443},
        ),
        (
            {"endpoints": METALLB | {"ingress": None}},
            "network.endpoints",
            {"subject": "endpoints.ingress", "status": "warn"},
        ),
        ({"endpoints": METALLB | {"ingress": "10.0.0.2"}}, "vip.address", {"subject": "10.0.0.2"}),
        ({"endpoints": METALLB | {"ingress": "10.9.0.1"}}, input_addresses.VIP_OUTSIDE, {"addresses": ("10.9.0.1",)}),
    ],
)
def test_a_layout_that_cannot_work_is_reported(keys, check, details):
    assert plan(kubernetes(**keys)).find(check, **{"status": "fail", **details})


def test_ingress_that_the_nodes_hold_bypasses_the_load_balancer():
    planned = plan(kubernetes(endpoints=METALLB, load_balancer={"provider": "haproxy", "host": "services"}))
    assert planned.findings == []
    assert [listener["port"] for listener in planned.json["listeners"]] == [6443]
    assert planned.json["parties"]["load_balancer"] == ["10.0.0.2/32"]
    assert planned.records("*.apps.okd.example.com") == [("A", "10.0.0.200")]
    assert planned.allows("worker", "control_plane", "udp", 7946)
    for role in ("control_plane", "worker"):
        assert planned.allows("10.0.0.1/32", role, "tcp", 443)
    assert not planned.allows("load_balancer", "worker", "tcp", 443)
    assert not planned.allows("worker", "load_balancer", "tcp", 443)


def test_an_api_that_the_nodes_hold_bypasses_the_load_balancer():
    ends = {"api": "10.0.0.5", "managed_by": "cluster", "ingress": "10.0.0.2", "ingress_managed_by": "load_balancer"}
    planned = plan(kubernetes(endpoints=ends, load_balancer={"provider": "haproxy", "host": "services"}))
    assert planned.findings == []
    assert [listener["port"] for listener in planned.json["listeners"]] == [80, 443]
    assert not planned.allows("load_balancer", "control_plane", "tcp", 6443)


def test_ingress_in_a_service_pool_is_held_by_the_cluster():
    networks = {"service_pools": "10.0.0.200 - 10.0.0.210"}
    planned = plan(kubernetes("k3s", nodes=MASTERS[:1], networks=networks, endpoints={"ingress": "10.0.0.200"}))
    assert planned.findings == []
    ends = planned.cluster["endpoints"]
    assert (ends["api"], ends["managed_by"], ends["ingress_managed_by"]) == (["10.0.0.10"], "node", "cluster")
    assert planned.cluster["networks"]["service_pools"] == ["10.0.0.200-10.0.0.210"]
    assert planned.allows("10.0.0.1/32", "10.0.0.200/29", "tcp", 443)


@pytest.mark.parametrize(
    ("pools", "keys"), [("10.0.0.128/26", {}), ("10.0.0.200", {}), ("10.9.0.0/24", {"features": "metallb-bgp"})]
)
def test_a_usable_service_pool_gives_no_finding(pools, keys):
    assert plan(kubernetes(networks={"service_pools": pools}, **keys)).findings == []


@pytest.mark.parametrize(
    ("pools", "keys", "status", "code", "words"),
    [
        ("10.9.0.0/24", {}, "warn", "vip.pool", "cannot announce it"),
        ("10.0.0.240/28", {}, "warn", "vip.pool", "holds 10.0.0.255"),
        ("10.0.0.15-10.0.0.25", {}, "fail", "vip.pool", "worker0.*10.0.0.20"),
        ("10.0.0.1-10.0.0.2", {}, "fail", "vip.pool", "gateway.*10.0.0.1.*server.*10.0.0.2.*API"),
        ("10.233.0.0/28", {"features": "metallb-bgp"}, "fail", "vip.pool", "service network"),
        (["10.0.0.128/26", "10.0.0.190-10.0.0.200"], {}, "fail", "vip.pool", "overlaps.*10.0.0.128/26"),
        (
            "10.0.0.128/26",
            {"dhcp": {"provider": "dnsmasq", "host": "services", "pool": "10.0.0.100-10.0.0.128"}},
            "fail",
            "vip.pool",
            "DHCP pool",
        ),
        ("10.0.0.210-10.0.0.200", {}, "fail", "input.value", "in order"),
        ("10.0.0.200-210", {}, "fail", "input.value", "a first and a last"),
        ("10.0.0.200/24", {}, "fail", "network.host_bits", "10.0.0.200/24"),
        ("10.0.0.129-10.0.0.254", {"platform": "openstack", "dhcp": "openstack"}, "warn", "vip.address_pairs", " 12 "),
    ],
)
def test_a_service_pool_that_may_not_work_is_reported(pools, keys, status, code, words):
    findings = plan(kubernetes(networks={"service_pools": pools}, **keys)).find(code, status=status)
    assert re.search(words, " ".join(finding.message for finding in findings))


@pytest.mark.parametrize("distribution", ["k3s", "rke2"])
def test_k3s_and_rke2_need_no_load_balancer_until_one_is_described(distribution):
    planned = plan(kubernetes(distribution, endpoints=None))
    assert planned.findings == []
    assert (planned.cluster["providers"]["load_balancer"], planned.json["listeners"]) == ("none", [])
    assert planned.cluster["endpoints"]["api"] == ["10.0.0.10"]
    assert requests_for(planned.model)["dns.md"] == ""
    assert planned.allows("10.0.0.1/32", "worker", "tcp", 443)
    for keys in ({"endpoints": {"api": "10.0.0.2"}}, {"endpoints": None, "load_balancer": "external"}):
        assert plan(kubernetes(distribution, **keys)).json["listeners"][0]["port"] == 6443


@pytest.mark.parametrize("distribution", ["kubeadm", "talos"])
def test_kubeadm_and_talos_need_one_address_for_several_masters(distribution):
    assert plan(kubernetes(distribution, endpoints=None)).find("network.endpoints", "endpoints.api", status="warn")

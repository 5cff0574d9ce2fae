"""The shapes that Kubernetes clusters come in: where etcd runs, and who holds which address."""

import pytest
from ansible_collections.day0.network.plugins.plugin_utils._report.hosts import groups_of
from ansible_collections.day0.network.plugins.plugin_utils._report.requests import requests_for

from support.clusters import kubernetes, node
from support.planning import plan, plan_text

MASTERS = [node("m0", "master", 10), node("m1", "master", 11)]
WORKER = node("w0", "worker", 20)
ETCD = [node(f"e{index}", "etcd", 30 + index) for index in range(3)]
METALLB = {"api": "10.0.0.2", "ingress": "10.0.0.200", "ingress_managed_by": "cluster"}


def etcd_group(planned):
    cluster = planned.model.cluster
    return [node.name for node in cluster.nodes if "etcd" in groups_of(node, cluster)]


def test_etcd_on_a_worker():
    planned = plan(kubernetes(nodes=[*MASTERS, WORKER | {"etcd": True}, node("w1", "worker", 21)]))
    assert planned.said() == []
    for source, destination in (("control_plane", "etcd"), ("etcd", "control_plane"), ("etcd", "etcd")):
        assert planned.admits(source, destination, "tcp", 2380)
    assert not planned.admits("control_plane", "worker", "tcp", 2379)
    assert [entry.get("etcd") for entry in planned.cluster["nodes"]] == [None, None, True, None]
    assert etcd_group(planned) == ["m0", "m1", "w0"]
    row = "tcp/2379-2380,control_plane etcd,10.0.0.10 10.0.0.11 10.0.0.20,"
    assert row in requests_for(planned.model)["security_groups.csv"]


def test_etcd_on_machines_of_its_own():
    planned = plan(kubernetes(nodes=[*MASTERS, *ETCD, WORKER], sysctls={"extra": {"vm.swappiness": 1}}))
    assert planned.said() == []
    assert planned.admits("control_plane", "etcd", "tcp", 2379)
    assert planned.admits("10.0.0.1/32", "etcd", "tcp", 22)
    assert planned.admits("etcd", "dns_server", "udp", 53)
    assert not planned.admits("etcd", "control_plane", "tcp", 2380)
    assert not planned.admits("worker", "etcd", "tcp", 2379)
    assert not planned.admits("worker", "etcd", "udp", 4789)
    assert not planned.admits("control_plane", "etcd", "tcp", 10250)
    assert etcd_group(planned) == ["e0", "e1", "e2"]
    settings = {node.name: list(planned.model.sysctls_of(node)) for node in planned.model.cluster.nodes}
    assert (settings["e0"], settings["w0"][0]) == (["vm.swappiness"], "net.ipv4.ip_forward")


@pytest.mark.parametrize(("distribution", "joins_on"), [("k3s", 6443), ("rke2", 9345)])
def test_ranchers_etcd_machines_are_nodes_too(distribution, joins_on):
    planned = plan(kubernetes(distribution, nodes=[*MASTERS, *ETCD, WORKER]))
    assert planned.admits("worker", "etcd", "udp", 8472)
    assert planned.admits("control_plane", "etcd", "tcp", joins_on)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"nodes": [*MASTERS, WORKER]}, "warn node.control_plane .* change a node's `etcd`"),
        ({"nodes": [entry | {"etcd": False} for entry in MASTERS]}, "fail node.etcd nodes: no node is an etcd member"),
        ({"nodes": [*MASTERS, node("x", "other", 40) | {"etcd": True}]}, "fail node.etcd x"),
        ({"nodes": [*MASTERS, ETCD[0] | {"etcd": False}]}, "fail node.etcd e0"),
        ({"nodes": [*MASTERS, ETCD[0]], "distribution": "talos"}, "fail node.etcd e0: talos runs etcd on its masters"),
        ({"distribution": "openshift", "endpoints": {"api_port": 8443}}, "fail .* always on port 6443"),
        ({"endpoints": METALLB | {"ingress": None}}, "warn network.endpoints endpoints.ingress"),
        ({"endpoints": METALLB | {"ingress": "10.0.0.2"}}, "fail vip.address 10.0.0.2"),
        ({"endpoints": METALLB | {"ingress": "10.9.0.1"}}, "fail vip.address VIP: 10.9.0.1: outside"),
    ],
)
def test_layouts_that_cannot_work(keys, said):
    assert plan(kubernetes(**keys)).says(said)


def test_the_api_behind_haproxy_and_ingress_held_by_the_nodes():
    planned = plan(kubernetes(endpoints=METALLB, load_balancer={"provider": "haproxy", "host": "services"}))
    assert planned.said() == []
    assert [listener["port"] for listener in planned.json["listeners"]] == [6443]
    assert planned.json["parties"]["load_balancer"] == ["10.0.0.2/32"]
    assert planned.records("*.apps.okd.example.com") == [("A", "10.0.0.200")]
    assert planned.admits("worker", "control_plane", "udp", 7946)
    for role in ("control_plane", "worker"):
        assert planned.admits("10.0.0.1/32", role, "tcp", 443)
    assert not planned.admits("load_balancer", "worker", "tcp", 443)
    assert not planned.admits("worker", "load_balancer", "tcp", 443)


def test_the_api_held_by_the_nodes_and_ingress_behind_a_balancer():
    ends = {"api": "10.0.0.5", "managed_by": "cluster", "ingress": "10.0.0.2", "ingress_managed_by": "load_balancer"}
    planned = plan(kubernetes(endpoints=ends, load_balancer={"provider": "haproxy", "host": "services"}))
    assert planned.said() == []
    assert [listener["port"] for listener in planned.json["listeners"]] == [80, 443]
    assert not planned.admits("load_balancer", "control_plane", "tcp", 6443)


def test_one_server_with_ingress_in_a_pool_needs_no_more_words():
    networks = {"service_pools": "10.0.0.200 - 10.0.0.210"}
    planned = plan(kubernetes("k3s", nodes=MASTERS[:1], networks=networks, endpoints={"ingress": "10.0.0.200"}))
    assert planned.said() == []
    ends = planned.cluster["endpoints"]
    assert (ends["api"], ends["managed_by"], ends["ingress_managed_by"]) == (["10.0.0.10"], "node", "cluster")
    assert planned.cluster["networks"]["service_pools"] == ["10.0.0.200-10.0.0.210"]
    assert planned.admits("10.0.0.1/32", "10.0.0.200/29", "tcp", 443)


@pytest.mark.parametrize(
    ("pools", "keys", "said"),
    [
        ("10.0.0.128/26", {}, None),
        ("10.0.0.200", {}, None),
        ("10.9.0.0/24", {"features": "metallb-bgp"}, None),
        ("10.9.0.0/24", {}, "warn vip.pool .* cannot announce it"),
        ("10.0.0.240/28", {}, "warn vip.pool .* it holds 10.0.0.255"),
        ("10.0.0.15-10.0.0.25", {}, "fail vip.pool .* overlaps worker0 10.0.0.20"),
        ("10.0.0.1-10.0.0.2", {}, "fail vip.pool .* the gateway 10.0.0.1, the nameserver 10.0.0.2, the API's"),
        ("10.233.0.0/28", {"features": "metallb-bgp"}, "fail vip.pool .* the service network"),
        (["10.0.0.128/26", "10.0.0.190-10.0.0.200"], {}, "fail vip.pool .* the service pool 10.0.0.128/26"),
        (
            "10.0.0.128/26",
            {"dhcp": {"provider": "dnsmasq", "host": "services", "pool": "10.0.0.100-10.0.0.128"}},
            "fail vip.pool .* the DHCP pool",
        ),
        ("10.0.0.210-10.0.0.200", {}, "fail input.value .* in order"),
        ("10.0.0.200-210", {}, "fail input.value .* a first and a last"),
        ("10.0.0.200/24", {}, "fail network.host_bits"),
        ("10.0.0.129-10.0.0.254", {"platform": "openstack", "dhcp": "openstack"}, "warn vip.address_pairs .* 12 "),
    ],
)
def test_service_pools_are_checked(pools, keys, said):
    planned = plan(kubernetes(networks={"service_pools": pools}, **keys))
    assert planned.says(said) if said else planned.said() == []


@pytest.mark.parametrize("distribution", ["k3s", "rke2"])
def test_several_servers_need_no_balancer_until_one_is_asked_for(distribution):
    planned = plan(kubernetes(distribution, endpoints=None))
    assert planned.said() == []
    assert (planned.cluster["providers"]["load_balancer"], planned.json["listeners"]) == ("none", [])
    assert planned.cluster["endpoints"]["api"] == ["10.0.0.10"]
    assert requests_for(planned.model)["dns.md"] == ""
    assert planned.admits("10.0.0.1/32", "worker", "tcp", 443)
    for keys in ({"endpoints": {"api": "10.0.0.2"}}, {"endpoints": None, "load_balancer": "external"}):
        assert plan(kubernetes(distribution, **keys)).json["listeners"][0]["port"] == 6443


@pytest.mark.parametrize("distribution", ["kubeadm", "talos"])
def test_the_others_still_need_one_address_for_several_masters(distribution):
    assert plan(kubernetes(distribution, endpoints=None)).says("warn network.endpoints endpoints.api")


def test_a_moved_api_port():
    planned = plan(kubernetes(endpoints={"api": "10.0.0.2", "api_port": 7443}))
    assert planned.admits("load_balancer", "control_plane", "tcp", 7443)
    assert (planned.flows("tcp", 6443), planned.json["listeners"][0]["port"]) == ([], 7443)


def test_calico_has_both_tunnels_until_one_is_stated():
    planned = plan(kubernetes(networks={"mtu": 1500}, cni_options={"mtu": 1480}))
    assert planned.says("warn mtu.pod .* or state `cni_options.tunnel`")
    assert plan(kubernetes(networks={"mtu": 1500}, cni_options={"mtu": 1481})).says("fail mtu.pod")
    assert plan(kubernetes()).cluster["networks"]["pod_mtu"] == 1450
    on_a_cloud = {"platform": "openstack"}
    assert plan(kubernetes(**on_a_cloud)).says("warn network.cni calico: its mode is not stated")
    planned = plan(kubernetes(**on_a_cloud, cni_options={"tunnel": "vxlan", "cross_subnet": True}))
    assert planned.said() == []
    assert planned.admits("10.233.64.0/18", "10.233.64.0/18", "any")


def ports_of(ports):
    flow = {"protocol": "tcp", "ports": ports, "sources": "clients", "destinations": "worker", "reason": "mine"}
    planned = plan(kubernetes(extra_flows=[flow]))
    return [flow["ports"] for flow in planned.json["flows"] if flow["reason"] == "mine"], planned.said()


@pytest.mark.parametrize(
    ("ports", "spans"),
    [
        (80, [[80, 80]]),
        ([80], [[80, 80]]),
        ("80,443", [[80, 80], [443, 443]]),
        ("80, 443 ,30000 - 32767", [[80, 80], [443, 443], [30000, 32767]]),
        ("80 443", [[80, 80], [443, 443]]),
        ("8000:8010", [[8000, 8010]]),
        ([80, 443, 8080], [[80, 80], [443, 443], [8080, 8080]]),
        ([80, "8000-8010"], [[80, 80], [8000, 8010]]),
        ([2049, 2050], [[2049, 2050]]),
    ],
)
def test_lists_of_ports(ports, spans):
    assert ports_of(ports) == (spans, [])


@pytest.mark.parametrize("ports", [[80, 8080], ["80", "8080"]])
def test_a_list_of_two_numbers_is_refused_with_both_spellings(ports):
    flow = {"protocol": "tcp", "ports": ports, "sources": "clients", "destinations": "worker"}
    (said,) = plan(kubernetes(extra_flows=[flow])).faults
    assert said.startswith("fail input.port_range")
    assert 'write "80,8080" for the two ports, or "80-8080" for the range' in said


@pytest.mark.parametrize("ports", ["443-80", "80,http", "80-", 0, "1-65536", "1-2-3"])
def test_ports_that_cannot_be_read(ports):
    (said,) = ports_of(ports)[1]
    assert said.startswith("fail input.value")


def test_a_list_of_ports_without_its_quotes(tmp_path):
    text = (
        "{name: k, base_domain: example.com, extra_flows: {protocol: tcp, ports: 80,443, sources: a, destinations: b}}"
    )
    assert plan_text(tmp_path, text).says("fail input.unknown_key .* in quotes")

"""The plan as a whole, for clusters of unusual shapes."""

import json

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import input_choices, input_nodes

from support.clusters import cluster, dual_stack, node
from support.planning import installing, plan

FORWARD = "net.ipv4.ip_forward"


def test_a_single_node_is_its_own_endpoint():
    planned = plan(cluster(nodes=[node("sno", "master", 10)], endpoints=None, load_balancer=None, phase="install"))
    assert planned.findings == []
    assert planned.records("*.apps.okd.example.com") == planned.records("api.okd.example.com") == [("A", "10.0.0.10")]
    assert planned.records("10.0.0.10.in-addr.arpa") == [("PTR", "sno.okd.example.com")]
    assert (planned.json["listeners"], planned.cluster["providers"]["load_balancer"]) == ([], "none")


def test_an_arbiter_joins_etcd_and_no_listener():
    planned = plan(cluster(nodes=[*cluster()["nodes"][:2], node("tie", "arbiter", 30)]))
    assert planned.allows("arbiter", "control_plane", "tcp", 2380)
    assert planned.allows("control_plane", "arbiter", "tcp", 2379)
    assert [listener["members"] for listener in planned.json["listeners"]] == [["master0", "master1"]] * 4


def test_an_ipv6_only_cluster_gets_no_ipv4_records_or_sysctls():
    networks = {
        "machine": "fd00::/64",
        "pod": "fd01::/48",
        "service": "fd02::/112",
        "gateway": "fe80::1",
        "nameservers": "fd00::2",
    }
    planned = plan(
        cluster(
            networks=networks, cni="antrea", endpoints=None, nodes=[{"name": "m", "role": "master", "ip": "FD00:0::10"}]
        )
    )
    assert not planned.errors
    assert {record["type"] for record in planned.json["records"]} == {"AAAA", "PTR"}
    assert planned.json["sysctls"] == {"net.ipv6.conf.all.forwarding": "1"}


def test_bootstrap_leaves_the_whole_plan_once_the_cluster_runs():
    assert [listener["members"][-1] for listener in plan(installing()).json["listeners"][:2]] == ["bootstrap"] * 2
    assert "bootstrap" not in json.dumps(plan(installing(phase="running")).json)


@pytest.mark.parametrize(
    ("keys", "sysctls"),
    [
        ({"cni": "antrea", "version": "4.14"}, [FORWARD]),
        ({"cni": "ncp"}, [FORWARD]),
        ({"version": "4.14"}, []),
        ({"version": None}, []),
        ({"distribution": "k3s"}, [FORWARD, "net.bridge.bridge-nf-call-iptables"]),
    ],
)
def test_sysctls_follow_the_cni(keys, sysctls):
    document = plan(cluster(**keys)).json
    assert document["sysctls"] == dict.fromkeys(sysctls, "1")
    assert document["kernel_modules"] == (["br_netfilter"] if len(sysctls) == 2 else [])


def test_what_the_cloud_assigns_stays_null():
    planned = plan(
        cluster(platform="openstack", dhcp=None, nodes=[{"name": f"m{n}", "role": "master"} for n in range(3)])
    )
    assert not planned.errors
    assert planned.json["reservations"][0] == {"name": "m0", "mac": None, "ip": None}


@pytest.mark.parametrize(
    "keys",
    [
        {"platform": "vsphere", "security_groups": {"provider": "nsx", "url": "https://nsx.example.com"}},
        {"security_groups": "firewalld"},
    ],
    ids=["nsx", "firewalld"],
)
def test_a_firewall_that_would_cut_off_a_node_without_an_address_is_refused(keys):
    assert plan(cluster(**keys)).errors == plan(dual_stack(cluster(**keys))).errors == []
    for description, addresses in ((cluster(**keys), None), (dual_stack(cluster(**keys)), "10.0.0.20")):
        description["nodes"][3]["ip"] = addresses
        assert [(error.code, error.subjects) for error in plan(description).errors] == [("node.address", ("worker0",))]


@pytest.mark.parametrize(("distribution", "is_lost"), [("k3s", True), ("openshift", False), ("talos", False)])
def test_a_time_servers_name_that_only_dhcp_could_carry_is_reported(distribution, is_lost):
    description = cluster(distribution=distribution, sysctls=None, dhcp={"provider": "dnsmasq", "host": "services"})
    description["networks"]["ntp"] = ["10.0.0.1", "time.example.com"]
    assert bool(plan(description).find(input_choices.NTP_BY_NAME, names=("time.example.com",))) == is_lost


def test_a_load_balancer_cannot_have_a_masters_address():
    description = cluster(phase="install", endpoints={"api": "10.0.0.10", "ingress": "10.0.0.2"})
    assert plan(description).errors == []
    assert plan(description).find("network.endpoints", status="warn", node="master0")
    description["nodes"].append({"name": "bootstrap", "role": "bootstrap", "ip": "10.0.0.9"})
    assert [(error.code, error.fields["node"]) for error in plan(description).errors] == [
        ("network.endpoints", "master0")
    ]


def test_a_request_that_would_lack_macs_or_members_is_reported():
    description = cluster(dhcp="external", load_balancer="external")
    assert plan(description).findings == []
    del description["nodes"][0]["mac"]
    assert plan(description).find(input_nodes.NO_MAC_TO_REQUEST, "master0")
    assert plan(description | {"nodes": None}).find(input_choices.NO_NODES_TO_REQUEST)

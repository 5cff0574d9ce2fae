"""Who may connect to each listener of the load balancer."""

import pytest

from support.clusters import cluster, dual_stack
from support.planning import plan, requests_of

NODES = ["10.0.0.10/31", "10.0.0.12/32", "10.0.0.20/32"]


def sources(description):
    return {listener["port"]: listener["sources"] for listener in plan(description).json["listeners"]}


def test_ignition_is_for_the_nodes_and_the_rest_for_admins_and_clients_too():
    everyone = ["10.0.0.1/32", *NODES, "203.0.113.0/24"]
    found = sources(cluster(networks={"clients": "203.0.113.0/24"}))
    assert found == {22623: NODES, 6443: everyone, 80: everyone, 443: everyone}


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"dhcp": {"provider": "external", "pool": "10.0.0.64-10.0.0.127"}}, [*NODES, "10.0.0.64/26"]),
        ({"install_method": "ipi"}, ["10.0.0.0/24"]),
        ({"nodes": None}, ["10.0.0.0/24"]),
    ],
)
def test_ignition_allows_the_range_of_nodes_that_are_not_listed(keys, expected):
    endpoints = {"api": "10.0.0.2", "ingress": "10.0.0.2", "managed_by": "load_balancer"}
    assert sources(cluster(endpoints=endpoints, **keys))[22623] == expected


def test_a_node_without_an_ipv6_address_may_have_any_on_the_machine_network():
    description = dual_stack(cluster())
    assert "fd00:10::20/128" in sources(description)[22623]
    description["nodes"][-1]["ip"] = "10.0.0.20"
    assert sources(description)[22623] == [*NODES, "fd00:10::/64"]


def test_pods_without_nat_reach_the_api_and_not_ignition():
    found = sources(cluster(cni="calico", cni_options={"tunnel": "none"}))
    assert "10.128.0.0/14" in found[6443]
    assert found[22623] == NODES


def test_an_extra_flow_opens_one_listener():
    flow = {"protocol": "tcp", "ports": 443, "sources": ["0.0.0.0/0"], "destinations": ["load_balancer"]}
    found = sources(cluster(extra_flows=[flow]))
    assert (found[443], found[6443]) == (["0.0.0.0/0"], ["10.0.0.1/32", *NODES])


def test_the_configuration_for_an_external_haproxy_has_the_same_sources():
    text = requests_of(cluster(load_balancer="external"))["load_balancer.haproxy.cfg"]
    ignition = text.partition("listen join-22623")[2].partition("listen ")[0]
    allowed = [line.split()[-1] for line in ignition.splitlines() if "acl allowed" in line]
    assert allowed == [*NODES, "10.0.0.2"]

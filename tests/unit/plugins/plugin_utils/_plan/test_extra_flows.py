"""The flows that the user adds with `extra_flows`."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import extras, input_keys

from support.clusters import cluster, kubernetes
from support.planning import plan, plan_text

FLOW = {"protocol": "TCP", "ports": "8000-8010", "sources": ["master", "192.0.2.7"], "destinations": "nodes"}


def test_roles_and_addresses_become_the_ends_of_a_flow():
    planned = plan(cluster(extra_flows=[FLOW]))
    assert planned.allows("192.0.2.7/32", "worker", "tcp", 8010)
    assert planned.allows("control_plane", "worker", "tcp", 8000)


@pytest.mark.parametrize(
    ("mistake", "check", "fields"),
    [
        ({"sources": "wroker"}, extras.FLOW_END_MISSPELLED, {"suggestion": "worker"}),
        ({"sources": "zzzz"}, extras.FLOW_END_UNKNOWN, {}),
        ({"ports": None}, extras.FLOW_NEEDS_PORTS, {"protocol": "tcp"}),
        ({"protocol": "gre"}, extras.FLOW_CANNOT_HAVE_PORTS, {}),
    ],
)
def test_an_unusable_flow_is_an_error(mistake, check, fields):
    (error,) = plan(cluster(extra_flows=FLOW | mistake)).errors
    assert (error.check, error.fields) == (check, fields)


OUTSIDER = "192.0.2.7/32"


def with_flow_to(destinations, protocol="tcp", ports=None, **keys):
    flow = {"protocol": protocol, "ports": ports, "sources": OUTSIDER, "destinations": destinations}
    return plan(cluster(extra_flows=[flow], **keys))


@pytest.mark.parametrize(
    ("destination", "protocol", "ports", "opened"),
    [
        ("10.0.0.2", "tcp", 22623, [22623]),
        ("10.0.0.2", "tcp", "1-65535", [6443, 22623]),
        ("10.0.0.4", "tcp", "1-65535", [80, 443]),
        ("10.0.0.4", "any", None, [80, 443]),
        ("load_balancer", "any", None, [80, 443, 6443, 22623]),
        ("10.0.0.2", "udp", 6443, []),
        ("10.0.0.3", "tcp", 6443, []),
        ("10.0.0.0/24", "any", None, []),  # a range is for traffic that a node routes
    ],
)
def test_a_flow_to_the_load_balancers_address_opens_the_listeners_there(destination, protocol, ports, opened):
    planned = with_flow_to(destination, protocol, ports, endpoints={"api": "10.0.0.2", "ingress": "10.0.0.4"})
    listeners = planned.model.listeners
    assert sorted(listener.port for listener in listeners if OUTSIDER in map(str, listener.sources)) == opened


@pytest.mark.parametrize(
    ("destination", "protocol", "ports", "may_query"),
    [
        ("10.0.0.2", "udp", 53, True),
        ("10.0.0.2", "tcp", 53, True),
        ("10.0.0.2", "udp", 123, False),
        ("198.51.100.53", "udp", 53, False),
    ],
)
def test_a_flow_to_our_dns_servers_address_adds_a_client(destination, protocol, ports, may_query):
    keys = {"dns": {"provider": "bind", "host": "services"}, "networks": {"nameservers": ["10.0.0.2", "198.51.100.53"]}}
    planned = with_flow_to(destination, protocol, ports, **keys)
    assert (OUTSIDER in map(str, planned.model.dns_clients)) == may_query


@pytest.mark.parametrize(
    ("destinations", "firewall", "roles"),
    [
        ("10.0.0.20", "nftables", ["worker"]),
        ("10.0.0.5", "nftables", ["control_plane"]),
        (["10.0.0.20", "worker"], "nftables", []),
        ("10.0.0.20", "external", []),  # the request for the firewall names that address
    ],
)
def test_our_firewall_refuses_a_flow_to_an_address_of_a_node(destinations, firewall, roles):
    vips = {"managed_by": "cluster", "api": "10.0.0.5", "ingress": "10.0.0.7"}
    planned = with_flow_to(destinations, ports=5432, security_groups=firewall, endpoints=vips)
    refusals = planned.find("input.value", status="fail")
    assert [role for refusal in refusals for role in refusal.fields["roles"]] == roles


def ports_of(ports):
    flow = {"protocol": "tcp", "ports": ports, "sources": "clients", "destinations": "worker", "reason": "mine"}
    planned = plan(kubernetes(extra_flows=[flow]))
    return [flow["ports"] for flow in planned.json["flows"] if flow["reason"] == "mine"], planned.findings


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
def test_ports_may_be_written_as_lists_and_ranges(ports, spans):
    assert ports_of(ports) == (spans, [])


@pytest.mark.parametrize("ports", [[80, 8080], ["80", "8080"]])
def test_a_list_of_two_numbers_is_refused_with_both_spellings(ports):
    flow = {"protocol": "tcp", "ports": ports, "sources": "clients", "destinations": "worker"}
    (error,) = plan(kubernetes(extra_flows=[flow])).errors
    assert error.code == "input.port_range"
    assert '"80,8080"' in error.fix
    assert '"80-8080"' in error.fix


@pytest.mark.parametrize("ports", ["443-80", "80,http", "80-", 0, "1-65536", "1-2-3"])
def test_unreadable_ports_are_an_error(ports):
    (error,) = ports_of(ports)[1]
    assert (error.status, error.code) == ("fail", "input.value")


def test_a_list_of_ports_without_quotes_is_explained(tmp_path):
    text = (
        "{name: k, base_domain: example.com, extra_flows: {protocol: tcp, ports: 80,443, sources: a, destinations: b}}"
    )
    assert plan_text(tmp_path, text).find(input_keys.CUT_BY_COMMA)

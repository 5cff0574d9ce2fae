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

"""Generated descriptions give a consistent plan, and damaged ones never end in a traceback."""

import json
from ipaddress import ip_address, ip_network

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._providers.openstack.group_names import groups_of
from ansible_collections.day0.network.plugins.module_utils._providers.openstack.rules import compile_rules
from ansible_collections.day0.network.plugins.plugin_utils._catalog.cnis import CNIS
from ansible_collections.day0.network.plugins.plugin_utils._catalog.distributions import DISTRIBUTIONS
from ansible_collections.day0.network.plugins.plugin_utils._catalog.flows import FEATURES
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs.builtin import openstack
from hypothesis import given, settings
from hypothesis import strategies as st

from support.clusters import cluster, dual_stack, node
from support.input_findings import printed
from support.input_samples import AGENT_CONFIG, HELPERNODE
from support.planning import INSTALL_CONFIG, plan, plan_text


@st.composite
def descriptions(draw):
    cni, dual = draw(st.sampled_from(sorted(CNIS))), draw(st.booleans())
    roles = ["control_plane"] * draw(st.sampled_from([1, 3, 5]))
    roles += draw(st.lists(st.sampled_from(["worker", "infra", "other", "bootstrap"]), max_size=5))
    description = cluster(
        distribution=draw(st.sampled_from(sorted(DISTRIBUTIONS))),
        cni=cni,
        cni_options={"tunnel": draw(st.sampled_from(sorted(CNIS[cni].tunnels)))},
        version=draw(st.sampled_from([None, "4.3", "4.7", "4.14"])),
        phase=draw(st.sampled_from(["install", "running"])),
        install_method=draw(st.sampled_from(["upi", "ipi", "agent", "assisted"])),
        features=draw(st.lists(st.sampled_from([f for f in FEATURES if f not in ("ipsec", "wireguard")]), max_size=3)),
        endpoints={
            "api": "10.0.0.5",
            "ingress": "10.0.0.7",
            "managed_by": draw(st.sampled_from(["cluster", "load_balancer"])),
        },
        nodes=[node(f"n{index}", role, 10 + index) for index, role in enumerate(roles)],
    )
    return dual_stack(description) if dual and cni not in ("kuryr", "openshift-sdn") else description


@given(descriptions())
def test_a_valid_description_gives_no_duplicate_or_dangling_item(description):
    planned = plan(description)
    assert not planned.errors
    document = planned.json
    assert json.dumps(document) == json.dumps(plan(description).json)
    flows = [(flow["protocol"], flow["ports"], flow["sources"], flow["destinations"]) for flow in document["flows"]]
    for items in (
        flows,
        document["records"],
        document["reservations"],
        [item["port"] for item in document["listeners"]],
    ):
        assert len(items) == len(set(map(str, items)))
    nodes = {item["name"]: item for item in document["cluster"]["nodes"]}
    known = {item["role"] for item in nodes.values()} - {"other"} | set(document["parties"])
    for _, _, sources, destinations in flows:
        assert all(ends and len(ends) == len(set(ends)) for ends in (sources, destinations))
        assert all(end in known or ip_network(end) for end in sources + destinations)
    pointers = [(record["name"], record["value"]) for record in document["records"] if record["type"] == "PTR"]
    forward = {(ip_address(r["value"]).reverse_pointer, r["name"]) for r in document["records"] if r["type"][0] == "A"}
    assert len(dict(pointers)) == len(pointers)
    assert set(pointers) <= forward
    assert all(ip_address(ip).reverse_pointer in dict(pointers) for item in nodes.values() for ip in item["ip"])
    assert all(listener["members"] and set(listener["members"]) <= set(nodes) for listener in document["listeners"])
    assert all(item["ip"] in nodes[item["name"]]["ip"] for item in document["reservations"])


@settings(max_examples=60)
@given(descriptions())
def test_openstack_rules_allow_what_the_plan_does_and_no_more(description):
    arguments = openstack.groups(plan(description).model, "")
    roles, flows = arguments["groups"], arguments["rules"]
    rules = [
        rule for rule in compile_rules(flows, roles, arguments["networks"], remote_groups=True) if rule.family == 4
    ]

    def covers(ports, port):
        return not ports or ports[0] <= port <= ports[1]

    for protocol, port in {(flow["protocol"], port) for flow in flows for port in flow["ports"] or [0]}:
        for source, destination in ((source, destination) for source in roles for destination in roles):
            planned = any(
                f["protocol"] == protocol
                and covers(f["ports"], port)
                and source in f["sources"]
                and destination in f["destinations"]
                for f in flows
            )
            allowed = any(
                r.protocol == protocol
                and covers(r.ports, port)
                and r.remote in groups_of(source)
                and r.group in groups_of(destination)
                for r in rules
            )
            assert allowed == planned or (allowed and "bootstrap" in (source, destination))


WORDS = [
    "",
    "auto",
    "none",
    "0",
    "-1",
    "999999999999",
    "\u0663",
    "10.0.0.0/31",
    "10.0.0.10",
    "::/0",
    "::1",
    "fd00::/127",
    "a/b",
    "1.2.3.4/33",
    "\0",
    "~nobody/x",
    "x" * 300,
]

JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.sampled_from(WORDS),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["cidr", "name", "ip", "groups", "x"]), inner, max_size=2)
    ),
    max_leaves=4,
)

RICH = dual_stack(
    cluster(
        dhcp={"provider": "kea", "host": "h", "pool": ["10.0.0.100", "10.0.0.200"]},
        proxy={"http": "http://p:1", "no_proxy": ".a"},
        endpoints={"managed_by": "cluster", "api": "10.0.0.5", "ingress": "10.0.0.7", "api_public": "192.0.2.1"},
        extra_flows=[{"protocol": "tcp", "ports": [1, 2], "sources": ["worker"], "destinations": ["nodes"]}],
        extra_records=[{"name": "a", "type": "SRV", "value": "1 2 3 b"}],
        manifests=".",
    )
)

PLATFORMS = [
    {"openstack": {"lbFloatingIP": "192.0.2.1", "controlPlanePort": {"fixedIPs": [{"subnet": {"id": "s"}}]}}},
    {
        "vsphere": {
            "apiVIP": "10.0.0.5",
            "vcenters": [{"datacenters": ["d"]}],
            "failureDomains": [{"topology": {"networks": ["n"]}}],
            "hosts": [{"role": "compute", "networkDevice": {"ipAddrs": ["10.0.0.9/24"]}}],
        }
    },
    {
        "baremetal": {
            "bootstrapExternalStaticIP": "10.0.0.9",
            "hosts": [{"name": "m", "bootMACAddress": "52:54:00:00:00:01"}],
        }
    },
]

ORIGINALS = [
    RICH,
    yaml.safe_load(HELPERNODE),
    yaml.safe_load(AGENT_CONFIG),
    *(yaml.safe_load(INSTALL_CONFIG) | {"platform": p} for p in PLATFORMS),
]


def damage(data, value):
    """Return a copy in which one value, usually a deep one, is replaced by junk."""
    if not isinstance(value, (dict, list)) or not value or data.draw(st.integers(0, 9)) == 0:
        return data.draw(JUNK)
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy = value.copy()
    copy[key] = damage(data, value[key])
    return copy


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("junk")


def survives(planned):
    """Return True if there is a plan or an error. Every finding must be printable too."""
    printed(planned)
    return bool((planned.model and json.dumps(planned.json)) or planned.errors)


@settings(max_examples=600)
@given(data=st.data(), original=st.sampled_from(ORIGINALS))
def test_no_damaged_value_ends_in_a_traceback(folder, data, original):
    damaged = damage(data, damage(data, original))
    assert survives(plan(damaged, folder))
    assert survives(plan_text(folder, "{base_domain: a.b, agent_config: a.yaml}", a_yaml=json.dumps(damaged)))


@given(
    st.sampled_from([INSTALL_CONFIG, AGENT_CONFIG, "name,role,ip\nm,master,10.0.0.1\n"]),
    st.integers(0, 400),
    st.binary(max_size=4) | st.sampled_from([b'"', b"&a ", b"!!x ", b"? ", b"<<: ", b"\t"]),
)
def test_no_damaged_bytes_end_in_a_traceback(folder, text, position, junk):
    damaged = text.encode()[:position] + junk + text.encode()[position + 1 :]
    assert survives(plan_text(folder, damaged))
    assert survives(plan_text(folder, "{name: a, base_domain: b, nodes: n.csv}", n_csv=damaged))

"""What `dhcp: static` writes, and what it refuses. The integration tests for vSphere have NetworkManager parse it."""

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    input_keys,
    input_nodes,
    provider_settings,
)
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs.builtin import static, vsphere

from support.clusters import cluster, dual_stack
from support.planning import plan, plan_text

MACS = ["52:54:00:00:00:10", "52:54:00:00:01:10"]
TAGGED = {"machine": {"cidr": "10.0.0.0/24", "node_vlan": 30}}
NAMED = {"provider": "static", "vlan_parent": "ens192"}


def described(first=None, dhcp="static", **keys):
    description = cluster(dhcp=dhcp, **keys)
    description["nodes"][0] |= first or {}
    return description


def written(planned):
    assert planned.errors == []
    files = static.files(planned.model)
    return files["static/kernel-arguments.txt"].splitlines(), files["static/agent-hosts.yaml"]


def test_a_bond_under_a_vlan_is_nmstate_that_our_reader_takes_back(tmp_path):
    dhcp = NAMED | {"bonding": {"fail_over_mac": "active", "miimon": 140}}
    __, text = written(plan(described({"mac": None, "bond_macs": MACS}, dhcp, networks=TAGGED | {"mtu": 9000})))
    bonded, plain, *__ = yaml.safe_load(text)["hosts"]
    assert bonded["interfaces"] == [{"name": "eth0", "macAddress": MACS[0]}, {"name": "eth1", "macAddress": MACS[1]}]
    *lower, vlan = interfaces = bonded["networkConfig"]["interfaces"]
    assert [(entry["name"], entry["type"], entry["mtu"]) for entry in interfaces] == [
        ("eth0", "ethernet", 9000),
        ("eth1", "ethernet", 9000),
        ("bond0", "bond", 9000),
        ("bond0.30", "vlan", 9000),
    ]
    options = {"miimon": 140, "fail_over_mac": "active"}
    assert lower[2]["link-aggregation"] == {"mode": "active-backup", "options": options, "port": ["eth0", "eth1"]}
    assert [entry["ipv4"]["enabled"] for entry in interfaces] == [False, False, False, True]
    assert vlan["vlan"] == {"base-iface": "bond0", "id": 30}
    assert [host["networkConfig"]["routes"]["config"][0]["next-hop-interface"] for host in (bonded, plain)] == [
        "bond0.30",
        "ens192.30",
    ]

    config = "kind: AgentConfig\nmetadata: {name: okd}\n" + text
    read = plan_text(tmp_path, "{base_domain: example.com, agent_config: a.yaml, dhcp: static}", a_yaml=config)
    node = read.model.cluster.nodes[0]
    assert (str(node.ips[0]), node.mac, *node.other_macs) == ("10.0.0.10", *MACS)
    assert read.find(provider_settings.IMPORTED_BOND_LOST, "master0")
    assert len(read.find(provider_settings.IMPORTED_VLAN_LOST)) == len(read.model.cluster.nodes)


def test_a_node_without_a_bond_or_a_vlan_gets_one_plain_interface():
    lines, text = written(plan(described(networks={"mtu": 9000})))
    assert lines[0] == (
        "master0: ip=10.0.0.10::10.0.0.1:255.255.255.0:master0.okd.example.com:52-54-00-00-00-10:none:9000"
        " nameserver=10.0.0.2"
    )
    (interface,) = yaml.safe_load(text)["hosts"][0]["networkConfig"]["interfaces"]
    assert list(interface) == ["name", "type", "state", "mac-address", "mtu", "ipv4", "ipv6"]


def test_a_vlan_that_the_platform_tags_is_not_written_for_the_nodes():
    tagged = described(networks={"machine": {"cidr": "10.0.0.0/24", "vlan": 30}}, platform="proxmox")
    assert written(plan(tagged)) == written(plan(described()))


@pytest.mark.parametrize(("platform", "is_warned"), [(None, True), ("proxmox", False), ("vsphere", False)])
def test_a_node_without_a_mac_is_left_out_of_the_agents_hosts(platform, is_warned):
    planned = plan(described({"mac": None}, platform=platform))
    lines, text = written(planned)
    assert [host["hostname"] for host in yaml.safe_load(text)["hosts"]] == ["master1", "master2", "worker0"]
    assert text.startswith("# master0 is left out")
    assert "master0.okd.example.com::none" in lines[0]
    assert bool(planned.find(provider_settings.STATIC_NODE_WITHOUT_MAC, "master0")) == is_warned


@pytest.mark.parametrize(
    ("keys", "is_delivered"),
    [
        ({}, True),
        ({"install_method": "agent"}, False),
        ({"install_method": "assisted"}, False),
        ({"distribution": "k3s", "version": None}, False),
        ({"distribution": "talos", "version": None}, False),
    ],
)
def test_only_vms_from_the_coreos_ova_get_their_addresses_from_vsphere(keys, is_delivered):
    model = plan(described(platform="vsphere", **keys)).model
    warnings = [finding.check for finding in static.PROVIDERS[0].files.undelivered(model, "dhcp")]
    assert warnings == ([] if is_delivered else [provider_settings.STATIC_FILES_NOT_DELIVERED])
    assert vsphere.vms(model, None)["static"] == is_delivered


def two_families(*vlans):
    description = dual_stack(described(dhcp=NAMED, endpoints={"api": "10.0.0.2", "ingress": "10.0.0.2"}))
    ranges = description["networks"]["machine"]
    description["networks"]["machine"] = [{"cidr": cidr, "node_vlan": n} for cidr, n in zip(ranges, vlans, strict=True)]
    return description


def bonding(**options):
    return described({"bond_macs": MACS}, {"provider": "static", "bonding": options})


@pytest.mark.parametrize(
    ("good", "bad", "check", "details"),
    [
        (
            described(dhcp=NAMED, networks=TAGGED),
            described(networks=TAGGED),
            provider_settings.VLAN_PARENT_NEEDED,
            {"subject": "master0"},
        ),
        (two_families(30, 30), two_families(30, 31), provider_settings.NODE_VLANS_DIFFER, {"subject": "master0"}),
        (
            bonding(mode="lacp", lacp_rate="fast"),
            bonding(lacp_rate="fast"),
            provider_settings.OPTION_NOT_IN_BOND_MODE,
            {"option": "lacp_rate"},
        ),
        (bonding(), described({"bond_macs": MACS[1:]}), provider_settings.MAC_NOT_IN_BOND, {"subject": "master0"}),
        (
            bonding(),
            described({"bond_macs": [MACS[0], "52:54:00:00:00:11"]}),
            input_nodes.DUPLICATE,
            {"subject": "master1"},
        ),
        (bonding(), described({"bond_macs": MACS}, "none"), input_keys.UNUSED_BY_PROVIDER, {"key": "bond_macs"}),
        (
            bonding(mode="lacp"),
            described(dhcp={"provider": "static", "bonding": "lacp"}),
            provider_settings.BONDING_UNUSED,
            {},
        ),
        (described(), described(dhcp=NAMED), provider_settings.VLAN_PARENT_UNUSED, {"subject": "dhcp"}),
        (described(), described(dhcp="none", networks=TAGGED), input_keys.UNUSED_BY_PROVIDER, {"key": "node_vlan"}),
        (
            described(platform="proxmox", dhcp=NAMED, networks=TAGGED),
            described(platform={"type": "proxmox", "vlan": 30}, dhcp=NAMED, networks=TAGGED),
            provider_settings.FRAMES_TAGGED_TWICE,
            {},
        ),
        (
            described(platform="proxmox", networks={"machine": {"cidr": "10.0.0.0/24", "vlan": 30}}),
            described(platform="vsphere", networks={"machine": {"cidr": "10.0.0.0/24", "vlan": 30}}),
            input_keys.UNUSED_BY_PLATFORM,
            {"platform": "vsphere", "key": "vlan"},
        ),
    ],
)
def test_a_setting_that_cannot_work_or_does_nothing_is_reported(good, bad, check, details):
    assert plan(bad).find(check, **details)
    assert not plan(good).find(check)
    assert plan(good).errors == []


@pytest.mark.parametrize("cell", [",".join(MACS), " ".join(MACS), "; ".join(MACS).replace(":", "-")])
def test_a_spreadsheet_gives_the_same_keys(tmp_path, cell):
    rows = f'Name,Role,IP,Bond MACs,Failure domain\nsno,master,10.0.0.10,"{cell}",east\n'
    platform = {"type": "vsphere", "failure_domains": [{"name": "east"}]}
    text = yaml.safe_dump(cluster(dhcp="static", nodes="n.csv", platform=platform, endpoints=None))
    (node,) = plan_text(tmp_path, text, n_csv=rows).model.cluster.nodes
    assert (node.mac, list(node.bond_macs), node.failure_domain) == (MACS[0], MACS, "east")

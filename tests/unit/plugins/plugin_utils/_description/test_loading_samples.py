"""Real files from public repositories are read as their index says."""

import json
from ipaddress import ip_address

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    input_addresses,
    input_choices,
    input_files,
    input_nodes,
    input_ranges,
    input_values,
    installer_files,
)

from support.input_findings import printed
from support.planning import plan

SAMPLES = "ic01 ic02 ic03 ic05 ic06 ic07 ic09 ic10 ic12 ic13 ic14 ic15 ic17 ic19 ic20 ic21 ic25 ic27 ic28 ic29 ic30"
SAMPLES += " ac01 ac02 ac03 ac05 ac06 hv01 hv02 hv04"
# For each item of the index's `errors` and `warnings`: the check that reports it, and text that its message must have.
EXPECTED = {
    "ic09": [(input_values.TEMPLATE, "line 2 (baseDomain)"), (input_values.TEMPLATE, "line 4 (metadata.name)")],
    "ic10": [(input_values.PLACEHOLDER, key) for key in ("baseDomain", "metadata.name", "networkType")],
    "ic12": [(input_choices.UNKNOWN_CNI, "ncp")],
    "ic13": [
        (input_addresses.VIP_OUTSIDE_WARNING, "10.114.1.191, 10.114.1.192"),
        (installer_files.FOR_OLD_ANTREA[installer_files.FORWARDING_NOT_DELIVERED.id], "ip_forward=1"),
    ],
    "ic14": [(installer_files.DATACENTER_NOT_LISTED, "failureDomains[0]")],
    "ic17": [(input_files.YAML_SYNTAX, "line 32")],
    "ic19": [(installer_files.NOT_ONE_PLATFORM, "`platform`")],
    "ic20": [(input_addresses.NO_PUBLIC_INGRESS, "*.apps")],
    "ic21": [(input_choices.CNI_MAY_BE_RETIRED, "(Kuryr) after release 4.14")],
    "ic29": [
        (installer_files.VIPS_NOT_A_LIST, "apiVIPs"),
        (input_addresses.VIP_OUTSIDE, "10.19.114.149, 10.19.114.150"),
    ],
    "ac03": [(input_addresses.RENDEZVOUS_OUTSIDE, "rendezvousIP")],
    "ac05": [(input_ranges.NO_DEFAULT_ROUTE, "IPv6"), (input_choices.NO_TIME_SOURCE, "NTP")],
    "ac06": [
        (input_addresses.NODE_OUTSIDE, "10.25.58.151"),
        (input_addresses.VIP_SHARED, "10.25.58.30"),
        (input_addresses.VIP_OUTSIDE, "10.25.58.30"),
        (input_nodes.NO_ROLE_WARNING, "control_plane"),
    ],
    "hv01": [(input_addresses.IN_CLOSED_POOL, "bootstrap")],
    "hv04": [(input_nodes.DUPLICATE, "192.168.7.12: worker1, worker2"), (input_nodes.DUPLICATE, "52:54:00:82:90:00")],
}


@pytest.fixture(scope="module")
def index(reference):
    return {
        sample["file"][:4]: sample for sample in json.loads((reference / "samples/index.json").read_text())["files"]
    }


def read(key, index, reference, tmp_path):
    """Plan a sample. An agent-config comes with its install-config, or a substitute if that is broken or missing."""
    samples, sample = reference / "samples", index[key]
    if sample["kind"] != "agent-config":
        return plan(samples / sample["file"])
    description = {"agent_config": str(samples / sample["file"])}
    if key == "ac05":
        networks = {"pod": ["10.128.0.0/14", "fd01::/48"], "service": ["172.30.0.0/16", "fd02::/112"]}
        return plan(
            {**description, "base_domain": "example.com", "networks": networks, "mirrors": "mirror.example.com"}
        )
    lines = (samples / sample["pair"]).read_text().splitlines()
    if key == "ac06":
        lines[31:35] = [line[2:] for line in lines[31:35]]
    (tmp_path / "pair").write_text("\n".join(lines))
    return plan({**description, "install_config": "pair"}, tmp_path)


def test_no_sample_is_left_out(index):
    assert set(SAMPLES.split()) == set(index)


@pytest.mark.parametrize("key", SAMPLES.split())
def test_a_sample_gets_the_errors_and_warnings_of_the_index(key, index, reference, tmp_path):
    planned = read(key, index, reference, tmp_path)
    assert bool(planned.errors) == (index[key]["verdict"] == "error"), planned.errors
    assert key in EXPECTED or not (index[key]["errors"] or index[key]["warnings"])
    for check, text in EXPECTED.get(key, ()):
        assert any(text in finding.message for finding in planned.find(check)), printed(planned)
    assert "example-password" not in printed(planned) + json.dumps(planned.model and planned.json)


@pytest.mark.parametrize("key", SAMPLES.split())
def test_a_sample_gives_the_values_of_the_index(key, index, reference, tmp_path):
    planned, expected = read(key, index, reference, tmp_path), index[key]["reading"]
    if expected is None:
        assert planned.model is None
        return
    ours = reading_of(planned)
    expected = {name: value for name, value in expected.items() if name not in ("bootstrap_in_place", "helper_ip")}
    if "network_type" in expected:
        expected["network_type"] = expected["network_type"].lower()
    if "defaulted" in expected and not expected["api_vips"]:
        ours["defaulted"] = [name for name in ours["defaulted"] if not name.endswith("vips")]
    for host, wanted in zip(ours["hosts"], expected.get("hosts", ()), strict=False):
        host["role"] = wanted["role"] and host["role"]
        for name in set(host) - set(wanted):
            del host[name]
    assert {name: ours[name] for name in expected} == expected


def reading_of(planned):
    """Return the cluster in the index's own terms."""
    model, document = planned.model.cluster, planned.cluster
    networks, ends, platform = document["networks"], document["endpoints"], document["platform"]
    names = {"cni": "network_type", "networks.machine": "machine_networks", "networks.pod": "cluster_networks"}
    names |= {"networks.service": "service_networks", "endpoints.api": "api_vips", "endpoints.ingress": "ingress_vips"}

    def first(values):
        return str(values[0]) if values else None

    def addresses(role):
        return [str(ip) for node in model.nodes if node.role == role for ip in node.ips]

    return {
        "cluster_name": model.name,
        "base_domain": model.base_domain,
        "platform": model.installer.platform,
        "network_type": model.cni.replace("-", ""),
        "machine_networks": networks["machine"],
        "machine_network": first(networks["machine"]),
        "cluster_networks": networks["pod"],
        "service_networks": networks["service"],
        "api_vips": ends["api"] if model.vips else [],
        "ingress_vips": ends["ingress"] if model.vips else [],
        "load_balancer_ip": first(ends["api"]),
        "control_plane_replicas": model.installer.replicas.get("control_plane"),
        "compute_replicas": model.installer.replicas.get("worker"),
        "arbiter_replicas": model.installer.replicas.get("arbiter"),
        "defaulted": [name for key, name in names.items() if key in model.defaulted],
        "proxy": model.proxy and first(model.proxy.servers),
        "mirrors": [str(mirror) for mirror in model.mirrors],
        "vcenter": platform.get("address"),
        "port_groups": [platform.get("network")],
        "api_floating_ip": ends.get("api_public"),
        "ingress_floating_ip": ends.get("ingress_public"),
        "external_dns": networks["nameservers"],
        "nameservers": networks["nameservers"],
        "gateway": first(networks["gateway"]),
        "ntp": networks["ntp"],
        "mtu": networks["mtu"],
        "vlan": model.networks.machine and model.networks.machine[0].vlan,
        "provisioning_network": str(model.installer.provisioning_network),
        "rendezvous_ip": model.rendezvous_ip and str(model.rendezvous_ip),
        "hosts": [
            {
                "name": node.name,
                "role": node.role.replace("control_plane", "master"),
                "ip": first(node.ips),
                "ips": [str(ip) for ip in node.ips],
                "macs": [node.mac, *node.other_macs],
            }
            for node in model.nodes
        ],
        "bootstrap_ip": first(addresses("bootstrap")),
        "master_ips": addresses("control_plane"),
        "worker_ips": addresses("worker"),
        "other": addresses("other"),
        "forwarders": [str(ip) for ip in model.sections["dns"].options.get("forwarders", ())],
        "dhcp_pool": [str(ip) for ip in model.installer.closed_pool],
        "helper_nodes": [
            str(ip_address(cidr[0])) for cidr in model.sections["load_balancer"].options.get("sources", ())
        ],
        "static_ips": all(node.static for node in model.nodes),
    }

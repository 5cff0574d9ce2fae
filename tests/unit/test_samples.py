"""Real files from public repositories, against the readings in their index."""

import json
import re
from ipaddress import ip_address

import pytest

from support.planning import plan

SAMPLES = "ic01 ic02 ic03 ic05 ic06 ic07 ic09 ic10 ic12 ic13 ic14 ic15 ic17 ic19 ic20 ic21 ic25 ic27 ic28 ic29 ic30"
SAMPLES += " ac01 ac02 ac03 ac05 ac06 hv01 hv02 hv04"
# Words that the faults or warnings must have, for each entry of the index's `errors` and `warnings`.
EXPECTED = {
    "ic09": ["fail.*line 2 .baseDomain.*unrendered template", "fail.*line 4 .metadata.name.*unrendered template"],
    "ic10": ["fail.*baseDomain.*placeholder", "fail.*metadata.name.*placeholder", "fail.*networkType.*placeholder"],
    "ic12": ["warn.*ncp.*extra_flows"],
    "ic13": ["warn.*10.114.1.191, 10.114.1.192: outside", "warn.*ip_forward=1"],
    "ic14": ["warn.*datacenter is not in"],
    "ic17": ["fail input.syntax.*line 32.*indent"],
    "ic19": ["fail.*platform"],
    "ic20": ["warn.*no target for `\\*.apps`"],
    "ic21": ["warn.*Kuryr after 4.14"],
    "ic29": ["warn.*apiVIPs.*list", "fail.*10.19.114.149, 10.19.114.150: outside"],
    "ac03": ["fail.*rendezvousIP.*outside"],
    "ac05": ["warn.*no IPv6 default route", "warn.*no NTP source"],
    "ac06": ["fail.*10.25.58.151.*outside", "fail.*both 10.25.58.30", "fail.*VIP.*outside", "warn.*no role"],
    "hv01": ["warn.*inside the dynamic pool"],
    "hv04": ["fail.*worker1, worker2 share the address 192.168.7.12", "fail.*share the MAC 52:54:00:82:90:00"],
}


@pytest.fixture(scope="module")
def index(reference):
    return {entry["file"][:4]: entry for entry in json.loads((reference / "samples/index.json").read_text())["files"]}


def read(key, index, reference, tmp_path):
    """An agent-config is read with its install-config, or with a stand-in where that is broken or not a sample."""
    samples, entry = reference / "samples", index[key]
    if entry["kind"] != "agent-config":
        return plan(samples / entry["file"])
    description = {"agent_config": str(samples / entry["file"])}
    if key == "ac05":
        networks = {"pod": ["10.128.0.0/14", "fd01::/48"], "service": ["172.30.0.0/16", "fd02::/112"]}
        return plan(
            {**description, "base_domain": "example.com", "networks": networks, "mirrors": "mirror.example.com"}
        )
    lines = (samples / entry["pair"]).read_text().splitlines()
    if key == "ac06":
        lines[31:35] = [line[2:] for line in lines[31:35]]
    (tmp_path / "pair").write_text("\n".join(lines))
    return plan({**description, "install_config": "pair"}, tmp_path)


def test_no_sample_is_left_out(index):
    assert set(SAMPLES.split()) == set(index)


@pytest.mark.parametrize("key", SAMPLES.split())
def test_verdict(key, index, reference, tmp_path):
    planned = read(key, index, reference, tmp_path)
    assert bool(planned.faults) == (index[key]["verdict"] == "error"), planned.faults
    assert key in EXPECTED or not (index[key]["errors"] or index[key]["warnings"])
    for pattern in EXPECTED.get(key, ()):
        assert any(re.match(pattern, line) for line in planned.said()), (pattern, planned.said())
    assert "example-password" not in str(planned.said()) + json.dumps(planned.model and planned.json)


@pytest.mark.parametrize("key", SAMPLES.split())
def test_reading(key, index, reference, tmp_path):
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
    """The cluster in the index's own terms."""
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
        "defaulted": [theirs for ours, theirs in names.items() if ours in model.defaulted],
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

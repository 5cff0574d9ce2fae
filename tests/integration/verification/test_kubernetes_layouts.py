"""Clusters that are installed over SSH, at a site that has prepared nothing for them."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    input_inventory,
    verify_addresses,
    verify_endpoints,
    verify_nodes,
)

from lab import hosts
from lab.shell import run as shell
from support.guides import NEWEST, Reader
from support.handmade import DNSMASQ, HAPROXY, described
from support.paths import assert_ready

pytestmark = pytest.mark.rehearse

SERVERS = ("master0", "master1", "worker0")
DROP = "table inet t {{ chain c {{ type filter hook input priority 0; {} drop; }}; }}".format


def stock(*machines, distribution="k3s", networks=None, **keys):
    """Return a description with only the defaults. The site's DNS knows nothing under this cluster's name."""
    nodes = [{"name": name, "role": name[:-1], "ip": hosts.Host(name).ip} for name in machines]
    usual = {"name": "k3s", "base_domain": "example.com", "distribution": distribution, "probe": "services2"}
    networks = {**described()["networks"], **(networks or {})}
    return usual | {"nodes": nodes, "networks": networks, "sysctls": "none", **keys}


@pytest.mark.slow
def test_commands_of_the_kubernetes_guide_end_ready(site, tmp_path):
    master, worker = site.boot("master0", "worker0")
    groups = {"kube_control_plane": master, "etcd": master, "kube_node": worker}
    (tmp_path / "inventory.ini").write_text("".join(f"[{name}]\n{host.ip}\n" for name, host in groups.items()))
    provisioned, rehearsed = Reader("kubernetes.md", tmp_path, NEWEST).follow()
    assert rehearsed.report["verdict"] == "ready", rehearsed.output
    assert "Pending with others" not in provisioned.output
    assert {"security_groups.between_nodes", "security_groups.in_force", "sysctls.live"} <= rehearsed.passed


def test_stock_k3s_needs_no_load_balancer_and_no_dns_record(site, driver):
    site.boot(*SERVERS)
    site.edit(DNSMASQ, "cache-size", "address=/k3s.example.com/\ncache-size")
    description = stock(*SERVERS)
    description["nodes"][2]["etcd"] = True
    run = driver.verify(description)
    assert_ready(run)
    assert driver.verify(description | {"dns": "external"}).find(
        "dns.endpoints", status="fail", names=["api.k3s.example.com"]
    )


def test_etcd_on_a_worker_is_tested_and_an_optional_flow_only_warns(site, driver):
    *_, worker = site.boot(*SERVERS)
    description, driver.groups = stock(*SERVERS), {"etcd": list(SERVERS)}
    driver.verify(description).one(input_inventory.ETCD_MEMBER_CUT_OFF, status="fail", subjects="worker0")
    description["nodes"][2]["etcd"] = True
    worker.install("nftables")
    worker.run("nft", DROP("tcp dport 9100"))
    run = driver.verify(description)
    assert run.verdict == "ready"
    dropped = {"subjects": "worker0", "senders": ["master0", "master1"], "state": "dropped"}
    run.one(verify_nodes.OPTIONAL_FLOW_BLOCKED, services=["tcp/9100"], **dropped)
    worker.run("nft", DROP("tcp dport 2380"))
    run = driver.verify(description)
    assert run.one(status="fail") == run.one(verify_nodes.FLOW_BLOCKED, services=["tcp/2380"], **dropped)


def test_a_machine_for_etcd_alone_is_measured_by_ping(site, driver):
    site.boot("master0", "worker0")
    description = stock("master0", "worker0", distribution="kubeadm")
    description["nodes"][0]["etcd"], description["nodes"][1]["role"] = False, "etcd"
    run = driver.verify(description)
    assert run.verdict == "ready", run.errors + run.steps("not_seen")
    shell("ip", "link", "set", "v-worker0", "mtu", "1400")
    too_small = driver.verify(description).one(verify_nodes.SMALL_PATH_MTU, subjects="master0", peers=["worker0"])
    assert 1400 <= too_small["fields"]["size"] < 1410


def test_port_of_a_running_overlay_is_tested_in_both_families(site, driver):
    _, worker = nodes = site.boot("master0", "worker0")
    ranges = {"pod": ["10.42.0.0/16", "fd01::/48"], "service": ["10.43.0.0/16", "fd02::/112"]}
    description = stock("master0", "worker0", networks={"machine": ["10.0.0.0/24", "fd00:10::/64"], **ranges})
    for entry, host in zip(description["nodes"], nodes, strict=True):
        entry["ip"] = [host.ip, host.ip6]
        for number, address in enumerate(entry["ip"], 1):
            host.sh(f"ip link add vx{number} up type vxlan id {number} local {address} dstport 8472")

    driver.verify(description).one(verify_nodes.ALL_FLOWS_PASS, subjects=["master0", "worker0"])
    worker.install("nftables")
    worker.run("nft", DROP("meta nfproto ipv6 udp dport 8472"))
    blocked = driver.verify(description).one("security_groups.between_nodes", status="fail")
    assert blocked["subjects"] == ["worker0"]
    assert blocked["fields"] == {"senders": ["master0"], "services": ["udp/8472"], "state": "dropped"}


def test_other_machine_in_a_service_pool_is_an_error(site, driver, plug):
    plug("10.0.0.205/24", mac="02:00:00:00:02:05")
    run = driver.verify(stock("master0", networks={"service_pools": "10.0.0.200-10.0.0.210"}))
    run.one(verify_addresses.SERVICE_POOL_TAKEN, subjects="10.0.0.205", macs=["02:00:00:00:02:05"])
    run = driver.verify(stock("master0", networks={"service_pools": "10.0.0.206-10.0.0.210"}))
    run.one(verify_addresses.SERVICE_POOL_FREE, subjects=["10.0.0.206", "10.0.0.210"])


def test_rehearsal_of_a_balanced_api_with_ingress_and_etcd_on_the_nodes_is_ready(site, driver):
    ends = {"api": "10.0.0.2", "ingress": "10.0.0.200", "ingress_managed_by": "cluster"}
    description = described(distribution="kubeadm", version=None, endpoints=ends, dns=None, probe="services2")
    description["nodes"] = [entry | {"etcd": entry["name"] != "master2"} for entry in description["nodes"][1:5]]
    site.edit(HAPROXY, "  server bootstrap .*", "")
    run = driver.rehearse(description)
    assert run.verdict == "ready", run.errors + run.steps("not_seen")
    run.one(verify_endpoints.REACHES_BACKEND, subjects="10.0.0.200", port=443)


def test_load_balancer_on_another_port_leaves_the_verdict_unproven(site, driver):
    site.boot("master0", "worker0")
    description, driver.groups = (
        stock("master0", "worker0", distribution="kubeadm"),
        {"kube_control_plane": ["master0"]},
    )
    assert driver.verify(description).verdict == "ready"
    driver.hostvars = {"master0": {"loadbalancer_apiserver": {"address": "10.0.0.2", "port": 8383}}}
    assert driver.verify(description).verdict == "unproven"

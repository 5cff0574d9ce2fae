"""Clusters that are installed over SSH, at a site that has prepared nothing for them."""

import pytest

from lab import hosts
from lab.shell import run
from support.acceptance import names
from support.guides import NEWEST, Reader
from support.handmade import DNSMASQ, HAPROXY, described

pytestmark = pytest.mark.rehearse

SERVERS = ("master0", "master1", "worker0")
DROP = "table inet t {{ chain c {{ type filter hook input priority 0; {} drop; }}; }}".format


def stock(*machines, distribution="k3s", networks=None, **keys):
    """The site's DNS knows nothing under this cluster's name."""
    nodes = [{"name": name, "role": name[:-1], "ip": hosts.Host(name).ip} for name in machines]
    usual = {"name": "k3s", "base_domain": "example.com", "distribution": distribution, "probe": "services2"}
    networks = {**described()["networks"], **(networks or {})}
    return usual | {"nodes": nodes, "networks": networks, "sysctls": "none", **keys}


def test_the_guide_as_it_stands(site, tmp_path):
    master, worker = site.boot("master0", "worker0")
    groups = {"kube_control_plane": master, "etcd": master, "kube_node": worker}
    (tmp_path / "inventory.ini").write_text("".join(f"[{name}]\n{host.ip}\n" for name, host in groups.items()))
    provisioned, rehearsed = Reader("kubernetes.md", tmp_path, NEWEST).follow()
    assert rehearsed.report["verdict"] == "ready", rehearsed.output
    assert "Pending with others" not in provisioned.output
    assert {"security_groups.between_nodes", "security_groups.in_force", "sysctls.live"} <= rehearsed.passed


def test_a_stock_k3s_needs_no_balancer_and_no_name(site, driver):
    site.boot(*SERVERS)
    site.edit(DNSMASQ, "cache-size", "address=/k3s.example.com/\ncache-size")
    description = stock(*SERVERS)
    description["nodes"][2]["etcd"] = True
    outcome = driver.verify(description)
    assert (outcome.verdict, outcome.findings("warn")) == ("ready", []), outcome.faults + outcome.steps("not_seen")
    names(driver.verify(description | {"dns": "external"}), "answers api.k3s.example.com with")


def test_etcd_on_a_worker_is_called_and_an_optional_flow_only_warns(site, driver):
    *_, worker = site.boot(*SERVERS)
    description, driver.groups = stock(*SERVERS), {"etcd": list(SERVERS)}
    names(driver.verify(description), "node.etcd worker0: it is in the inventory's group")
    description["nodes"][2]["etcd"] = True
    worker.install("nftables")
    worker.run("nft", DROP("tcp dport 9100"))
    outcome = driver.verify(description)
    assert outcome.verdict == "ready"
    names(outcome, "worker0: from master0, master1, tcp/9100 is dropped.*the install works without it", "warn")
    worker.run("nft", DROP("tcp dport 2380"))
    (fault,) = driver.verify(description).faults
    assert "worker0: from master0, master1, tcp/2380 is dropped" in fault


def test_a_machine_for_etcd_alone_is_measured_by_ping(site, driver):
    site.boot("master0", "worker0")
    description = stock("master0", "worker0", distribution="kubeadm")
    description["nodes"][0]["etcd"], description["nodes"][1]["role"] = False, "etcd"
    outcome = driver.verify(description)
    assert outcome.verdict == "ready", outcome.faults + outcome.steps("not_seen")
    run("ip", "link", "set", "v-worker0", "mtu", "1400")
    names(driver.verify(description), "master0 -> worker0: only 140")


def test_an_overlay_that_is_running_is_overheard_in_both_families(site, driver):
    _, worker = nodes = site.boot("master0", "worker0")
    ranges = {"pod": ["10.42.0.0/16", "fd01::/48"], "service": ["10.43.0.0/16", "fd02::/112"]}
    description = stock("master0", "worker0", networks={"machine": ["10.0.0.0/24", "fd00:10::/64"], **ranges})
    for entry, host in zip(description["nodes"], nodes, strict=True):
        entry["ip"] = [host.ip, host.ip6]
        for number, address in enumerate(entry["ip"], 1):
            host.sh(f"ip link add vx{number} up type vxlan id {number} local {address} dstport 8472")

    def between_nodes(status):
        return [line for line in driver.verify(description).findings(status) if "between_nodes" in line]

    assert "master0, worker0: every planned TCP and UDP flow passes" in between_nodes("pass")[0]
    worker.install("nftables")
    worker.run("nft", DROP("meta nfproto ipv6 udp dport 8472"))
    (fault,) = between_nodes("fail")
    assert "worker0: from master0, udp/8472 is dropped" in fault


def test_a_service_pool_with_someone_elses_machine_in_it(site, driver, plug):
    plug("10.0.0.205/24", mac="02:00:00:00:02:05")
    outcome = driver.verify(stock("master0", networks={"service_pools": "10.0.0.200-10.0.0.210"}))
    names(outcome, "vip.pool 10.0.0.205: it already belongs to 02:00:00:00:02:05")
    outcome = driver.verify(stock("master0", networks={"service_pools": "10.0.0.206-10.0.0.210"}))
    names(outcome, "vip.pool 10.0.0.206, .* no other machine answers", "pass")


def test_stand_ins_rehearse_a_balanced_api_with_ingress_and_etcd_on_the_nodes(site, driver):
    ends = {"api": "10.0.0.2", "ingress": "10.0.0.200", "ingress_managed_by": "cluster"}
    description = described(distribution="kubeadm", version=None, endpoints=ends, dns=None, probe="services2")
    description["nodes"] = [entry | {"etcd": entry["name"] != "master2"} for entry in description["nodes"][1:5]]
    site.edit(HAPROXY, "  server bootstrap .*", "")
    outcome = driver.rehearse(description)
    assert outcome.verdict == "ready", outcome.faults + outcome.steps("not_seen")
    names(outcome, "10.0.0.200: tcp/443 leads to a back end", "pass")


def test_a_balancer_on_another_port_leaves_the_verdict_unproven(site, driver):
    site.boot("master0", "worker0")
    description, driver.groups = (
        stock("master0", "worker0", distribution="kubeadm"),
        {"kube_control_plane": ["master0"]},
    )
    assert driver.verify(description).verdict == "ready"
    driver.hostvars = {"master0": {"loadbalancer_apiserver": {"address": "10.0.0.2", "port": 8383}}}
    assert driver.verify(description).verdict == "unproven"

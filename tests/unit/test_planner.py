import json
from functools import partial

import pytest
from ansible_collections.day0.network.plugins.module_utils._providers.openstack.rules import (
    compile_rules,
    in_steps,
    most_at_once,
)
from ansible_collections.day0.network.plugins.plugin_utils._catalog.cnis import CNIS
from ansible_collections.day0.network.plugins.plugin_utils._catalog.distributions import DISTRIBUTIONS
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs.builtin import openstack

from support.clusters import cluster, dual_stack, node
from support.planning import plan

FORWARD = "net.ipv4.ip_forward"
VIPS = {"managed_by": "cluster", "api": "10.0.0.5", "ingress": "10.0.0.7"}


def installing(**keys):
    description = cluster(workers=3, **{"phase": "install", **keys})
    description["nodes"].append(node("bootstrap", "bootstrap", 9))
    return description


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
@pytest.mark.parametrize("cni", CNIS)
def test_the_kubelet_always_has_a_flow_of_its_own(distribution, cni):
    flows = plan(installing(distribution=distribution, cni=cni)).flows("tcp", 10250)
    (own,) = [flow for flow in flows if (flow["ports"], flow["sources"]) == ([10250, 10250], ["control_plane"])]
    assert own["destinations"] == ["bootstrap", "control_plane", "worker"]
    assert "kubelet" in own["reason"]


def test_metrics_server_is_let_in_on_kubeadm_and_demanded_once_it_is_named():
    def between_workers(**keys):
        flows = plan(cluster(distribution="kubeadm", **keys)).flows("tcp", 10250)
        return [flow.get("optional", False) for flow in flows if "worker" in flow["sources"]]

    assert (between_workers(), between_workers(features="metrics-server")) == ([True], [False])


def test_private_ports_stay_private():
    planned = plan(installing(networks={"admin": None, "clients": "0.0.0.0/0"}))
    reach = {port: {s for flow in planned.flows("tcp", port) for s in flow["sources"]} for port in (2379, 10250, 22623)}
    nodes = {"bootstrap", "control_plane", "worker"}
    assert reach == {2379: nodes - {"worker"}, 10250: nodes, 22623: nodes | {"load_balancer"}}


@pytest.mark.parametrize(
    ("keys", "wanted", "unwanted"),
    [
        ({}, "udp/6081", "udp/4789 esp udp/500 vrrp tcp/10349 tcp/8090"),
        ({"features": "ipsec"}, "esp udp/500 udp/4500", "ah"),
        ({"cni": "antrea"}, "udp/6081 tcp/10349 udp/10351", "udp/4789 gre"),
        ({"cni": "antrea", "cni_options": {"tunnel": "gre", "encryption": "ipsec"}}, "gre esp ah", "udp/6081"),
        ({"cni": "openshift-sdn", "cni_options": {"tunnel_port": 4790}}, "udp/4790", "udp/4789 udp/6081"),
        ({"distribution": "kubeadm"}, "ipip tcp/179 udp/4789 tcp/5473 tcp/9100 tcp/10256", "tcp/22623"),
        ({"distribution": "kubeadm", "cni_options": {"tunnel": "vxlan"}}, "udp/4789", "ipip tcp/179"),
        ({"distribution": "kubeadm", "cni": "cilium", "features": "wireguard"}, "udp/8472 udp/51871", "udp/51820"),
        ({"distribution": "k3s"}, "udp/8472", "udp/4789 tcp/9345"),
        ({"distribution": "rke2"}, "udp/8472 tcp/9345 tcp/2381", "udp/6081"),
        ({"distribution": "talos"}, "udp/4789 tcp/50000 tcp/50001", "udp/8472 tcp/22"),
        ({"distribution": "openshift3"}, "tcp/8443 udp/8053 udp/4789", "tcp/6443"),
        ({"endpoints": VIPS}, "vrrp", "udp/5353"),
        ({"endpoints": VIPS, "version": None}, "vrrp udp/5353", "esp"),
        ({"distribution": "rke2", "cni": "calico"}, "udp/4789 tcp/9098 tcp/9099", "ipip tcp/179"),
        ({"distribution": "k3s", "cni": "calico"}, "ipip tcp/179 udp/4789", "tcp/9098 udp/8472"),
        ({"features": "longhorn"}, "tcp/8500 tcp/3260 tcp/2049", "udp/111"),
        ({"features": "nfs"}, "tcp/2049 udp/111 tcp/20048", "tcp/3260"),
        ({"features": "metallb"}, "tcp/7946 udp/7946", "tcp/179"),
        ({"install_method": "agent", "phase": "install"}, "tcp/8090", "vrrp"),
    ],
)
def test_flows_follow_the_cluster(keys, wanted, unwanted):
    planned = plan(cluster(**keys))

    def has(service):
        protocol, _, port = service.partition("/")
        return bool(planned.flows(protocol, int(port) if port else None))

    assert [service for service in f"{wanted} {unwanted}".split() if has(service)] == wanted.split()


@pytest.mark.parametrize(("version", "has_databases"), [("4.13", True), ("4.14", False), (None, True)])
def test_flows_follow_the_release(version, has_databases):
    assert any(flow["ports"] == [9641, 9642] for flow in plan(cluster(version=version)).json["flows"]) == has_databases


@pytest.mark.parametrize(
    ("keys", "direct"),
    [
        ({}, False),
        ({"cni": "kuryr"}, True),
        ({"cni": "calico", "cni_options": {"tunnel": "none"}}, True),
        ({"distribution": "openshift3"}, True),
    ],
)
def test_pods_without_nat_reach_the_kubelet_and_never_ignition(keys, direct):
    planned = plan(cluster(**keys))
    assert planned.admits("10.128.0.0/14", "worker", "tcp", 10250) == direct
    assert not planned.admits("10.128.0.0/14", "control_plane", "tcp", 22623)


def test_outbound_needs_are_flows():
    platform, proxy = {"type": "vsphere", "address": "vc.example.com"}, {"https": "http://u:pw@proxy.example.com:3128"}
    planned = plan(cluster(platform=platform, proxy=proxy, mirrors="m.example.com:8443/ocp", install_method="ipi"))
    for source, party, protocol, port in [
        ("worker", "proxy", "tcp", 3128),
        ("worker", "mirror", "tcp", 8443),
        ("worker", "dns_server", "udp", 53),
        ("worker", "ntp_server", "udp", 123),
        ("control_plane", "platform_api", "tcp", 443),
        ("installer", "esxi_hosts", "tcp", 443),
    ]:
        assert planned.admits(source, party, protocol, port)
    assert planned.json["parties"]["proxy"] == ["proxy.example.com"]


def test_extras():
    flow = {"protocol": "TCP", "ports": "8000-8010", "sources": ["master", "192.0.2.7"], "destinations": "nodes"}
    planned = plan(
        cluster(
            extra_flows=[flow], extra_records=[{"name": "registry", "type": "cname", "value": "Api.okd.example.com."}]
        )
    )
    assert planned.admits("192.0.2.7/32", "worker", "tcp", 8010)
    assert planned.records("registry.okd.example.com") == [("CNAME", "api.okd.example.com")]
    for extras, said in [
        ({"extra_flows": flow | {"sources": "wroker"}}, "did you mean `worker`"),
        ({"extra_flows": flow | {"ports": None}}, "need `ports`"),
        ({"extra_records": {"name": "api", "type": "A", "value": "10.0.0.9"}}, "already has"),
        ({"extra_records": {"name": "x", "type": "TXT", "value": 'a" b'}}, "ASCII"),
    ]:
        assert said in str(plan(cluster(**extras)).faults)


def test_records_in_dual_stack():
    planned = plan(dual_stack(cluster(endpoints={"api": ["10.0.0.2", "fd00:10::2"], "ingress": "10.0.0.3"})))
    assert planned.records("api-int.okd.example.com") == [("A", "10.0.0.2"), ("AAAA", "fd00:10::2")]
    assert planned.records("worker0.okd.example.com") == [("A", "10.0.0.20"), ("AAAA", "fd00:10::20")]
    assert planned.records("0.2" + ".0" * 22 + ".0.1.0.0.0.0.d.f.ip6.arpa") == [("PTR", "worker0.okd.example.com")]
    assert planned.records("2.0.0.10.in-addr.arpa") == [("PTR", "api.okd.example.com")]
    assert planned.records("3.0.0.10.in-addr.arpa") == []


def test_pointers_beyond_one_slash_24():
    description = cluster(networks={"machine": "10.0.0.0/22"})
    description["nodes"][-1]["ip"] = "10.0.3.0"
    assert plan(description).records("0.3.0.10.in-addr.arpa") == [("PTR", "worker0.okd.example.com")]


@pytest.mark.parametrize(("version", "count"), [("4.3", 3), ("4.4", 0), (None, 0)])
def test_etcd_records_only_before_4_4(version, count):
    assert len(plan(cluster(version=version)).records("_etcd-server-ssl._tcp.okd.example.com")) == count


def test_a_single_node_is_its_own_endpoint():
    planned = plan(cluster(nodes=[node("sno", "master", 10)], endpoints=None, load_balancer=None, phase="install"))
    assert planned.said() == []
    assert planned.records("*.apps.okd.example.com") == planned.records("api.okd.example.com") == [("A", "10.0.0.10")]
    assert planned.records("10.0.0.10.in-addr.arpa") == [("PTR", "sno.okd.example.com")]
    assert (planned.json["listeners"], planned.cluster["providers"]["load_balancer"]) == ([], "none")


def test_compact_and_arbiter():
    planned = plan(cluster(nodes=[*cluster()["nodes"][:2], node("tie", "arbiter", 30)]))
    assert planned.admits("arbiter", "control_plane", "tcp", 2380)
    assert planned.admits("control_plane", "arbiter", "tcp", 2379)
    assert [listener["members"] for listener in planned.json["listeners"]] == [["master0", "master1"]] * 4


def test_ipv6_only():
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
    assert not planned.faults
    assert {record["type"] for record in planned.json["records"]} == {"AAAA", "PTR"}
    assert planned.json["sysctls"] == {"net.ipv6.conf.all.forwarding": "1"}


def test_bootstrap_leaves_everything_at_once():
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
    assert document["kernel_modules"] == ["br_netfilter"] * (len(sysctls) == 2)


def test_what_the_cloud_assigns_stays_null():
    planned = plan(
        cluster(platform="openstack", dhcp=None, nodes=[{"name": f"m{n}", "role": "master"} for n in range(3)])
    )
    assert not planned.faults
    assert planned.json["reservations"][0] == {"name": "m0", "mac": None, "ip": None}


@pytest.mark.parametrize("features", [None, "ipsec"])
@pytest.mark.parametrize("cni", ["ovn-kubernetes", "antrea"])
@pytest.mark.parametrize("endpoints", [VIPS, {"api": ["10.0.0.2", "fd00:10::2"], "ingress": "10.0.0.2"}])
def test_dual_stack_fits_openstacks_default_quota(cni, endpoints, features):
    networks = {"admin": ["198.51.100.0/24", "2001:db8::/48"]}
    keys = {"cni": cni, "version": None, "features": features, "schedulable_masters": True, "endpoints": endpoints}
    arguments = openstack.groups(plan(dual_stack(installing(networks=networks, **keys))).model, "")
    compiled = partial(compile_rules, arguments["rules"], arguments["groups"], arguments["networks"])
    ours, installers = compiled(remote_groups=True), compiled(remote_groups=None, for_installer=True)
    default_group, egress = 4, 2 * (len(arguments["groups"]) + 1)
    assert len(ours) + default_group + egress <= 100
    exchange = most_at_once(in_steps(list(installers), list(ours)))
    if cni == "ovn-kubernetes":  # Antrea has more ports, and with all of these features needs a few rules more
        others = default_group + 2 * 2  # the old groups' egress goes first
        assert len(installers) + others <= 100
        # IPsec with VIPs fills the quota exactly, so the exchange needs room for one more rule.
        assert len(ours) + exchange + others <= (101 if features and endpoints == VIPS else 100)


@pytest.mark.parametrize(
    "keys",
    [
        {"platform": "vsphere", "security_groups": {"provider": "nsx", "url": "https://nsx.example.com"}},
        {"security_groups": "firewalld"},
    ],
    ids=["nsx", "firewalld"],
)
def test_a_firewall_that_would_cut_off_a_node_without_an_address_is_refused(keys):
    assert plan(cluster(**keys)).faults == plan(dual_stack(cluster(**keys))).faults == []
    for description, addresses in ((cluster(**keys), None), (dual_stack(cluster(**keys)), "10.0.0.20")):
        description["nodes"][3]["ip"] = addresses
        assert ["node.address worker0" in fault for fault in plan(description).faults] == [True]


def test_ssh_is_planned_on_the_port_that_the_nodes_use(driver):
    def ports(**keys):
        driver.attempt("plan", cluster(security_groups="external", **keys))
        flows = json.loads((driver.folder / "day0-out/okd.example.com/plan.json").read_text())["flows"]
        return [flow["ports"][0] for flow in flows if flow["reason"] == "SSH for administrators"]

    assert ports() == [22]
    driver.hostvars = {"worker0": {"ansible_port": "2222"}}
    assert (ports(), ports(networks={"ssh_port": 2200})) == ([22, 2222], [22, 2200])


@pytest.mark.parametrize(("distribution", "is_lost"), [("k3s", True), ("openshift", False), ("talos", False)])
def test_a_time_servers_name_that_only_dhcp_could_carry_is_reported(distribution, is_lost):
    description = cluster(distribution=distribution, sysctls=None, dhcp={"provider": "dnsmasq", "host": "services"})
    description["networks"]["ntp"] = ["10.0.0.1", "time.example.com"]
    assert ("do not get time.example.com" in str(plan(description).said())) == is_lost


def test_a_balancer_cannot_have_a_masters_address():
    description = cluster(phase="install", endpoints={"api": "10.0.0.10", "ingress": "10.0.0.2"})
    assert (plan(description).faults, "is master0's" in str(plan(description).said())) == ([], True)
    description["nodes"].append({"name": "bootstrap", "role": "bootstrap", "ip": "10.0.0.9"})
    assert ["is master0's" in fault for fault in plan(description).faults] == [True]


def test_a_request_that_would_lack_macs_or_members_is_reported():
    description = cluster(dhcp="external", load_balancer="external")
    assert "request" not in str(plan(description).said())
    del description["nodes"][0]["mac"]
    assert "master0: no MAC is given, so the request" in str(plan(description).said())
    assert "has empty pools" in str(plan(description | {"nodes": None}).said())

"""The flows follow from the distribution, the CNI, the features and the release."""

import json

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import input_choices
from ansible_collections.day0.network.plugins.plugin_utils._catalog.cnis import CNIS
from ansible_collections.day0.network.plugins.plugin_utils._catalog.distributions import DISTRIBUTIONS

from support.clusters import cluster, kubernetes
from support.planning import installing, plan

VIPS = {"managed_by": "cluster", "api": "10.0.0.5", "ingress": "10.0.0.7"}


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
@pytest.mark.parametrize("cni", CNIS)
def test_the_kubelet_always_has_a_flow_of_its_own(distribution, cni):
    flows = plan(installing(distribution=distribution, cni=cni)).flows("tcp", 10250)
    (own,) = [flow for flow in flows if (flow["ports"], flow["sources"]) == ([10250, 10250], ["control_plane"])]
    assert own["destinations"] == ["bootstrap", "control_plane", "worker"]
    assert "kubelet" in own["reason"]


def test_metrics_server_is_optional_on_kubeadm_until_it_is_a_feature():
    def between_workers(**keys):
        flows = plan(cluster(distribution="kubeadm", **keys)).flows("tcp", 10250)
        return [flow.get("optional", False) for flow in flows if "worker" in flow["sources"]]

    assert (between_workers(), between_workers(features="metrics-server")) == ([True], [False])


def test_etcd_kubelet_and_ignition_stay_closed_to_clients():
    planned = plan(installing(networks={"admin": None, "clients": "0.0.0.0/0"}))
    reach = {port: set() for port in (2379, 10250, 22623)}
    for port, sources in reach.items():
        for flow in planned.flows("tcp", port):
            sources.update(flow["sources"])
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
        ({"distribution": "kubeadm", "cni_options": {"tunnel": "vxlan"}}, "udp/4789 tcp/179", "ipip"),
        ({"cni": "calico", "cni_options": {"tunnel": "vxlan", "bgp": False}}, "udp/4789", "ipip tcp/179"),
        ({"cni": "cilium"}, "udp/8472 udp/4789 tcp/4240 tcp/9940", "udp/6081"),
        ({"cni": "cilium", "cni_options": {"tunnel_port": 4789}}, "udp/4789", "udp/8472"),
        ({"cni": "cilium", "cni_options": {"tunnel_port": 8472}}, "udp/8472", "udp/4789"),
        ({"distribution": "kubeadm", "cni": "cilium"}, "udp/8472", "udp/4789"),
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


@pytest.mark.parametrize(
    ("keys", "port", "is_optional"),
    [
        ({"cni": "cilium"}, 4240, True),
        ({"cni": "calico", "cni_options": {"tunnel": "vxlan"}}, 179, True),
        ({"cni": "calico", "cni_options": {"tunnel": "vxlan", "bgp": True}}, 179, False),
        ({"cni": "calico"}, 179, False),
    ],
)
def test_a_port_that_the_cni_can_do_without_is_optional(keys, port, is_optional):
    flows = plan(cluster(**keys)).flows("tcp", port)
    (between_nodes,) = [flow for flow in flows if flow["sources"] == flow["destinations"]]
    assert between_nodes.get("optional", False) == is_optional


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
    assert planned.allows("10.128.0.0/14", "worker", "tcp", 10250) == direct
    assert not planned.allows("10.128.0.0/14", "control_plane", "tcp", 22623)


def test_servers_outside_the_cluster_get_flows():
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
        assert planned.allows(source, party, protocol, port)
    assert planned.json["parties"]["proxy"] == ["proxy.example.com"]


def test_ssh_is_planned_on_the_port_that_the_nodes_use(driver):
    def ports(**keys):
        driver.attempt("plan", cluster(security_groups="external", **keys))
        flows = json.loads((driver.folder / "day0-out/okd.example.com/plan.json").read_text())["flows"]
        return [flow["ports"][0] for flow in flows if flow["reason"] == "SSH for administrators"]

    assert ports() == [22]
    driver.hostvars = {"worker0": {"ansible_port": "2222"}}
    assert (ports(), ports(networks={"ssh_port": 2200})) == ([22, 2222], [22, 2200])


def test_flows_and_listener_follow_a_moved_api_port():
    planned = plan(kubernetes(endpoints={"api": "10.0.0.2", "api_port": 7443}))
    assert planned.allows("load_balancer", "control_plane", "tcp", 7443)
    assert (planned.flows("tcp", 6443), planned.json["listeners"][0]["port"]) == ([], 7443)


def test_calico_has_both_tunnels_until_one_is_stated():
    planned = plan(kubernetes(networks={"mtu": 1500}, cni_options={"mtu": 1480}))
    (warning,) = planned.find("mtu.pod", status="warn")
    assert "`cni_options.tunnel`" in warning.fix
    assert plan(kubernetes(networks={"mtu": 1500}, cni_options={"mtu": 1481})).find("mtu.pod", status="fail")
    assert plan(kubernetes()).cluster["networks"]["pod_mtu"] == 1450
    on_a_cloud = {"platform": "openstack"}
    assert plan(kubernetes(**on_a_cloud)).find(input_choices.CNI_MODE_UNKNOWN, "calico")
    planned = plan(kubernetes(**on_a_cloud, cni_options={"tunnel": "vxlan", "cross_subnet": True}))
    assert planned.findings == []
    assert planned.allows("10.233.64.0/18", "10.233.64.0/18", "any")

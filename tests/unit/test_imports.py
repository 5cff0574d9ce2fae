"""Install-config, agent-config and helpernode vars, alone and together with a description."""

import pytest
import yaml

from support.clusters import node
from support.planning import INSTALL_CONFIG, plan_text

NODES = [node(f"m{index}", "master", 10 + index) for index in range(3)] + [node("w0", "worker", 20)]
AGENT_CONFIG = """\
apiVersion: v1beta1
kind: AgentConfig
metadata: {name: okd}
rendezvousIP: 10.0.0.10
hosts:
  - hostname: m0
    role: master
    interfaces:
      - {name: storage, macAddress: 52:54:00:00:09:09}
      - {name: eno1, macAddress: 52:54:00:00:00:10}
    networkConfig:
      interfaces:
        - {name: storage, ipv4: {enabled: true, address: [{ip: 10.9.0.10, prefix-length: 24}]}}
        - {name: bond0, link-aggregation: {port: [eno1]}, ipv4: {enabled: false}}
        - name: bond0.7
          mtu: 9000
          vlan: {base-iface: bond0, id: 7}
          ipv4: {enabled: true, dhcp: false, address: [{ip: 10.0.0.10, prefix-length: 24}]}
      dns-resolver: {config: {server: [10.0.0.2]}}
      routes: {config: [{destination: 0.0.0.0/0, next-hop-address: 10.0.0.1, next-hop-interface: bond0.7}]}
"""
HELPERNODE = """\
helper: {name: helper, ipaddr: 10.0.0.2}
dns: {domain: example.com, clusterid: okd}
dhcp: {router: 10.0.0.1, ipid: 10.0.0.0, netmaskid: 255.255.255.0, poolstart: 10.0.0.10, poolend: 10.0.0.30}
bootstrap: {name: Boot, ipaddr: 10.0.0.9, macaddr: 52:54:00:00:00:09}
masters: [{name: m0, ipaddr: 10.0.0.10, macaddr: 52:54:00:00:00:10}]
"""


def config(**changes):
    return yaml.safe_dump(yaml.safe_load(INSTALL_CONFIG) | changes)


def together(folder, install_config=INSTALL_CONFIG, **description):
    return plan_text(folder, yaml.safe_dump({"install_config": "ic.bak", **description}), ic_bak=install_config)


@pytest.mark.parametrize(
    ("old", "today"),
    [
        ({"podCIDR": "10.132.0.0/14"}, "clusterNetwork"),
        ({"clusterNetworks": [{"cidr": "10.132.0.0/14", "hostPrefix": 23}]}, "clusterNetwork"),
        ({"clusterNetwork": [{"cidr": "10.132.0.0/14", "hostSubnetLength": 9}]}, "hostPrefix"),
        ({"serviceCIDR": "172.31.0.0/16"}, "serviceNetwork"),
        ({"machineCIDR": "10.0.0.0/24"}, "machineNetwork[].cidr"),
        ({"type": "openshiftsdn"}, "networkType"),
    ],
)
def test_old_networking_names(tmp_path, old, today):
    planned = plan_text(tmp_path, config(networking=old))
    networks, (key,) = planned.cluster["networks"], old
    assert f"write `{today}`" in str(planned.said("warn"))
    assert networks["pod"] == [{"cidr": "10.132.0.0/14" if key[0] in "pc" else "10.128.0.0/14", "host_prefix": 23}]
    assert networks["service"] == [old.get("serviceCIDR", "172.30.0.0/16")]
    assert networks["machine"] == [old.get("machineCIDR", "10.0.0.0/16")]
    assert planned.cluster["cni"] == ("openshift-sdn" if key == "type" else "ovn-kubernetes")


def test_the_new_name_wins(tmp_path):
    planned = plan_text(tmp_path, config(networking={"type": "Kuryr", "networkType": "antrea"}))
    assert planned.cluster["cni"] == "antrea"
    assert "yields to `networkType`" in str(planned.said("warn"))


def test_openstack_has_default_vips_and_outside_dns_has_the_floating_addresses(tmp_path):
    platform = {"cloud": "c", "lbFloatingIP": "203.0.113.5", "ingressFloatingIP": "203.0.113.7", "machinesSubnet": "s"}
    planned = plan_text(tmp_path, config(platform={"openstack": platform}))
    assert planned.records("api.okd.example.com") == [("A", "10.0.0.5", "internal"), ("A", "203.0.113.5", "external")]
    assert planned.records("*.apps.okd.example.com") == [
        ("A", "10.0.0.7", "internal"),
        ("A", "203.0.113.7", "external"),
    ]
    assert planned.records("api-int.okd.example.com") == [("A", "10.0.0.5")]
    assert (planned.cluster["install_method"], planned.cluster["platform"]["subnet"]) == ("ipi", "s")
    assert planned.cluster["providers"]["security_groups"] == planned.cluster["providers"]["dhcp"] == "none"
    assert all(f"`{name}`" in str(planned.said("warn")) for name in ("apiFloatingIP", "controlPlanePort"))
    assert (
        together(tmp_path, config(platform={"openstack": platform}), nodes=NODES).cluster["providers"]["dhcp"]
        == "openstack"
    )


@pytest.mark.parametrize(("single", "faulty"), [("10.0.0.5", False), ("10.0.0.6", True)])
def test_an_old_vip_must_be_among_the_new(tmp_path, single, faulty):
    platform = {"vsphere": {"apiVIP": single, "apiVIPs": ["10.0.0.5"], "ingressVIPs": ["10.0.0.7"]}}
    assert bool(plan_text(tmp_path, config(platform=platform)).faults) == faulty


def test_a_user_managed_balancer_may_lie_anywhere(tmp_path):
    platform = {"apiVIPs": ["192.0.2.5"], "ingressVIPs": ["192.0.2.5"], "loadBalancer": {"type": "UserManaged"}}
    planned = plan_text(tmp_path, config(platform={"baremetal": platform}))
    assert not planned.faults
    assert planned.json["listeners"]


@pytest.mark.parametrize("nameservers", [["10.0.0.2"], None])
def test_vsphere_static_hosts(tmp_path, nameservers):
    device = {"ipAddrs": ["10.0.0.10/24"], "gateway": "10.0.0.1", "nameservers": nameservers}
    platform = {
        "vcenters": [{"server": "VC.example.com"}],
        "hosts": [{"role": "control-plane", "networkDevice": device}],
    }
    planned = plan_text(tmp_path, config(platform={"vsphere": platform}))
    assert planned.cluster["nodes"] == [
        {"name": "control-plane-0", "role": "control_plane", "ip": ["10.0.0.10"], "mac": None}
    ]
    assert planned.cluster["platform"]["address"] == "vc.example.com"
    assert ("no nameserver" in str(planned.faults)) == (nameservers is None)


@pytest.mark.parametrize("resolver", ["10.0.0.2", None])
def test_a_static_bootstrap_needs_a_resolver(tmp_path, resolver):
    platform = {"bootstrapExternalStaticIP": "10.0.0.9", "bootstrapExternalStaticDNS": resolver}
    assert (
        "bootstrapExternalStaticDNS" in str(plan_text(tmp_path, config(platform={"baremetal": platform})).faults)
    ) == (resolver is None)


def test_a_default_is_no_evidence_of_where_the_nodes_are(tmp_path):
    far = [entry | {"ip": entry["ip"].replace("10.0.0", "192.0.2")} for entry in NODES]
    assert not together(tmp_path, config(networking=None), nodes=far).faults
    stated = together(tmp_path, config(networking=None), nodes=far, networks={"machine": "192.0.2.0/24"})
    assert (stated.faults, stated.cluster["networks"]["machine"]) == ([], ["192.0.2.0/24"])
    assert "set `networks.machine`" in str(
        together(tmp_path, config(networking=None), nodes=far, dhcp={"provider": "kea", "host": "h"}).faults
    )
    assert "outside the machine network" in str(together(tmp_path, nodes=far).faults)


@pytest.mark.parametrize(("replicas", "routers"), [(0, ["m0", "m1", "m2", "w0"]), (1, ["w0"])])
def test_no_compute_replicas_means_the_masters_run_routers(tmp_path, replicas, routers):
    install_config = config(compute=[{"name": "worker", "replicas": replicas}])
    assert together(tmp_path, install_config, nodes=NODES).json["listeners"][-1]["members"] == routers
    assert plan_text(tmp_path, install_config).admits("control_plane", "worker", "tcp", 10250)


@pytest.mark.parametrize(
    ("agreeing", "differing"),
    [
        ({"name": "OKD"}, {"name": "other"}),
        ({"cni": "ovn-kubernetes"}, {"cni": "antrea"}),
        ({"networks": {"machine": {"cidr": "10.0.0.0/24", "vlan": 3}}}, {"networks": {"machine": "10.0.1.0/24"}}),
        ({"networks": {"pod": "10.132.0.0/14"}}, {"networks": {"pod": {"cidr": "10.132.0.0/14", "host_prefix": 23}}}),
    ],
)
def test_two_files_must_agree(tmp_path, agreeing, differing):
    assert not together(tmp_path, **agreeing).faults
    (fault,) = together(tmp_path, **differing).faults
    assert "cluster.yml line" in fault
    assert "ic.bak line" in fault


def test_agent_config_takes_the_interface_with_the_default_route(tmp_path):
    planned = plan_text(
        tmp_path,
        "{base_domain: example.com, agent_config: a.yaml, nodes: [{name: m0, host: box}]}",
        a_yaml=AGENT_CONFIG,
    )
    networks = planned.cluster["networks"]
    assert not planned.faults
    assert planned.cluster["nodes"] == [
        {"name": "m0", "role": "control_plane", "ip": ["10.0.0.10"], "mac": "52:54:00:00:00:10"}
    ]
    assert (networks["machine"], networks["gateway"], networks["mtu"]) == (["10.0.0.0/24"], ["10.0.0.1"], 9000)
    assert planned.admits("control_plane", "control_plane", "tcp", 8090)


def test_helpernode_vars_alone(tmp_path):
    planned = plan_text(tmp_path, HELPERNODE)
    assert not planned.faults
    assert planned.json["listeners"][0]["members"] == ["boot", "m0"]
    assert planned.records("api.okd.example.com") == [("A", "10.0.0.2")]
    assert "pool" not in planned.model.cluster.sections["dhcp"].options


@pytest.mark.parametrize(("name", "faulty"), [("install-config.yaml", True), ("install-config.bak", False)])
def test_the_installer_deletes_its_own_install_config(tmp_path, name, faulty):
    (tmp_path / name).write_text(INSTALL_CONFIG)
    assert ("at a copy" in str(plan_text(tmp_path, f"{{install_config: {name}, manifests: .}}").faults)) == faulty

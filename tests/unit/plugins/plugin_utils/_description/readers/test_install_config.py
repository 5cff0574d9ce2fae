"""An install-config is read in every spelling that it has had, alone or together with a description."""

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.checks import input_addresses, installer_files

from support.clusters import node
from support.input_findings import failed_checks, only
from support.planning import INSTALL_CONFIG, plan_text

NODES = [node(f"m{index}", "master", 10 + index) for index in range(3)] + [node("w0", "worker", 20)]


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
def test_an_old_networking_key_is_read_with_a_warning(tmp_path, old, today):
    planned = plan_text(tmp_path, config(networking=old))
    networks, (key,) = planned.cluster["networks"], old
    assert only(planned, installer_files.OLD_NAME).fields["new"] == today
    assert networks["pod"] == [{"cidr": "10.132.0.0/14" if key[0] in "pc" else "10.128.0.0/14", "host_prefix": 23}]
    assert networks["service"] == [old.get("serviceCIDR", "172.30.0.0/16")]
    assert networks["machine"] == [old.get("machineCIDR", "10.0.0.0/16")]
    assert planned.cluster["cni"] == ("openshift-sdn" if key == "type" else "ovn-kubernetes")


def test_the_new_key_wins_over_the_old(tmp_path):
    planned = plan_text(tmp_path, config(networking={"type": "Kuryr", "networkType": "antrea"}))
    assert planned.cluster["cni"] == "antrea"
    assert only(planned, installer_files.OLD_NAME_IGNORED).fields["used"] == "networkType"


def test_an_unknown_key_is_ignored(tmp_path):
    assert not plan_text(tmp_path, INSTALL_CONFIG + "novelty: 1\n").errors


def test_a_misspelt_networking_key_gets_a_warning(tmp_path):
    planned = plan_text(tmp_path, INSTALL_CONFIG.replace("clusterNetwork", "clustrNetwork"))
    assert only(planned, installer_files.MISSPELT_KEY).fields["suggestion"] == "clusterNetwork"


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
    assert [old.fields["new"] for old in planned.find(installer_files.OLD_NAME)] == [
        "apiFloatingIP",
        "controlPlanePort",
    ]
    assert (
        together(tmp_path, config(platform={"openstack": platform}), nodes=NODES).cluster["providers"]["dhcp"]
        == "openstack"
    )


@pytest.mark.parametrize(("single", "is_error"), [("10.0.0.5", False), ("10.0.0.6", True)])
def test_an_old_vip_must_be_among_the_new(tmp_path, single, is_error):
    platform = {"vsphere": {"apiVIP": single, "apiVIPs": ["10.0.0.5"], "ingressVIPs": ["10.0.0.7"]}}
    assert bool(plan_text(tmp_path, config(platform=platform)).errors) == is_error


def test_a_user_managed_load_balancer_may_lie_anywhere(tmp_path):
    platform = {"apiVIPs": ["192.0.2.5"], "ingressVIPs": ["192.0.2.5"], "loadBalancer": {"type": "UserManaged"}}
    planned = plan_text(tmp_path, config(platform={"baremetal": platform}))
    assert not planned.errors
    assert planned.json["listeners"]


@pytest.mark.parametrize("nameservers", [["10.0.0.2"], None])
def test_a_static_vsphere_host_is_a_node_and_needs_a_dns_server(tmp_path, nameservers):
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
    assert bool(planned.find(installer_files.STATIC_HOST_WITHOUT_DNS)) == (nameservers is None)


@pytest.mark.parametrize(
    ("server", "checks"), [("10.0.0.2", []), (None, [installer_files.STATIC_BOOTSTRAP_WITHOUT_DNS])]
)
def test_a_static_bootstrap_node_needs_a_dns_server(tmp_path, server, checks):
    platform = {"bootstrapExternalStaticIP": "10.0.0.9", "bootstrapExternalStaticDNS": server}
    planned = plan_text(tmp_path, config(platform={"baremetal": platform}))
    assert [error.check for error in planned.errors if error.code == "dns.static_resolver"] == checks


FAR_NODES = [keys | {"ip": keys["ip"].replace("10.0.0", "192.0.2")} for keys in NODES]


def test_nodes_may_lie_outside_the_default_machine_network_until_a_provider_needs_it(tmp_path):
    assert not together(tmp_path, config(networking=None), nodes=FAR_NODES).errors
    planned = together(tmp_path, config(networking=None), nodes=FAR_NODES, dhcp={"provider": "kea", "host": "h"})
    assert input_addresses.DEFAULT_MACHINE_NETWORK in failed_checks(planned)


def test_the_description_overrides_the_default_machine_network(tmp_path):
    planned = together(tmp_path, config(networking=None), nodes=FAR_NODES, networks={"machine": "192.0.2.0/24"})
    assert (planned.errors, planned.cluster["networks"]["machine"]) == ([], ["192.0.2.0/24"])


def test_nodes_must_lie_in_a_stated_machine_network(tmp_path):
    assert only(together(tmp_path, nodes=FAR_NODES), input_addresses.NODE_OUTSIDE).subjects == ("m0", "m1", "m2", "w0")


@pytest.mark.parametrize(("replicas", "routers"), [(0, ["m0", "m1", "m2", "w0"]), (1, ["w0"])])
def test_no_compute_replicas_means_the_masters_run_routers(tmp_path, replicas, routers):
    install_config = config(compute=[{"name": "worker", "replicas": replicas}])
    assert together(tmp_path, install_config, nodes=NODES).json["listeners"][-1]["members"] == routers
    assert plan_text(tmp_path, install_config).allows("control_plane", "worker", "tcp", 10250)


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
    assert not together(tmp_path, **agreeing).errors
    (error,) = together(tmp_path, **differing).errors
    assert "cluster.yml line" in error.message
    assert "ic.bak line" in error.message


@pytest.mark.parametrize(("name", "is_error"), [("install-config.yaml", True), ("install-config.bak", False)])
def test_the_file_that_the_installer_will_delete_is_an_error(tmp_path, name, is_error):
    (tmp_path / name).write_text(INSTALL_CONFIG)
    planned = plan_text(tmp_path, f"{{install_config: {name}, manifests: .}}")
    assert (installer_files.CONSUMED in failed_checks(planned)) == is_error

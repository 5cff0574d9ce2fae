"""Each check, on both sides of its line."""

import base64
import gzip

import pytest
import yaml

from support.clusters import cluster, dual_stack, node
from support.planning import INSTALL_CONFIG, plan, plan_text

MASTERS = cluster(workers=0)["nodes"]
DUAL = dual_stack(cluster())["networks"]
IPV6_FIRST = {key: DUAL[key][::-1] for key in ("machine", "pod", "service")}


def networks(**keys):
    return {"networks": keys}


def worker(**keys):
    return {"nodes": [*MASTERS, node("w0", "worker", 20) | keys]}


def vips(api, ingress="10.0.0.7"):
    return {"endpoints": {"managed_by": "cluster", "api": api, "ingress": ingress}}


def pool(*addresses):
    return {"dhcp": {"provider": "dnsmasq", "host": "services", "pool": list(addresses)}}


def pod(cidr, host_prefix=23):
    return networks(pod={"cidr": cidr, "host_prefix": host_prefix})


def masters(count):
    return {"phase": "install", "nodes": [node(f"m{index}", "master", 10 + index) for index in range(count)]}


def outside(make):
    return "fail network.overlap", make("10.127.255.255"), make("10.128.0.1")


def ntp(address):
    return networks(ntp=address)


def booting(boot_file):
    return {"dhcp": {"provider": "kea", "host": "services", "boot_file": boot_file}}


def without_pointers(provider):
    return {"dns": {"provider": provider, "host": "services", "reverse": False}}


CASES = {
    "one file loops": ("warn dhcp.boot_loop", booting("pxelinux.0"), booting("undionly.kpxe")),
    "no script": (
        "warn dhcp.boot_loop",
        booting({"uefi": "ipxe.efi", "ipxe": "a.ipxe"}),
        booting({"uefi": "ipxe.efi"}),
    ),
    "HTTP boot": ("fail input.value", booting({"uefi_http": "http://10.0.0.3/a.efi"}), booting({"uefi_http": "a.efi"})),
    "a firmware": ("fail input.unknown_key", booting({"uefi": "a.efi"}), booting({"efi": "a.efi"})),
    "PTRs that stay": ("warn dns.pointers", without_pointers("bind"), without_pointers("dnsmasq")),
    "machine and pod": ("fail network.overlap", pod("10.4.0.0/14"), pod("10.0.0.0/14")),
    "pod and service": ("fail network.overlap", networks(service="10.132.0.0/16"), networks(service="10.131.0.0/16")),
    "machine and service": ("fail network.overlap", networks(service="10.1.0.0/16"), networks(service="10.0.0.0/16")),
    "join subnet": ("fail network.reserved", networks(service="100.65.0.0/16"), networks(service="100.64.0.0/16")),
    "moved join subnet": (
        "fail network.reserved",
        networks(service="100.64.0.0/16") | {"cni_options": {"join_subnet": "100.99.0.0/16"}},
        networks(service="100.64.0.0/16"),
    ),
    "join subnet is OVN's": (
        "fail network.reserved",
        networks(service="100.64.0.0/16") | {"cni": "antrea"},
        networks(service="100.64.0.0/16"),
    ),
    "transit subnet": (
        "fail network.reserved",
        networks(service="100.88.0.0/16") | {"version": "4.13"},
        networks(service="100.88.0.0/16") | {"version": "4.14"},
    ),
    "masquerade subnet": (
        "fail network.reserved",
        networks(service="169.254.0.0/24") | {"version": "4.16"},
        networks(service="169.254.0.0/24") | {"version": "4.17"},
    ),
    "docker bridge": ("warn network.reserved", networks(service="172.18.0.0/16"), networks(service="172.17.0.0/16")),
    "platform API": outside(lambda ip: {"platform": {"type": "vsphere", "address": ip}}),
    "resolver": outside(lambda ip: networks(nameservers=ip)),
    "NTP": outside(ntp),
    "proxy": outside(lambda ip: {"proxy": {"http": f"http://{ip}:3128"}}),
    "mirror": outside(lambda ip: {"mirrors": f"{ip}:5000/ocp"}),
    "admin": outside(lambda ip: networks(admin=ip)),
    "clients": outside(lambda ip: networks(clients=ip)),
    "wide admin": ("warn network.overlap", networks(admin="0.0.0.0/0"), networks(admin="10.0.0.0/8")),
    "host bits": ("fail network.host_bits", networks(machine="10.0.0.0/24"), networks(machine="10.0.0.1/24")),
    "room for nodes": ("fail network.host_prefix", pod("10.128.0.0/21"), pod("10.128.0.0/22")),
    "prefix within range": ("fail network.host_prefix", pod("10.128.0.0/14", 30), pod("10.128.0.0/14", 31)),
    "prefix for the agent": (
        "fail network.host_prefix",
        pod("10.128.0.0/14", 26),
        pod("10.128.0.0/14", 26) | {"install_method": "agent"},
    ),
    "large service range": (
        "fail network.service_size",
        networks(service="172.32.0.0/12"),
        networks(service="172.32.0.0/11"),
    ),
    "small service range": (
        "fail network.service_size",
        networks(service="172.30.0.0/28"),
        networks(service="172.30.0.0/29"),
    ),
    "half dual stack": ("fail network.dual_stack", networks(**DUAL), networks(**DUAL | {"service": "172.30.0.0/16"})),
    "mixed order": ("fail network.dual_stack", networks(**DUAL), networks(**DUAL | {"pod": IPV6_FIRST["pod"]})),
    "IPv6 first": ("fail network.dual_stack", networks(**IPV6_FIRST) | {"platform": "vsphere"}, networks(**IPV6_FIRST)),
    "IPv6 on SDN": ("fail network.dual_stack", networks(**DUAL), networks(**DUAL) | {"cni": "openshift-sdn"}),
    "pod MTU": ("fail mtu.pod", networks(mtu=676), networks(mtu=675)),
    "pod MTU with IPv6": ("fail mtu.pod", networks(**DUAL, mtu=1380), networks(**DUAL, mtu=1379)),
    "pod MTU with IPsec": (
        "fail mtu.pod",
        networks(mtu=722) | {"features": "ipsec"},
        networks(mtu=721) | {"features": "ipsec"},
    ),
    "chosen pod MTU": (
        "fail mtu.pod",
        networks(mtu=1500) | {"cni_options": {"mtu": 1400}},
        networks(mtu=1500) | {"cni_options": {"mtu": 1401}},
    ),
    "node outside": ("fail node.address", worker(ip="10.0.0.254"), worker(ip="10.0.1.1")),
    "node on broadcast": ("fail node.address", worker(ip="10.0.0.254"), worker(ip="10.0.0.255")),
    "node on network": ("fail node.address", worker(ip="10.0.0.3"), worker(ip="10.0.0.0")),
    "node without address": ("fail node.address", worker(ip=None), worker(ip=None) | pool()),
    "node on gateway": ("fail node.duplicate", worker(ip="10.0.0.3"), worker(ip="10.0.0.1")),
    "gateway outside": ("fail network.gateway", networks(gateway="10.0.0.254"), networks(gateway="10.0.1.1")),
    "gateway on broadcast": ("fail network.gateway", networks(gateway="10.0.0.254"), networks(gateway="10.0.0.255")),
    "VIP outside": ("fail vip.address", {"endpoints": {"api": "10.0.1.5"}}, vips("10.0.1.5")),
    "VIP on broadcast": ("fail vip.address", vips("10.0.0.254"), vips("10.0.0.255")),
    "VIP on a node": ("fail vip.address", vips("10.0.0.5"), vips("10.0.0.10")),
    "VIPs equal": ("fail vip.address", vips("10.0.0.5"), vips("10.0.0.7")),
    "VIP alone": ("fail vip.address", vips("10.0.0.5"), vips("10.0.0.5", None)),
    "auto off OpenStack": (
        "fail vip.public",
        {"endpoints": {"api_public": "192.0.2.1"}},
        {"endpoints": {"api_public": "auto"}},
    ),
    "same name": ("fail node.duplicate", worker(name="master3"), worker(name="Master0.okd.example.com.")),
    "same address": ("fail node.duplicate", worker(ip="10.0.0.13"), worker(ip="10.0.0.12")),
    "same MAC": ("fail node.duplicate", worker(mac="52:54:00:00:00:13"), worker(mac="5254.0000.0012")),
    "multicast MAC": ("fail node.mac", worker(mac="02:00:5e:00:00:01"), worker(mac="01:00:5e:00:00:01")),
    "underscore": ("fail node.name", worker(name="w-0"), worker(name="w_0")),
    "long name": ("fail node.name", worker(name="w" * 63), worker(name="w" * 64)),
    "long full name": ("warn node.name", worker(name="w" * 47), worker(name="w" * 48)),
    "localhost": ("fail node.name", worker(name="localhost-1"), worker(name="localhost.localdomain")),
    "named api": ("fail node.name", worker(name="api1"), worker(name="api")),
    "cluster name": ("fail network.name", {"name": "c" * 54}, {"name": "c" * 55}),
    "inside the pool": ("fail dhcp.pool", pool("10.0.0.21", "10.0.0.99"), pool("10.0.0.20", "10.0.0.99")),
    "pool reversed": ("fail dhcp.pool", pool("10.0.0.50", "10.0.0.99"), pool("10.0.0.99", "10.0.0.50")),
    "two masters": ("fail node.control_plane", {"nodes": [*MASTERS[:2], node("a", "arbiter", 30)]}, masters(2)),
    "four masters": ("warn node.control_plane", masters(5), masters(4)),
    "no master": ("fail node.control_plane", masters(1), {"nodes": [node("w", "worker", 20)]}),
    "no bootstrap": ("warn node.bootstrap", {"phase": "install", "install_method": "agent"}, {"phase": "install"}),
    "rendezvous": ("fail node.rendezvous", {"rendezvous_ip": "10.0.0.10"}, {"rendezvous_ip": "10.0.0.20"}),
    "wildcard service": ("fail dns.search", networks(search="notnip.io"), networks(search="10.0.0.2.nip.io")),
    "apps as search": ("fail dns.search", networks(search="okd.example.com"), networks(search="apps.okd.example.com")),
    "noProxy": (
        "fail proxy.no_proxy",
        {"distribution": "k3s", "proxy": {"http": "p:1", "no_proxy": "10.0.0.0/27"}},
        {"distribution": "k3s", "proxy": {"http": "p:1", "no_proxy": "10.0.0.0/28"}},
    ),
    "noProxy for routes": (
        "warn proxy.no_proxy",
        {"proxy": {"http": "p:1", "no_proxy": ".example.com"}},
        {"proxy": {"http": "p:1", "no_proxy": "ample.com"}},
    ),
    "unknown CNI": ("warn network.cni", {"cni": "Cilium"}, {"cni": "ncp"}),
    "retired CNI": (
        "fail network.cni",
        {"cni": "kuryr", "phase": "install", "version": "4.14"},
        {"cni": "kuryr", "phase": "install", "version": "4.15"},
    ),
    "wrong tunnel": (
        "fail network.cni",
        {"cni": "antrea", "cni_options": {"tunnel": "gre"}},
        {"cni_options": {"tunnel": "gre"}},
    ),
    "wrong encryption": ("fail network.cni", {"features": "ipsec"}, {"features": "wireguard"}),
    "unknown release": ("warn input.version", {"version": None, "distribution": "k3s"}, {"version": None}),
    "no admin": (
        "warn network.admin",
        {"security_groups": "external"},
        networks(admin=None) | {"security_groups": "external"},
    ),
    "no endpoints": (
        "fail network.endpoints",
        {"endpoints": None},
        {"endpoints": None, "dns": {"provider": "bind", "host": "h"}},
    ),
    "no host": ("fail dns.provider", {"dns": {"provider": "bind", "host": "h"}}, {"dns": "bind"}),
    "wrong platform": ("fail dhcp.provider", {"dhcp": "openstack", "platform": "openstack"}, {"dhcp": "openstack"}),
    "forwarding under OVN": (
        "warn sysctls.forwarding",
        {"version": "4.13", "sysctls": {"extra": {"net.ipv4.ip_forward": 1}}},
        {"sysctls": {"extra": {"net.ipv4.ip_forward": 1}}},
    ),
    "sysctl injection": (
        "fail input.value",
        {"sysctls": {"extra": {"vm.a": "1 2"}}},
        {"sysctls": {"extra": {"vm.a": "1\nvm.b=2"}}},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_both_sides(case):
    finding, good, bad = CASES[case]
    assert not [line for line in plan(cluster(**good)).said() if line.startswith(finding)]
    found = [f for f in plan(cluster(**bad)).findings if f"{f.status} {f.code}" == finding]
    assert found
    assert all(f.subject and f.message and f.fix for f in found)


def test_the_usual_cluster_has_nothing_to_say():
    assert plan(cluster()).said() == plan(dual_stack(cluster())).said() == []


def test_all_faults_come_in_one_run():
    planned = plan(
        cluster(**worker(mac="01:00:00:00:00:01", ip="nonsense"), **networks(pod="10.0.0.0/14", mtu=600), typo=1)
    )
    assert {f.code for f in planned.findings} == {
        "input.value",
        "input.unknown_key",
        "node.mac",
        "network.overlap",
        "mtu.pod",
    }


def test_an_overlap_with_the_machine_network_is_not_said_again_of_each_server_on_it():
    faults = plan(cluster(**networks(pod="10.0.0.0/14", nameservers="10.0.0.2", ntp="10.1.0.1"))).faults
    assert len(faults) == 2
    assert "overlaps machine network" in faults[0]
    assert "the NTP server 10.1.0.1" in faults[1]


def test_an_overlap_names_the_key_and_says_that_nobody_set_it():
    description = cluster(**networks(ntp="172.30.0.1"))
    assert plan(description).says("fail network.overlap")
    assert "(`networks.service`, which is at its default)" in plan(description).findings[0].fix


def test_a_name_that_is_in_the_base_domain_too_is_pointed_out():
    assert plan(cluster(base_domain="okd.example.com")).says("warn network.name")
    assert plan(cluster(base_domain="okd4.example.com")).said() == []


def test_the_advice_for_an_api_at_a_masters_address_can_be_followed():
    installing = {"phase": "install", "nodes": [node("bootstrap", "bootstrap", 9), *MASTERS]}
    planned = plan(cluster(endpoints={"api": "10.0.0.10", "ingress": "10.0.0.2"}, **installing))
    (fault,) = [finding for finding in planned.findings if finding.status == "fail"]
    assert "a free one with `endpoints.managed_by: cluster`" in fault.fix
    assert plan(cluster(**vips("10.0.0.5"), **installing)).faults == []


def test_the_suggested_range_is_free():
    crowded = {
        "pod": "10.0.0.0/14",
        "service": "10.128.0.0/16",
        "ntp": "10.132.0.1",
        "admin": None,
        "nameservers": None,
    }
    (fault,) = [f for f in plan(cluster(networks=crowded, endpoints=None)).findings if f.status == "fail"]
    assert "10.136.0.0/14 is free" in fault.fix
    assert not plan(cluster(networks=crowded | {"pod": "10.136.0.0/14"})).faults


@pytest.mark.parametrize(("no_proxy", "faulty"), [("192.0.2.0/24", False), ("*", False), (".example.com", True)])
def test_the_installers_default_machine_network_does_not_cover_the_nodes(tmp_path, no_proxy, faulty):
    config = yaml.safe_load(INSTALL_CONFIG) | {
        "networking": None,
        "proxy": {"httpProxy": "http://p:1", "noProxy": no_proxy},
    }
    description = (
        "{install_config: i.yaml, networks: {machine: 192.0.2.0/24}, nodes: [{name: m, role: master, ip: 192.0.2.9}]}"
    )
    assert (
        "noProxy lacks 192.0.2.9" in str(plan_text(tmp_path, description, i_yaml=yaml.safe_dump(config)).faults)
    ) == faulty


def installer_folder(folder, name, document):
    (folder / "manifests").mkdir(exist_ok=True)
    (folder / "manifests" / name).write_text(yaml.safe_dump(document))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({}, None),
        ({"clusterNetwork": [{"cidr": "10.132.0.0/14", "hostPrefix": 23}]}, "clusterNetwork is 10.132.0.0/14"),
        ({"clusterNetwork": [{"cidr": "10.128.0.0/14", "hostPrefix": 24}]}, "hostPrefix is 24"),
        ({"serviceNetwork": ["172.31.0.0/16"]}, "serviceNetwork is 172.31.0.0/16"),
        ({"networkType": "antrea"}, "networkType is antrea"),
        ({"networkType": None, "defaultNetwork": {"type": "Calico"}}, "networkType is calico"),
    ],
)
def test_network_manifests_must_agree(tmp_path, change, said):
    spec = {
        "clusterNetwork": [{"cidr": "10.128.0.0/14", "hostPrefix": 23}],
        "serviceNetwork": ["172.30.0.0/16"],
        "networkType": "OVNKubernetes",
    }
    installer_folder(tmp_path, "cluster-network-02-config.yml", {"kind": "Network", "spec": spec | change})
    assert [said in fault for fault in plan(cluster(manifests=str(tmp_path))).faults] == [True] * bool(said)


@pytest.mark.parametrize(
    ("in_manifest", "keys", "faults"),
    [(True, {}, 1), (False, {}, 0), (True, {"schedulable_masters": True}, 0), (True, {"workers": 0}, 0)],
)
def test_masters_that_the_installer_made_schedulable_must_be_so_in_the_plan(tmp_path, in_manifest, keys, faults):
    scheduler = {"kind": "Scheduler", "spec": {"mastersSchedulable": in_manifest}}
    installer_folder(tmp_path, "cluster-scheduler-02-config.yml", scheduler)
    found = plan(cluster(manifests=str(tmp_path), **keys)).faults
    assert ["routers run on the masters" in fault for fault in found] == [True] * faults


@pytest.mark.parametrize(
    "contents",
    [
        {"source": "data:,net.ipv4.ip_forward%20%3D%201%0A"},
        {
            "source": "data:;base64," + base64.b64encode(gzip.compress(b"net.ipv4.ip_forward=1")).decode(),
            "compression": "gzip",
        },
    ],
)
def test_a_third_party_cni_needs_a_forwarding_manifest_for_each_pool(tmp_path, contents):
    description = cluster(cni="antrea", manifests=str(tmp_path))
    for role, missing in (("master", "master and worker"), ("worker", "for worker")):
        assert [missing in fault for fault in plan(description).faults] == [True]
        files = [{"path": "/etc/sysctl.d/a.conf", "contents": contents}]
        metadata = {"labels": {"machineconfiguration.openshift.io/role": role}}
        installer_folder(
            tmp_path,
            f"{role}.yaml",
            {"kind": "MachineConfig", "metadata": metadata, "spec": {"config": {"storage": {"files": files}}}},
        )
    assert not plan(description).faults


def test_a_sysctl_with_thousands_separators_gets_a_warning():
    def said(value):
        return plan(cluster(sysctls={"extra": {"vm.max_map_count": value}})).says("warn .*leave out the commas")

    assert (said("262,144"), said("30000,30001")) == (True, False)

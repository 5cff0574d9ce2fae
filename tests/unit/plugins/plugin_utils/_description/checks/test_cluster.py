"""Each check passes a description just inside its limit, and reports one just outside."""

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.checks import input_addresses, input_choices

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


# By name: the status and code of the finding, the keys that pass, and the keys that do not.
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
    "unknown CNI": ("warn network.cni", {"cni": "Antrea"}, {"cni": "ncp"}),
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
def test_a_check_reports_only_the_wrong_description(case):
    status_and_code, good, bad = CASES[case]

    def matching_findings(keys):
        return [found for found in plan(cluster(**keys)).findings if f"{found.status} {found.code}" == status_and_code]

    assert matching_findings(good) == []
    found = matching_findings(bad)
    assert found
    assert all(finding.subject and finding.message and finding.fix for finding in found)


def test_a_correct_description_has_no_findings():
    assert plan(cluster()).findings == plan(dual_stack(cluster())).findings == []


def test_one_run_reports_every_error():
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


def test_a_name_that_is_in_the_base_domain_too_gets_a_warning():
    assert plan(cluster(base_domain="okd.example.com")).find(input_choices.NAME_REPEATED_IN_DOMAIN)
    assert plan(cluster(base_domain="okd4.example.com")).findings == []


def test_the_fix_for_an_api_at_a_masters_address_can_be_followed():
    installing = {"phase": "install", "nodes": [node("bootstrap", "bootstrap", 9), *MASTERS]}
    planned = plan(cluster(endpoints={"api": "10.0.0.10", "ingress": "10.0.0.2"}, **installing))
    (error,) = planned.errors
    assert "a free one with `endpoints.managed_by: cluster`" in error.fix
    assert plan(cluster(**vips("10.0.0.5"), **installing)).errors == []


@pytest.mark.parametrize(("no_proxy", "missed"), [("192.0.2.0/24", []), ("*", []), (".example.com", [("192.0.2.9",)])])
def test_the_installers_default_machine_network_does_not_bypass_the_proxy_for_the_nodes(tmp_path, no_proxy, missed):
    proxy = {"httpProxy": "http://p:1", "noProxy": no_proxy}
    config = yaml.safe_load(INSTALL_CONFIG) | {"networking": None, "proxy": proxy}
    description = (
        "{install_config: i.yaml, networks: {machine: 192.0.2.0/24}, nodes: [{name: m, role: master, ip: 192.0.2.9}]}"
    )
    planned = plan_text(tmp_path, description, i_yaml=yaml.safe_dump(config))
    assert [error.fields["addresses"] for error in planned.find(input_addresses.NOT_IN_NO_PROXY)] == missed

"""Public reports of failed installs, each rebuilt as a fault. `verify` must name its cause.

The ids are those of the reference's data/incidents.json.
"""

import json
import re
import socket
import time

import pytest
import yaml

from doubles import proxmox
from lab import hosts, vcenter, world
from lab.machine import Controller
from lab.shell import run, wait_for
from support import cloud
from support.acceptance import names
from support.api_server import serve_api
from support.clusters import cluster, node
from support.planning import INSTALL_CONFIG
from support.proxmox import Api

pytestmark = pytest.mark.incidents

REGISTRY = "host-record=quay.io,198.51.100.1"
HEALTHY = f"""\
bind-dynamic
no-resolv
local=/#/
{REGISTRY}
host-record=api.okd.example.com,10.0.0.2
host-record=api-int.okd.example.com,10.0.0.2
address=/apps.okd.example.com/10.0.0.2
dhcp-range=10.0.0.0,static
dhcp-option=option:router,10.0.0.1
"""
POOLS = {6443: (9, 10, 11, 12), 22623: (9, 10, 11, 12), 80: (20,), 443: (20,)}


def installing(**keys):
    """A network that other people set up."""
    by_others = dict.fromkeys(("dhcp", "dns", "security_groups"), "external")
    by_others["load_balancer"] = {"provider": "external", "host": "services"}
    description = cluster(**{"phase": "install", **by_others, **keys})
    description["nodes"] = keys.get("nodes", [*description["nodes"], node("bootstrap", "bootstrap", 9)])
    return description


class Site:
    """dnsmasq and HAProxy on the services host, configured by hand."""

    def __init__(self, host):
        self.host = host
        host.install("dnsmasq", "haproxy")
        hosts.use_resolver(host.ip)

    def serve(self, old="", new="", pools=POOLS):
        nodes = installing()["nodes"]
        text = HEALTHY + "".join(
            f"dhcp-host={n['mac']},{n['ip']},1d\nhost-record={n['name']}.okd.example.com,{n['ip']}\n" for n in nodes
        )
        assert old in text
        self.host.write("/etc/dnsmasq.d/site.conf", text.replace(old, new) if old else text + new)
        config = "defaults\n mode tcp\n timeout connect 1s\n"
        for port, members in pools.items():
            config += f"frontend f{port}\n bind *:{port}\n default_backend b{port}\nbackend b{port}\n"
            config += "".join(f" server s{number} 10.0.0.{number}:{port} check\n" for number in members)
        self.host.write("/etc/haproxy/haproxy.cfg", config)
        self.host.sh("systemctl reset-failed; systemctl restart dnsmasq haproxy")


@pytest.fixture(scope="module")
def services(lab):
    yield Site(*hosts.start(["services"]))
    hosts.stop_all()


@pytest.fixture
def site(services):
    services.serve()
    return services


@pytest.fixture
def up(site):
    """Boots nodes for one test."""
    started = []

    def boot(*names):
        started.extend(booted := hosts.start(names))
        hosts.use_resolver(site.host.ip, *booted)
        return booted

    yield boot
    for host in started:
        host.stop()


@pytest.mark.parametrize("probe", [None, "services"])
def test_a_healthy_network_before_the_install_has_no_fault(site, driver, probe):
    outcome = driver.verify(installing(probe=probe, networks={"ntp": "10.0.0.1"}))
    assert outcome.faults + outcome.findings("warn") == []
    checks = {line.split()[0] for line in outcome.findings("pass")}
    assert checks >= {"dhcp.offer", "dns.endpoints", "dns.forward", "dns.reverse", "dns.wildcard", "dns.registry"}
    assert checks >= {"load_balancer.frontend", "load_balancer.pool", "node.address_taken", "time.server"}
    assert {f["measured_from"] for f in outcome.report["findings"] if f["check"] == "dhcp.offer"} == {
        probe or "controller"
    }
    assert site.host.sh("cat /var/lib/misc/dnsmasq.leases") == ""


def test_a_healthy_running_cluster_has_no_fault_and_nothing_is_left_running(site, up, driver, plug):
    description = installing(phase="running")
    names(driver.verify(description), "the API does not answer")
    serve_api(plug("10.0.0.11/24", mac="52:54:00:00:00:11"), "master1")
    site.serve(pools=POOLS | {6443: (11,)})
    master, _ = up("master0", "worker0")
    master.listen(10250)
    before = master.sh("ss -Hlntu")
    outcome = driver.verify(description | {"load_balancer": "external"})
    assert outcome.faults == []
    for passed in (
        "readyz answers with 200",
        "every planned TCP and UDP flow passes",
        "full-size packets pass",
        "clocks agree",
    ):
        names(outcome, passed, "pass")
    names(outcome, "master0.*it is running", "pass")
    assert master.sh("ss -Hlntu") == before


SERVED_WRONG = {
    "I01 no 22623": (
        {"pools": {p: m for p, m in POOLS.items() if p != 22623}},
        "does not accept on tcp/22623: refused",
    ),
    "I01 short lease": ({"old": ",1d", "new": ",600"}, "lease of 600 s"),
    "I03": ({"pools": POOLS | {80: (10,), 443: (10,)}}, "tcp/443: its pool lacks worker0"),
    "I06": ({"pools": POOLS | {6443: (10, 11, 12)}}, "tcp/6443: its pool lacks bootstrap"),
    "I07": ({"pools": {80: (20,), 443: (20,)}}, "does not accept on tcp/6443, 22623"),
    "I14": ({"old": "api-int.", "new": "api-in."}, "api-int.okd.example.com with NXDOMAIN"),
    "I16": ({"old": REGISTRY}, "dns.registry quay.io"),
    "I20": ({"new": "dhcp-option=option:domain-search,apps.okd.example.com\n"}, "dns.wildcard apps.okd.example.com"),
    "I25": (
        {"old": "host-record=worker0.okd.example.com,10.0.0.20"},
        "dns.reverse worker0.*20.0.0.10.in-addr.arpa PTR worker0",
    ),
    "I35": ({"old": "00:11,10.0.0.11", "new": "00:11,10.0.0.99"}, "master1: 10.0.0.2 offers another address"),
    "I36": (
        {"old": "dhcp-host=52:54:00:00:00:10,", "new": "dhcp-host=id:ff:00:00:00:01:00:03:00:01:52:54:00:00:00:10,"},
        "master0: .*only for some client identifiers",
    ),
    "stale address": ({"new": "host-record=api.okd.example.com,10.0.0.22\n"}, "with 10.0.0.2 and 10.0.0.22"),
    "wrong router": ({"old": "router,10.0.0.1", "new": "router,10.0.0.3"}, "offers the router 10.0.0.3, and no"),
    "stray wildcard": ({"new": "address=/okd.example.com/10.0.0.2\n"}, "dns.wildcard okd.example.com"),
}


@pytest.mark.parametrize("incident", SERVED_WRONG)
def test_a_server_that_is_set_up_wrong(site, driver, incident):
    damage, cause = SERVED_WRONG[incident]
    site.serve(**damage)
    names(driver.verify(installing()), cause)


@pytest.mark.parametrize(("incident", "workers", "pool"), [("I02", 1, (20,)), ("I04", 0, ())])
def test_routers_on_the_masters(site, driver, incident, workers, pool):
    site.serve(pools=POOLS | {80: pool, 443: pool})
    names(
        driver.verify(installing(workers=workers, schedulable_masters=True)),
        "tcp/80: its pool lacks master0, master1, master2",
    )


def test_cnames_are_followed_and_tcp_is_asked_too(site, driver):
    site.serve("host-record=api-int.okd.example.com,10.0.0.2", "cname=api-int.okd.example.com,api.okd.example.com")
    site.host.install("nftables")
    site.host.run("nft", "table inet t { chain c { type filter hook input priority 0; tcp dport 53 drop; }; }")
    faults = driver.verify(installing()).faults
    site.host.run("nft", "delete table inet t")
    assert ["does not answer over TCP: dropped" in fault for fault in faults] == [True]


def test_i17_i18_a_resolver_or_forwarder_that_is_not_there(site, driver):
    outcome = driver.verify(
        installing(networks={"nameservers": ["10.0.0.2", "10.0.0.53", "192.0.2.53"]}, dns={"forwarders": "10.0.0.54"})
    )
    names(outcome, "dns.resolver 10.0.0.53: the resolver does not answer")
    names(outcome, "dns.forwarder 10.0.0.54")
    names(outcome, "dns.resolver 192.0.2.53: the resolver does not answer")


def test_i26_no_ptr_for_the_pool(site, driver):
    description = installing(install_method="ipi", nodes=[], dhcp={"pool": ["10.0.0.100", "10.0.0.200"]})
    names(driver.verify(description), "calls itself localhost", "warn")


def test_a_rogue_dhcp_server_and_a_squatter_are_named(site, driver, plug):
    rogue = plug("10.0.0.5/24", "10.0.0.12/24", mac="02:00:00:00:00:05")
    rogue.write(
        "/tmp/udhcpd.conf",
        "interface eth0\nstart 10.0.0.150\nend 10.0.0.160\nlease_file /dev/null\nmax_leases 1\n"
        "static_lease 52:54:00:00:00:10 10.0.0.150\n",
    )
    rogue.detach("busybox", "udhcpd", "-f", "-a", "1", "/tmp/udhcpd.conf")
    wait_for("the rogue", lambda: ":67" in rogue.sh("ss -lun"))
    outcome = driver.verify(
        installing(endpoints={"managed_by": "cluster", "api": "10.0.0.5", "ingress": "10.0.0.7"}, load_balancer=None)
    )
    names(outcome, "stop 10.0.0.5 from answering")
    names(outcome, "master2: 10.0.0.12 is in use by 02:00:00:00:00:05")
    names(outcome, "vip.free 10.0.0.5: it already belongs to 02:00:00:00:00:05")


def test_i37_another_cluster_has_our_vrrp_id(site, driver, plug):
    advertise = (
        "import socket, time\ns = socket.socket(socket.AF_INET, socket.SOCK_RAW, 112)\ns.bind(('10.0.0.99', 0))\n"
    )
    advertise += "while True: s.sendto(bytes([0x21, 147]) + bytes(18), ('224.0.0.18', 0)); time.sleep(0.5)"
    plug("10.0.0.99/24").detach("python3", "-c", advertise)
    vips = {
        "endpoints": {"managed_by": "cluster", "api": "10.0.0.5", "ingress": "10.0.0.7"},
        "load_balancer": None,
        "dns": "none",
    }
    names(driver.verify(installing(name="cnf11", **vips)), "the ingress VIP: 10.0.0.99 already advertises VRRP id 147")
    names(driver.verify(installing(**vips)), "vip.vrrp", "pass")


def test_i10_i27_i39_i42_i45_between_and_on_the_nodes(up, driver, monkeypatch):
    master, second, worker = up("master0", "master1", "worker0")
    master.install("firewalld")
    second.write("/etc/hosts", "127.0.1.1 master1\n")
    # The hosts share the machine's clock. What works on one is forked from this process, and has its host name.
    monkeypatch.setattr(time, "time", lambda now=time.time: now() - (7200 if socket.gethostname() == "master1" else 0))
    run("ip", "link", "set", "v-worker0", "mtu", "1400")
    worker.run("sysctl", "net.ipv4.ip_forward=1")
    outcome = driver.verify(installing(cni="antrea", sysctls="external"))
    names(outcome, "master0: from master1, tcp/10250, .* is rejected by a firewall")
    assert "is dropped" not in str(outcome.faults)
    names(outcome, "master1 -> worker0.*only 140\\d bytes pass")
    names(outcome, "master1 by 7\\d\\d\\d s")
    names(outcome, "master0, master1: net.ipv4.ip_forward is 0")
    names(
        driver.verify(cluster(distribution="openshift3", version="3.11")), "master1: its own name resolves to loopback"
    )


def test_i41_i29_i31_the_surroundings(site, driver):
    for address in ("10.0.0.123", "10.128.0.9"):
        run("ip", "address", "add", address, "dev", "lo")
    world.serve_time(Controller(), "10.0.0.123", ahead=7200)
    site.serve(new="host-record=vcenter.example.com,172.30.4.4\n")
    outcome = driver.verify(installing(networks={"ntp": "10.0.0.123"}, proxy={"http": "vcenter.example.com:3128"}))
    names(outcome, "differ by 7200 s")
    names(outcome, "172.30.4.4 lies in the service network")
    run("ip", "route", "add", "10.0.0.10/32", "dev", "lab0", "src", "10.128.0.9")
    outcome = driver.verify(installing())
    run("ip", "address", "delete", "10.128.0.9/32", "dev", "lo")
    run("ip", "address", "delete", "10.0.0.123/32", "dev", "lo")
    names(outcome, "the controller: 10.128.0.9 lies in the pod network")


def test_an_untrusted_mirror_and_ignition_open_to_outsiders(site, driver, plug, tmp_path):
    serve_api(plug("10.0.0.10/24", mac="52:54:00:00:00:10"), "master0")
    names(
        driver.verify(installing(mirrors="10.0.0.10:6443/ocp")), "the mirror 10.0.0.10: its certificate is not trusted"
    )
    site.host.sh("sed -i 's/10.0.0.[0-9]*:22623/10.0.0.10:6443/' /etc/haproxy/haproxy.cfg; systemctl restart haproxy")
    run("ip", "route", "add", "10.0.0.2/32", "dev", "lab0", "src", hosts.OUTSIDE)
    outcome = driver.verify(installing())
    run("ip", "route", "delete", "10.0.0.2/32")
    names(outcome, "serves Ignition, and the cluster's secrets, to an outsider")


def test_with_every_target_silent_it_says_each_cause_once(site, driver):
    site.host.install("nftables")
    site.host.run("nft", "table inet t { chain c { type filter hook input priority 0; policy drop; }; }")
    outcome = driver.verify(installing(load_balancer="external", networks={"ntp": "10.0.0.2"}))
    site.host.run("nft", "delete table inet t")
    of_the_installer = ["dns.installer", "load_balancer.frontend", "load_balancer.frontend"]  # the API, and ingress
    of_the_nodes = ["dhcp.offer", "dns.resolver", "load_balancer.frontend", "time.server"]
    assert sorted(fault.split()[0] for fault in outcome.faults) == sorted(of_the_nodes + of_the_installer)
    assert "master0 names: DNS: no resolver answers, so no name was looked up" in outcome.steps("not_seen")


def test_provision_fails_on_a_missing_record_that_another_team_serves(site, driver):
    site.serve(old="api-int.", new="api-in.")
    outcome = driver.attempt("provision", installing(), sections=["dns", "verify"])
    names(outcome, "api-int.okd.example.com with NXDOMAIN")
    assert outcome.verdict == "not_ready"


ON_PAPER = {
    "I19": ({"platform": {"baremetal": {"bootstrapExternalStaticIP": "10.0.0.9"}}}, {}, "bootstrapExternalStaticDNS"),
    "I22": ({}, {"networks": {"search": "10.0.0.2.nip.io"}}, "every name under 10.0.0.2.nip.io resolves"),
    "I32": (
        {"networking": None, "proxy": {"httpProxy": "http://p:1"}},
        {"nodes": [{"name": "m", "role": "master", "ip": "192.168.1.9"}]},
        "noProxy lacks 192.168.1.9",
    ),
    "I34": (
        {
            "proxy": {"httpProxy": "http://p:1"},
            "platform": {"vsphere": {"apiVIP": "10.9.0.5", "ingressVIP": "10.9.0.7"}},
        },
        {},
        "noProxy lacks 10.9.0.5",
    ),
    "I45": (
        {"networking": {"networkType": "antrea"}},
        {"manifests": "."},
        "no MachineConfig here sets it for master and worker",
    ),
}


@pytest.mark.parametrize("incident", ON_PAPER)
def test_a_fault_on_paper(lab, driver, tmp_path, incident):
    config, description, cause = ON_PAPER[incident]
    (tmp_path / "config.bak").write_text(yaml.safe_dump(yaml.safe_load(INSTALL_CONFIG) | config))
    names(driver.verify({"install_config": "config.bak", **description}), cause)


def test_i13_i43_i44_on_vsphere(lab, driver):
    simulator = vcenter.VCenter()
    simulator.add_vm("master0", "52:54:00:00:00:10", version=15)
    driver.credentials = {"vsphere": vcenter.CREDENTIALS}
    names(
        driver.verify(cluster(platform=simulator.platform, install_method="ipi", nodes=[])),
        "the ESXi host DC0_H0: its name does not resolve",
    )
    on_coreos = driver.verify(cluster(platform=simulator.platform, version=None, cni="openshift-sdn"))
    assert "vmxnet3" not in str(on_coreos.findings("warn"))
    outcome = driver.verify(cluster(platform=simulator.platform, distribution="k3s"))
    names(outcome, "master0: from hardware version 14, vmxnet3's tunnel offload", "warn")
    names(outcome, "master1, master2, worker0: no such VM exists yet", "warn")
    simulator.stop()


def test_rules_in_force_on_proxmox(lab, driver):
    server = proxmox.Proxmox(9).start()
    for vmid, entry in enumerate(cluster()["nodes"], 100):
        server.add_vm(vmid, entry["name"], net0=f"virtio={entry['mac']},bridge=vmbr0")
    api, description = (
        Api(server.platform),
        cluster(platform=server.platform, security_groups="proxmox", endpoints=None),
    )
    names(driver.verify(description), "the platform was not read", "skipped")
    driver.credentials = {"proxmox": proxmox.TOKEN}
    driver.provision(description)
    names(driver.verify(description), "any rules are inert")
    api("PUT", "/cluster/firewall/options", enable=1)
    names(driver.verify(description), "admit every planned flow", "pass")
    for source, action in (("10.0.0.10", "DROP"), ("0.0.0.0/0", "ACCEPT")):
        rule = {"type": "in", "action": action, "proto": "tcp", "dport": 10250, "source": source, "enable": 1}
        api("POST", f"/nodes/pve1/qemu/{103 if action == 'DROP' else 101}/firewall/rules", **rule)
    outcome = driver.verify(description)
    names(outcome, r"master0 -> worker0 tcp/10250 is blocked: VM worker0 \(103\) drops it first")
    names(outcome, "master1: the kubelet, tcp/10250, is open to the world")
    names(driver.verify(description | {"security_groups": "external"}), "tcp/10250, is open to the world", "warn")
    server.close()


@pytest.mark.cloud
def test_i08_i11_i12_i28_rules_in_force_on_openstack(openstack_cloud, driver):
    network, platform = cloud.connect().network, {"type": "openstack", "cloud": "member", "create_network": True}
    description = cluster(platform=platform, security_groups=None, dhcp=None, endpoints=None, distribution="k3s")
    resources = driver.provision(description).report["resources"]
    names(driver.verify(description), "admit every planned flow", "pass")
    names(
        driver.verify(description | {"cni": "calico"}),
        "master0 -> master1 ipip is blocked|master1 -> master0 ipip is blocked",
    )
    names(driver.verify(description | {"cni": "antrea"}), "udp/6081 is blocked: no rule admits it")
    names(
        driver.verify(description | {"networks": {"machine": "10.0.0.0/24", "service": "203.0.112.0/20"}}),
        "overlaps the cloud's external subnet",
    )
    network.update_port(resources["ports"]["master0"], security_group_ids=[network.find_security_group("default").id])
    outcome = driver.verify(description)
    driver.teardown(description)
    names(
        outcome,
        "master0 -> master1 tcp/10250 is blocked: group okd.example.com-nodes admits it only from .*control_plane.*, "
        "and master0 is not in",
    )


def test_every_incident_is_rebuilt_here(reference):
    incidents = {entry["id"] for entry in json.loads((reference / "data/incidents.json").read_text())["incidents"]}
    tests = [name for name in globals() if name.startswith("test_i")]
    rebuilt = re.findall(r"I\d\d", " ".join([*tests, *SERVED_WRONG, *ON_PAPER, "I02 I04"]).upper())
    assert set(rebuilt) == incidents

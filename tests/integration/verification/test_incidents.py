"""Public reports of failed installs, each rebuilt in the lab. `verify` must name its cause.

The ids are those of the reference's data/incidents.json.
"""

import inspect
import json
import socket
import time

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core import wire
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    common,
    installer_files,
    verify_addresses,
    verify_dns,
    verify_endpoints,
    verify_nodes,
    verify_platforms,
    verify_services,
    vsphere,
)

from doubles import proxmox
from lab import hosts, vcenter, world
from lab.machine import Controller
from lab.shell import run as shell
from lab.shell import wait_for
from support import cloud
from support.api_server import serve_api
from support.clusters import cluster, node
from support.driver import hosts_not_booted
from support.planning import INSTALL_CONFIG
from support.proxmox import Api

pytestmark = pytest.mark.incidents

# Another machine has the address of these nodes in some tests, so Ansible would try to log in.
other_nodes = hosts_not_booted("master[012]")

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
WITH_VIPS = {"endpoints": {"managed_by": "cluster", "api": "10.0.0.5", "ingress": "10.0.0.7"}, "load_balancer": None}
ADVERTISE_VRRP_ID_147 = """
import socket, time
sender = socket.socket(socket.AF_INET, socket.SOCK_RAW, 112)
sender.bind(("10.0.0.99", 0))
while True:
    sender.sendto(bytes([0x21, 147]) + bytes(18), ("224.0.0.18", 0))
    time.sleep(0.3)
"""


def installing(**keys):
    """Return the description of a network that other people have set up."""
    by_others = dict.fromkeys(("dhcp", "dns", "security_groups"), "external")
    by_others["load_balancer"] = {"provider": "external", "host": "services"}
    description = cluster(**{"phase": "install", **by_others, **keys})
    description["nodes"] = keys.get("nodes", [*description["nodes"], node("bootstrap", "bootstrap", 9)])
    return description


class IncidentSite:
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
        config = "defaults\n mode tcp\n timeout connect 1s\n default-server inter 300ms\n"
        for port, members in pools.items():
            config += f"frontend f{port}\n bind *:{port}\n default_backend b{port}\nbackend b{port}\n"
            config += "".join(f" server s{number} 10.0.0.{number}:{port} check\n" for number in members)
        self.host.write("/etc/haproxy/haproxy.cfg", config)
        self.host.sh("systemctl reset-failed; systemctl restart dnsmasq haproxy")


@pytest.fixture(scope="module")
def services(lab):
    yield IncidentSite(*hosts.start(["services"]))
    hosts.stop_all()


@pytest.fixture
def site(services):
    services.serve()
    return services


@pytest.fixture
def boot_nodes(site):
    """Boot nodes for one test."""
    started = []

    def boot(*names):
        booted = hosts.start(names)
        started.extend(booted)
        hosts.use_resolver(site.host.ip, *booted)
        return booted

    yield boot
    for host in started:
        host.stop()


def rebuilds(*incidents):
    """Declare the incidents that a test rebuilds. It must show the cause of each with the fixture `cause`."""
    return pytest.mark.parametrize("incidents", [incidents], ids=["-".join(incidents)])


@pytest.fixture
def cause(incidents):
    """Return a function that asserts the finding which names an incident's cause. Fail if an incident is left out."""
    shown = set()

    def assert_cause(incident, run, check, status="fail", **wanted):
        shown.add(incident)
        found = run.find(check, status=status, **wanted)
        assert found, "\n".join(run.errors + run.warnings)
        return found[0]

    yield assert_cause
    assert shown == set(incidents)


def test_every_incident_is_rebuilt_here(reference):
    reported = {incident["id"] for incident in json.loads((reference / "data/incidents.json").read_text())["incidents"]}
    rebuilt = set()
    for test in (value for name, value in globals().items() if name.startswith("test_")):
        for mark in getattr(test, "pytestmark", ()):
            if mark.name == "parametrize" and mark.args[0] == "incidents":
                assert "cause" in inspect.signature(test).parameters, test.__name__
                rebuilt.update(*mark.args[1])
    assert rebuilt == reported


@pytest.mark.parametrize("probe", [None, "services"])
def test_healthy_network_before_the_install_has_no_error(site, driver, probe):
    run = driver.verify(installing(probe=probe, networks={"ntp": "10.0.0.1"}))
    assert run.errors + run.warnings == []
    passed = run.codes("pass")
    assert passed >= {"dhcp.offer", "dns.endpoints", "dns.forward", "dns.reverse", "dns.wildcard", "dns.registry"}
    assert passed >= {"load_balancer.frontend", "load_balancer.pool", "node.address_taken", "time.server"}
    assert {finding["measured_from"] for finding in run.find("dhcp.offer")} == {probe or "controller"}
    assert site.host.sh("cat /var/lib/misc/dnsmasq.leases") == ""


def test_healthy_running_cluster_has_no_error_and_nothing_is_left_running(site, boot_nodes, driver, plug):
    description = installing(phase="running")
    driver.verify(description).one(verify_endpoints.API_NO_ANSWER)
    serve_api(plug("10.0.0.11/24", mac="52:54:00:00:00:11"), "master1")
    site.serve(pools=POOLS | {6443: (11,)})
    master, _ = boot_nodes("master0", "worker0")
    master.listen(10250)
    before = master.sh("ss -Hlntu")
    run = driver.verify(description | {"load_balancer": "external"})
    assert run.errors == []
    assert run.one(verify_endpoints.API_READY)["fields"] == {"status": 200}
    for check in (
        verify_nodes.ALL_FLOWS_PASS,
        verify_nodes.FULL_SIZE_PASSES,
        verify_services.CLOCK_RIGHT,
        verify_addresses.NODE_HAS_ADDRESS,
    ):
        run.one(check, subjects="master0")
    assert master.sh("ss -Hlntu") == before


@rebuilds("I01")
def test_missing_ignition_listener_and_short_lease(site, driver, cause):
    site.serve(",1d", ",600", pools={port: members for port, members in POOLS.items() if port != 22623})
    run = driver.verify(installing())
    cause("I01", run, verify_endpoints.FRONTEND_NO_ANSWER.error, ports=["22623"], state="refused")
    cause("I01", run, verify_addresses.SHORT_LEASE, seconds=600)


@rebuilds("I03", "I06")
def test_pools_that_lack_a_worker_or_bootstrap(site, driver, cause):
    site.serve(pools=POOLS | {80: (10,), 443: (10,), 6443: (10, 11, 12)})
    run = driver.verify(installing())
    cause("I03", run, verify_endpoints.POOL_FILE_LACKS_NODES, subjects="tcp/443", nodes=["worker0"])
    cause("I06", run, verify_endpoints.POOL_FILE_LACKS_NODES, subjects="tcp/6443", nodes=["bootstrap"])


@rebuilds("I07", "I16")
def test_load_balancer_for_ingress_only_and_resolver_without_the_registry(site, driver, cause):
    site.serve(REGISTRY, "", pools={80: (20,), 443: (20,)})
    run = driver.verify(installing())
    cause("I07", run, verify_endpoints.FRONTEND_NO_ANSWER.error, ports=["6443", "22623"])
    cause("I16", run, verify_dns.REGISTRY_UNRESOLVED, subjects="quay.io")


@rebuilds("I14")
def test_provision_fails_on_a_misspelled_record_that_another_team_serves(site, driver, cause):
    site.serve("api-int.", "api-in.")
    run = driver.attempt("provision", installing(), sections=["dns", "verify"])
    cause("I14", run, "dns.endpoints", names=["api-int.okd.example.com"], answer="NXDOMAIN")
    assert run.verdict == "not_ready"


@rebuilds("I20", "I25")
def test_wildcard_in_the_search_list_and_node_without_ptr_record(site, driver, cause):
    site.serve("host-record=worker0.okd.example.com,10.0.0.20", "dhcp-option=option:domain-search,apps.okd.example.com")
    run = driver.verify(installing())
    cause("I20", run, verify_dns.WILDCARD, subjects="apps.okd.example.com")
    cause("I25", run, "dns.reverse", subjects="worker0", records=["20.0.0.10.in-addr.arpa PTR worker0.okd.example.com"])


@rebuilds("I35")
def test_reservation_with_another_address(site, driver, cause):
    site.serve("00:11,10.0.0.11", "00:11,10.0.0.99")
    cause("I35", driver.verify(installing()), verify_addresses.WRONG_ADDRESS, subjects="master1", servers=["10.0.0.2"])


@rebuilds("I36")
def test_reservation_that_matches_a_client_identifier(site, driver, cause):
    site.serve("dhcp-host=52:54:00:00:00:10,", "dhcp-host=id:ff:00:00:00:01:00:03:00:01:52:54:00:00:00:10,")
    cause("I36", driver.verify(installing()), verify_addresses.DEPENDS_ON_CLIENT_ID, subjects="master0")


def test_stale_address_wrong_router_and_stray_wildcard_are_named(site, driver):
    mistakes = "router,10.0.0.3\nhost-record=api.okd.example.com,10.0.0.22\naddress=/okd.example.com/10.0.0.2"
    site.serve("router,10.0.0.1", mistakes)
    run = driver.verify(installing())
    run.one("dns.endpoints", status="fail", subjects="api", answer="10.0.0.2 and 10.0.0.22")
    run.one(verify_addresses.OFFERED_GATEWAY_ABSENT, subjects="10.0.0.3")
    run.one(verify_dns.WILDCARD, subjects="okd.example.com")


@rebuilds("I02", "I04")
def test_pool_lacks_masters_that_run_routers(site, driver, cause):
    for incident, workers, pool in (("I02", 1, (20,)), ("I04", 0, ())):
        site.serve(pools=POOLS | {80: pool, 443: pool})
        run = driver.verify(installing(workers=workers, schedulable_masters=True))
        cause(
            incident,
            run,
            verify_endpoints.POOL_FILE_LACKS_NODES,
            subjects="tcp/80",
            nodes=["master0", "master1", "master2"],
        )


def test_cnames_are_followed_and_tcp_is_asked_too(site, driver):
    site.serve("host-record=api-int.okd.example.com,10.0.0.2", "cname=api-int.okd.example.com,api.okd.example.com")
    site.host.install("nftables")
    site.host.run("nft", "table inet t { chain c { type filter hook input priority 0; tcp dport 53 drop; }; }")
    run = driver.verify(installing())
    site.host.run("nft", "delete table inet t")
    assert run.one(status="fail") == run.one(verify_dns.PROTOCOL_BLOCKED, protocol="tcp", state="dropped")


@rebuilds("I17", "I18")
def test_resolver_or_forwarder_that_is_not_there(site, driver, cause):
    networks = {"nameservers": ["10.0.0.2", "10.0.0.53", "192.0.2.53"]}
    run = driver.verify(installing(networks=networks, dns={"forwarders": "10.0.0.54"}))
    cause("I18", run, verify_dns.RESOLVER_NO_ANSWER.error, subjects="10.0.0.53")
    cause("I18", run, verify_dns.RESOLVER_NO_ANSWER.error, subjects="192.0.2.53")
    cause("I17", run, verify_dns.FORWARDER_NO_ANSWER, subjects="10.0.0.54")


@rebuilds("I26")
def test_dhcp_pool_without_ptr_records(site, driver, cause):
    description = installing(install_method="ipi", nodes=[], dhcp={"pool": ["10.0.0.100", "10.0.0.200"]})
    cause("I26", driver.verify(description), verify_dns.POOL_WITHOUT_PTR, "warn")


def test_second_dhcp_server_and_machine_with_our_addresses_are_named(site, driver, plug):
    mac = "02:00:00:00:00:05"
    other = plug("10.0.0.5/24", "10.0.0.12/24", mac=mac)
    other.write(
        "/tmp/udhcpd.conf",
        "interface eth0\nstart 10.0.0.150\nend 10.0.0.160\nlease_file /dev/null\nmax_leases 1\n"
        "static_lease 52:54:00:00:00:10 10.0.0.150\n",
    )
    other.detach("busybox", "udhcpd", "-f", "-a", "1", "/tmp/udhcpd.conf")
    wait_for("the second DHCP server", lambda: ":67" in other.sh("ss -lun"))
    run = driver.verify(installing(**WITH_VIPS))
    run.one(verify_addresses.SEVERAL_SERVERS, wrong_servers=["10.0.0.5"])
    run.one(verify_addresses.ADDRESS_TAKEN, subjects="master2", address="10.0.0.12", macs=[mac])
    run.one(verify_addresses.VIP_TAKEN, subjects="10.0.0.5", macs=[mac])


@rebuilds("I37")
def test_other_cluster_has_our_vrrp_id(site, driver, plug, cause):
    plug("10.0.0.99/24").detach("python3", "-c", ADVERTISE_VRRP_ID_147)
    run = driver.verify(installing(name="cnf11", dns="none", **WITH_VIPS))
    cause("I37", run, verify_addresses.VRRP_ID_TAKEN, subjects="10.0.0.99", number=147, vip="ingress")
    driver.verify(installing(dns="none", **WITH_VIPS)).one(verify_addresses.VRRP_IDS_FREE)


@rebuilds("I10", "I39", "I42", "I45")
def test_firewall_mtu_clock_and_forwarding_of_running_nodes(boot_nodes, driver, monkeypatch, cause):
    master, _, worker = boot_nodes("master0", "master1", "worker0")
    master.install("firewalld")
    # The hosts share the machine's clock. What works on one is forked from this process, and has its host name.
    monkeypatch.setattr(time, "time", lambda now=time.time: now() - (7200 if socket.gethostname() == "master1" else 0))
    shell("ip", "link", "set", "v-worker0", "mtu", "1400")
    worker.run("sysctl", "net.ipv4.ip_forward=1")
    run = driver.verify(installing(cni="antrea", sysctls="external"))
    blocked = cause("I10", run, verify_nodes.FLOW_BLOCKED, subjects="master0", senders=["master1"], state=wire.REJECTED)
    assert blocked["fields"]["services"][0] == "tcp/10250"
    assert run.find(verify_nodes.FLOW_BLOCKED, state=wire.SILENT) == []
    too_small = cause("I39", run, verify_nodes.SMALL_PATH_MTU, subjects="master1", peers=["worker0"])
    assert 1400 <= too_small["fields"]["size"] < 1410
    assert 7000 <= cause("I42", run, verify_services.CLOCK_OFFSET, subjects="master1")["fields"]["seconds"] < 8000
    cause("I45", run, verify_nodes.SYSCTL_WRONG, subjects=["master0", "master1"], key="net.ipv4.ip_forward", value="0")


@rebuilds("I27")
def test_host_name_that_resolves_to_loopback_on_openshift_3(boot_nodes, driver, cause):
    (master,) = boot_nodes("master1")
    master.write("/etc/hosts", "127.0.1.1 master1\n")
    run = driver.verify(cluster(distribution="openshift3", version="3.11"))
    cause("I27", run, verify_dns.OWN_NAME_IS_LOOPBACK, subjects="master1")


@rebuilds("I41", "I29", "I31")
def test_wrong_time_and_addresses_inside_the_pod_or_service_network(site, driver, cause):
    for address in ("10.0.0.123", "10.128.0.9"):
        shell("ip", "address", "add", address, "dev", "lo")
    world.serve_time(Controller(), "10.0.0.123", ahead=7200)
    site.serve(new="host-record=vcenter.example.com,172.30.4.4\n")
    with_proxy = driver.verify(installing(networks={"ntp": "10.0.0.123"}, proxy={"http": "vcenter.example.com:3128"}))
    shell("ip", "route", "add", "10.0.0.10/32", "dev", "lab0", "src", "10.128.0.9")
    from_pod_network = driver.verify(installing())
    shell("ip", "address", "delete", "10.128.0.9/32", "dev", "lo")
    shell("ip", "address", "delete", "10.0.0.123/32", "dev", "lo")
    cause("I41", with_proxy, verify_services.NTP_OFFSET, seconds=7200)
    cause("I29", with_proxy, verify_services.SERVER_IN_INNER_RANGE, addresses=["172.30.4.4"], kind="service")
    cause("I31", from_pod_network, verify_services.CONTROLLER_IN_INNER_RANGE, subjects="10.128.0.9", kind="pod")


def test_untrusted_mirror_and_ignition_open_to_outsiders_are_errors(site, driver, plug):
    serve_api(plug("10.0.0.10/24", mac="52:54:00:00:00:10"), "master0")
    run = driver.verify(installing(mirrors="10.0.0.10:6443/ocp"))
    run.one(verify_services.MIRROR_UNTRUSTED_ON_OPENSHIFT, subjects="10.0.0.10")
    site.host.sh("sed -i 's/10.0.0.[0-9]*:22623/10.0.0.10:6443/' /etc/haproxy/haproxy.cfg; systemctl restart haproxy")
    shell("ip", "route", "add", "10.0.0.2/32", "dev", "lab0", "src", hosts.OUTSIDE)
    run = driver.verify(installing())
    shell("ip", "route", "delete", "10.0.0.2/32")
    run.one(verify_endpoints.IGNITION_EXPOSED)


def test_each_cause_is_reported_once_when_nothing_answers(site, driver):
    site.host.install("nftables")
    site.host.run("nft", "table inet t { chain c { type filter hook input priority 0; policy drop; }; }")
    run = driver.verify(installing(load_balancer="external", networks={"ntp": "10.0.0.2"}))
    site.host.run("nft", "delete table inet t")
    of_the_installer = ["dns.installer", "load_balancer.frontend", "load_balancer.frontend"]  # the API, and ingress
    of_the_nodes = ["dhcp.offer", "dns.resolver", "load_balancer.frontend", "time.server"]
    assert sorted(error["check"] for error in run.find(status="fail")) == sorted(of_the_nodes + of_the_installer)
    assert f"master0 names: {run.one(verify_dns.NAMES_NOT_LOOKED_UP)['message']}" in run.steps("not_seen")


@pytest.fixture
def verify_install_config(lab, driver, tmp_path):
    """Return a function that verifies an install-config with some keys changed."""

    def verify(changed, **description):
        (tmp_path / "config.bak").write_text(yaml.safe_dump(yaml.safe_load(INSTALL_CONFIG) | changed))
        return driver.verify({"install_config": "config.bak", **description})

    return verify


@rebuilds("I19")
def test_static_bootstrap_address_without_a_resolver(verify_install_config, cause):
    run = verify_install_config({"platform": {"baremetal": {"bootstrapExternalStaticIP": "10.0.0.9"}}})
    assert "bootstrapExternalStaticDNS" in str(cause("I19", run, installer_files.STATIC_BOOTSTRAP_WITHOUT_DNS))


@rebuilds("I22")
def test_wildcard_service_in_the_search_list(verify_install_config, cause):
    run = verify_install_config({}, networks={"search": "10.0.0.2.nip.io"})
    assert "name under 10.0.0.2.nip.io resolves" in cause("I22", run, "dns.search")["message"]


@rebuilds("I32", "I34")
def test_no_proxy_that_lacks_a_node_or_a_vip(verify_install_config, cause):
    proxy = {"proxy": {"httpProxy": "http://p:1"}}
    run = verify_install_config(
        {"networking": None, **proxy}, nodes=[{"name": "m", "role": "master", "ip": "192.168.1.9"}]
    )
    assert "192.168.1.9" in cause("I32", run, "proxy.no_proxy")["message"]
    run = verify_install_config({"platform": {"vsphere": {"apiVIP": "10.9.0.5", "ingressVIP": "10.9.0.7"}}, **proxy})
    assert "10.9.0.5" in cause("I34", run, "proxy.no_proxy")["message"]


@rebuilds("I45")
def test_third_party_cni_without_a_manifest_for_forwarding(verify_install_config, cause):
    run = verify_install_config({"networking": {"networkType": "antrea"}}, manifests=".")
    cause("I45", run, "sysctls.forwarding_manifest", pools=["master", "worker"])


@rebuilds("I13", "I43", "I44")
def test_esxi_host_that_does_not_resolve_and_tunnel_offload_on_vsphere(lab, driver, cause):
    simulator = vcenter.VCenter()
    simulator.add_vm("master0", "52:54:00:00:00:10", version=15)
    driver.credentials = {"vsphere": vcenter.CREDENTIALS}
    with_ipi = driver.verify(cluster(platform=simulator.platform, install_method="ipi", nodes=[]))
    on_coreos = driver.verify(cluster(platform=simulator.platform, version=None, cni="openshift-sdn"))
    with_k3s = driver.verify(cluster(platform=simulator.platform, distribution="k3s"))
    simulator.stop()
    cause("I13", with_ipi, verify_services.INSTALLER_ESXI_UNRESOLVED, subjects="DC0_H0")
    assert "vmxnet3" not in str(on_coreos.warnings)
    for incident in ("I43", "I44"):
        cause(incident, with_k3s, vsphere.TUNNEL_OFFLOAD, "warn", subjects="master0")
    assert with_k3s.subjects(common.VM_NOT_CREATED) == ["master1", "master2", "worker0"]


def test_active_rules_on_proxmox_are_judged(lab, driver):
    server = proxmox.Proxmox(9).start()
    for vmid, described in enumerate(cluster()["nodes"], 100):
        server.add_vm(vmid, described["name"], net0=f"virtio={described['mac']},bridge=vmbr0")
    api = Api(server.platform)
    description = cluster(platform=server.platform, security_groups="proxmox", endpoints=None)
    assert driver.verify(description).find(verify_platforms.PLATFORM_NOT_READ["platform.credentials"])
    driver.credentials = {"proxmox": proxmox.TOKEN}
    driver.provision(description)
    driver.verify(description).one(verify_platforms.FIREWALL_OFF)
    api("PUT", "/cluster/firewall/options", enable=1)
    driver.verify(description).one(verify_platforms.ALL_FLOWS_ALLOWED)
    for vmid, source, action in ((103, "10.0.0.10", "DROP"), (101, "0.0.0.0/0", "ACCEPT")):
        rule = {"type": "in", "action": action, "proto": "tcp", "dport": 10250, "source": source, "enable": 1}
        api("POST", f"/nodes/pve1/qemu/{vmid}/firewall/rules", **rule)
    run = driver.verify(description)
    blocked = {"senders": ["master0"], "receivers": ["worker0"], "rule": "VM worker0 (103)"}
    run.one(verify_platforms.FLOW_BLOCKED["dropped_first"], subjects="tcp/10250", **blocked)
    run.one(verify_platforms.PORT_EXPOSED, subjects="master1", port=10250)
    driver.verify(description | {"security_groups": "external"}).one(
        verify_platforms.UNMANAGED_PORT_EXPOSED, port=10250
    )
    server.close()


@pytest.mark.cloud
@rebuilds("I08", "I11", "I12", "I28")
def test_active_rules_on_openstack_are_judged(openstack_cloud, driver, cause):
    network, platform = cloud.connect().network, {"type": "openstack", "cloud": "member", "create_network": True}
    description = cluster(platform=platform, security_groups=None, dhcp=None, endpoints=None, distribution="k3s")
    resources = driver.provision(description).report["resources"]
    driver.verify(description).one(verify_platforms.ALL_FLOWS_ALLOWED)
    no_rule = verify_platforms.FLOW_BLOCKED["no_rule"]
    blocked = cause("I11", driver.verify(description | {"cni": "calico"}), no_rule, subjects="ipip")
    assert {"master0", "master1"} <= set(blocked["fields"]["senders"]) & set(blocked["fields"]["receivers"])
    cause("I12", driver.verify(description | {"cni": "antrea"}), no_rule, subjects="udp/6081")
    run = driver.verify(description | {"networks": {"machine": "10.0.0.0/24", "service": "203.0.112.0/20"}})
    cause("I28", run, verify_platforms.OVERLAPS_EXTERNAL_SUBNET)
    network.update_port(resources["ports"]["master0"], security_group_ids=[network.find_security_group("default").id])
    run = driver.verify(description)
    driver.teardown(description)
    other_sources = verify_platforms.FLOW_BLOCKED["other_sources"]
    fields = cause("I08", run, other_sources, subjects="tcp/10250", rule="group okd.example.com-nodes")["fields"]
    assert "master0" in fields["senders"]
    assert "master1" in fields["receivers"]
    assert any("control_plane" in source for source in fields["detail"])

"""What a node's firewall closes beside its listeners on the machine network, and how an upgrade gets there."""

import json
from types import SimpleNamespace

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.concurrency import concurrently

from lab import hosts
from lab.machine import Controller
from lab.shell import wait_for
from support import sites
from support.api_server import serve_api
from support.clusters import cluster
from support.driver import hosts_not_booted
from support.sites import has_ssh

pytestmark = pytest.mark.nodes
other_nodes = hosts_not_booted("master[12]", "worker*")

STORAGE_NIC, STORAGE_SERVER = f"{sites.STORAGE}.1", f"{sites.STORAGE}.2"
POD, SERVICE_ADDRESS = "10.128.0.2", "10.0.0.200"
NODE_PORT, NODE_PORT_OF_HOST, IPVS_NODE_PORT, HOST_PORT = 30080, 30081, 30082, 8888
KUBE_PROXY = f"""table ip kube {{
  chain services {{
    type nat hook prerouting priority dstnat;
    tcp dport {{ {NODE_PORT}, {HOST_PORT} }} dnat to {POD}:80
    tcp dport {NODE_PORT_OF_HOST} dnat to 10.0.0.10:8080
  }}
}}"""
HOLD_CONNECTION = "import signal, socket; held = socket.create_connection(({!r}, {})); signal.pause()"
ACCEPT_AND_HOLD = "import socket; s = socket.create_server(('', {})); held = [s.accept() for _ in range(9)]"
FIREWALLS = ["nftables", "firewalld", "running firewalld"]


@pytest.fixture
def master(boot):
    (host,) = boot("master0")
    host.install("nftables")
    return host


@pytest.fixture
def site(master, plug):
    """Return the machines around a node that has a storage NIC, a pod, and the NAT rules of kube-proxy."""
    storage, pod = sites.attach(master, "storage", sites.STORAGE), master.add_pod("pod")
    peer, neighbour = plug("10.0.0.11/24"), plug("10.0.0.99/24")
    master.sh(f"sysctl net.ipv4.ip_forward=1; ip address add {SERVICE_ADDRESS}/32 dev eth0")
    master.run("nft", "--file", "-", input=KUBE_PROXY)
    master.listen(2379, 8080, 10250, IPVS_NODE_PORT)  # IPVS takes a NodePort as traffic for the node itself
    pod.listen(80)
    storage.listen(2049)
    neighbour.listen(80)
    for machine in (peer, neighbour):
        machine.run("ip", "route", "add", "default", "via", master.ip)
    yield SimpleNamespace(storage=storage, pod=pod, peer=peer, neighbour=neighbour)
    storage.remove()
    pod.remove()


def provider_for(firewall, master):
    """Return the provider's name. A running firewalld trusts the storage NIC, and has its stock zone elsewhere."""
    if firewall == "running firewalld":
        master.install("firewalld")
        master.sh("firewall-cmd --reload; firewall-cmd --permanent --zone=trusted --add-interface=v-storage")
        master.sh("firewall-cmd --reload")
    return firewall.split()[-1]


def described(provider, options=None, **keys):
    networks = {"pod": "10.128.0.0/14", **keys.pop("networks", {})}
    return cluster(security_groups={"provider": provider, **(options or {})}, networks=networks, **keys)


def ssh_from_outside(master):
    connect = f"import socket; socket.create_connection(({master.ip!r}, 22), 1, ({hosts.OUTSIDE!r}, 0))"
    return Controller().run("python3", "-Sc", connect, check=False).returncode == 0


def hold_connection(client, host, address, port):
    host.detach("python3", "-c", ACCEPT_AND_HOLD.format(port))
    wait_for("the server", lambda: host.sh(f"ss -Hltn sport = :{port}"))
    client.detach("python3", "-c", HOLD_CONNECTION.format(address, port))
    wait_for("the connection", lambda: host.sh(f"ss -Htn state established sport = :{port}"))


def unplanned_paths(master, site):
    """Return, for each path that the plan does not allow, whether it is open."""
    probes = {
        "NodePort": (site.neighbour, master.ip, NODE_PORT),
        "NodePort on another address": (site.neighbour, SERVICE_ADDRESS, NODE_PORT),
        "NodePort of a host-network pod": (site.neighbour, master.ip, NODE_PORT_OF_HOST),
        "NodePort under IPVS": (site.neighbour, master.ip, IPVS_NODE_PORT),
        "NodePort on the storage NIC": (site.storage, STORAGE_NIC, NODE_PORT),
        "hostPort": (site.neighbour, master.ip, HOST_PORT),
        "route to a pod": (site.neighbour, POD, 80),
        "route into the storage network": (site.neighbour, STORAGE_SERVER, 2049),
        "route out of the storage network": (site.storage, "10.0.0.99", 80),
        "the storage NIC's address from the machine network": (site.neighbour, STORAGE_NIC, 8080),
        "etcd on the storage NIC": (site.storage, STORAGE_NIC, 2379),
        "the kubelet through the storage NIC": (site.storage, master.ip, 10250),
    }

    def is_open(name):
        if name not in probes:
            return ssh_from_outside(master)
        machine, address, port = probes[name]
        return machine.reaches(address, port)

    return concurrently(is_open, [*probes, "SSH from outside"])


@pytest.mark.parametrize("firewall", FIREWALLS)
def test_unplanned_paths_are_closed_by_default_and_planned_ones_stay_open(firewall, master, site, driver):
    assert all(unplanned_paths(master, site).values())
    description = described(provider_for(firewall, master), networks={"clients": "0.0.0.0/0"})
    driver.provision(description)
    assert [name for name, is_open in unplanned_paths(master, site).items() if is_open] == []
    for port in (NODE_PORT, NODE_PORT_OF_HOST, IPVS_NODE_PORT, 2379):
        assert site.peer.reaches(master.ip, port), port
    assert site.peer.reaches(POD, 80)
    assert site.pod.reaches(master.ip, 10250)
    assert site.pod.reaches("10.0.0.99", 80)
    assert site.storage.reaches(STORAGE_NIC, 8080)
    assert site.storage.reaches(STORAGE_NIC, HOST_PORT)
    assert master.reaches(STORAGE_SERVER, 2049)
    assert has_ssh(Controller(), master.ip, 22)

    description["features"] = "nodeport-clients"
    description["extra_flows"] = [
        {"protocol": "tcp", "ports": 2379, "sources": STORAGE_SERVER, "destinations": "control_plane"},
        {"protocol": "tcp", "ports": 80, "sources": "10.0.0.99", "destinations": "pods"},
    ]
    driver.provision(description)
    for port in (NODE_PORT, NODE_PORT_OF_HOST, IPVS_NODE_PORT):
        assert Controller().reaches(master.ip, port, hosts.OUTSIDE), port
    assert site.storage.reaches(STORAGE_NIC, 2379)
    assert site.neighbour.reaches(POD, 80)
    assert driver.provision(description).changes == []


def test_guests_on_a_bridge_on_the_machine_side_keep_their_traffic(master, driver, plug):
    guest, neighbour = sites.attach(master, "guest", "10.8.0"), plug("10.0.0.99/24")
    master.sh(
        "ip link add br0 type bridge; ip link set br0 up; ip address flush dev eth0; ip address flush dev v-guest;"
        f"ip link set eth0 master br0; ip link set v-guest master br0; ip address add {master.ip}/24 dev br0;"
        "sysctl net.bridge.bridge-nf-call-iptables=1"
    )
    guest.add_address("10.0.0.98/24")
    for machine in (guest, neighbour, master):
        machine.listen(80)
    driver.provision(described("nftables"))
    assert neighbour.reaches("10.0.0.98", 80)
    assert guest.reaches("10.0.0.99", 80)
    assert not neighbour.reaches(master.ip, 80)
    guest.remove()


def test_connections_that_will_hang_are_named_before_the_first_write(master, driver, plug):
    hold_connection(plug("10.0.0.99/24"), master, master.ip, 5432)
    hold_connection(plug("10.0.0.11/24"), master, master.ip, 10250)
    warnings = driver.provision(described("nftables"), check=True).findings("warn")
    (named,) = [warning for warning in warnings if "open connections" in warning]
    assert "will not allow 10.0.0.99 to connect to tcp/5432" in named

    kept = yaml.safe_load(named.split("`")[1])
    assert "open connections" not in str(driver.provision(described("nftables", **kept), check=True).findings("warn"))


def test_ipvs_is_named_where_unfiltered_forwarding_does_not_open_node_ports(master, driver):
    def is_named(**keys):
        run = driver.provision(described("nftables", {"filter_forwarded": False}, **keys), check=True)
        return "kube-proxy uses IPVS" in str(run.findings("warn"))

    assert not is_named()
    master.sh("ip link add kube-ipvs0 type bridge; ip address add 172.30.0.1/32 dev kube-ipvs0")
    assert is_named()
    assert not is_named(features="nodeport-clients")


@pytest.mark.slow
def test_firewalld_takes_changed_nodes_and_rules_without_a_reload(master, driver, plug):
    def extra_chain_survives():
        return "lab_extra" in master.sh("nft list table inet firewalld")

    def allowed():
        return list(concurrently(lambda index: machines[index].reaches(master.ip, 10250), range(3)).values())

    master.listen(10250)
    machines = [plug(f"10.0.0.{number}/24") for number in (20, 21, 99)]
    driver.provision(described("firewalld", workers=0))
    master.sh("nft add chain inet firewalld lab_extra")  # a reload makes the table anew
    driver.provision(described("firewalld", workers=1))
    assert allowed() == [True, False, False]
    flow = {"protocol": "tcp", "ports": 10250, "sources": "10.0.0.99", "destinations": "nodes"}
    wider = described("firewalld", workers=2, extra_flows=[flow])
    driver.provision(wider)
    assert driver.provision(wider).changes == []
    assert allowed() == [True, True, True]
    driver.provision(described("firewalld"))
    assert driver.provision(described("firewalld")).changes == []
    assert allowed() == [True, False, False]
    assert extra_chain_survives()

    master.sh("firewall-cmd --ipset=$(firewall-cmd --get-ipsets | grep -o 'day0[^ ]*worker4') --add-entry=10.0.0.99")
    assert driver.provision(described("firewalld")).changes
    assert "10.0.0.99" not in master.sh("nft list table inet firewalld")
    assert not extra_chain_survives()


def store_as_the_last_release_did(master, provider):
    path = f"/etc/day0/state/{provider}/okd.example.com.security_groups.json"
    state = json.loads(master.sh(f"cat {path}"))
    for key in ("filters_forwarded", "filters_routed", "routing_rules", "private_ports", "ssh_ports"):
        del state[key]
    master.write(path, json.dumps(state))


@pytest.mark.parametrize("provider", ["nftables", pytest.param("firewalld", marks=pytest.mark.slow)])
def test_upgrade_closes_no_path_of_a_running_cluster_without_force(provider, master, site, driver, plug):
    unfiltered = {"filter_forwarded": False, "filter_routed": False}
    etcd = {"protocol": "tcp", "ports": 2380, "sources": STORAGE_SERVER, "destinations": "control_plane"}
    ssh = {"protocol": "tcp", "ports": 22, "sources": ["0.0.0.0/0", "::/0"], "destinations": "machines"}
    hold_connection(site.storage, master, STORAGE_NIC, 2380)
    driver.provision(described(provider, unfiltered))
    store_as_the_last_release_did(master, provider)
    assert driver.provision(described(provider), check=True).changes  # before the install, nothing is refused

    serve_api(plug("10.0.0.2/24"), "api")
    refused = driver.refused(described(provider))
    assert "`security_groups.filter_forwarded: false`" in refused
    assert "`security_groups.filter_routed: false`" in refused
    assert f"will not allow {STORAGE_SERVER} to connect to tcp/2380" in refused
    assert ("SSH from outside the machine network" in refused) == (provider == "firewalld")

    driver.provision(described(provider, unfiltered, extra_flows=[etcd, ssh] if provider == "firewalld" else [etcd]))
    assert site.neighbour.reaches(master.ip, HOST_PORT)
    assert site.neighbour.reaches(STORAGE_SERVER, 2049)
    assert ssh_from_outside(master) == (provider == "firewalld")

    assert "filter_routed" in driver.refused(described(provider))
    driver.provision(described(provider), force=True)
    assert not site.neighbour.reaches(master.ip, HOST_PORT)
    assert not site.neighbour.reaches(STORAGE_SERVER, 2049)


@pytest.mark.parametrize("provider", ["nftables", "firewalld"])
def test_client_on_another_interface_keeps_the_nodes_main_address(boot, driver, provider):
    (master,) = boot("master0")
    master.listen(5432)
    container = sites.attach(master, "container", "172.17.0")
    try:
        driver.provision(cluster(security_groups=provider))
        assert container.reaches(master.ip, 5432)
        assert not Controller().reaches(master.ip, 5432, hosts.OUTSIDE)
        assert not Controller().reaches(master.ip, 5432)
    finally:
        container.remove()

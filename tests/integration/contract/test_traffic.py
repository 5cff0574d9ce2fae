"""What the plan does not allow is closed, and what it allows is open, on every path that a provider creates."""

from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import product

import pytest

from integration.contract.benches import daemons, nodes, openstack, proxmox, vmware
from integration.contract.topics import Topic, topic
from lab import hosts
from lab.hosts import OUTSIDE, Host
from lab.machine import Controller
from lab.openstack import guests
from support import cloud, sites
from support.clusters import dual_stack, node
from support.planned_traffic import PROTOCOLS, PlannedTraffic, Probe
from support.proxmox_packets import Packets
from support.sweep import answering, holding, sweep

pytestmark = topic(Topic.TRAFFIC)

ADMIN, CLIENT, NEIGHBOUR = "192.0.2.10", "203.0.113.10", "10.0.0.99"
NOT_NODES = (ADMIN, CLIENT, NEIGHBOUR, OUTSIDE)
MASTER, WORKER, OTHER_MASTER, OTHER_WORKER = "10.0.0.10", "10.0.0.20", "10.0.0.11", "10.0.0.21"
SERVICES = "10.0.0.2"  # the load balancer and the DNS server
NODE_PORT, CLIENTS_NODE_PORT, HOST_PORT = 30080, 30443, 8888
KUBE_PROXY = f"""table ip kube {{
  chain services {{
    type nat hook prerouting priority dstnat;
    meta l4proto {{ tcp, udp }} th dport {{ {NODE_PORT}, {CLIENTS_NODE_PORT}, {HOST_PORT} }} dnat to 10.128.0.2:80
  }}
}}"""


def on(*kinds):
    return pytest.mark.only(where=lambda started, **parameters: issubclass(started, kinds))


def described(bench, **keys):
    """Return the bench's description with two workers, and with admins and clients in ranges of their own."""
    description = bench.description(workers=2) | keys
    description["networks"] |= {"admin": [hosts.GATEWAY, "192.0.2.0/28"], "clients": "203.0.113.0/28"}
    description["extra_flows"] = [
        {"protocol": "tcp", "ports": CLIENTS_NODE_PORT, "sources": "clients", "destinations": "nodes"}
    ]
    return description


def planned(bench, description, *, check=False):
    """Provision, and return the traffic that the run's plan.json allows."""
    bench.driver.provision(description, check=check)
    return PlannedTraffic(bench.folder / "day0-out/okd.example.com/plan.json")


def probes_between(sources, destinations, ports):
    probes = [Probe(*parts) for parts in product(sources, destinations, PROTOCOLS, ports)]
    return [probe for probe in probes if (":" in probe.source) == (":" in probe.destination)]


def assert_all_pass(probes, machines):
    assert set(probes) - sweep(probes, machines, lambda probe: True) == set()


def assert_as_planned(traffic, probes, machines):
    assert traffic.disagreements(probes, sweep(probes, machines, traffic.allows)) == []


@contextmanager
def sent_by_the_gateway(bench, sources):
    """Yield the sender for each source address: the lab's gateway, which holds them all for this test."""
    gateway = Controller()
    bench.client_as()
    with holding(gateway, "lab0", [address for address in sources if address != OUTSIDE]):
        for name in bench.host_names:
            Host(name).run("ip", "neighbour", "flush", "all")
        yield dict.fromkeys(sources, gateway)
    for name in bench.host_names:
        Host(name).run("ip", "neighbour", "flush", "all")


@contextmanager
def forwarding_to_a_pod(host):
    """Forward two NodePorts and a hostPort to a pod, as kube-proxy and a CNI do."""
    before = host.sh("sysctl -n net.ipv4.ip_forward").strip()
    pod = host.add_pod("pod")
    host.run("nft", "--file", "-", input=KUBE_PROXY)
    host.sh("sysctl net.ipv4.ip_forward=1")
    try:
        with answering(pod, [80]):
            yield
    finally:
        host.sh(f"sysctl net.ipv4.ip_forward={before}; nft delete table ip kube; nft delete table ip pods")
        host.run("ip", "link", "delete", "v-pod")
        pod.remove()


def assert_node_firewalls_follow_the_plan(bench, before_provision=lambda: None):
    master, worker = bench.host, Host("services2")
    description = described(bench, load_balancer="external")
    description["nodes"][3] |= {"host": worker.name, "ip": worker.ip}
    dual_stack(description)
    description["endpoints"] = {name: [SERVICES, "fd00:10::2"] for name in ("api", "ingress")}
    sources = (OTHER_MASTER, OTHER_WORKER, SERVICES, *NOT_NODES, "fd00:10::11", "fd00:10::21", "fd00:10::99")
    forwarded = (NODE_PORT, CLIENTS_NODE_PORT, HOST_PORT)
    ports = [port for port in planned(bench, description, check=True).telling_ports() if port not in forwarded]
    probes = probes_between(sources, (master.ip, master.ip6, worker.ip, worker.ip6), ports)
    probes += probes_between(sources, [master.ip], forwarded)
    with ExitStack() as stack:
        machines = stack.enter_context(sent_by_the_gateway(bench, sources))
        stack.enter_context(forwarding_to_a_pod(master))
        with answering(master, ports), answering(worker, ports):
            assert_all_pass(probes, machines)
        before_provision()
        stack.callback(bench.driver.teardown, description)
        traffic = planned(bench, description)
        with answering(master, ports), answering(worker, ports):
            assert_as_planned(traffic, probes, machines)


@on(nodes.Nftables)
def test_traffic_through_nftables_is_as_planned(bench):
    assert_node_firewalls_follow_the_plan(bench)


@on(nodes.Firewalld)
def test_traffic_through_firewalld_is_as_planned(bench):
    """The master's firewalld is already running, with its stock zones. The worker's is started by the run."""

    def start_on_the_master():
        bench.host.sh("systemctl reset-failed; systemctl start firewalld; firewall-cmd --reload")

    bench.host.sh("systemctl stop firewalld")
    Host("services2").sh("systemctl disable --now firewalld || true")
    try:
        assert_node_firewalls_follow_the_plan(bench, start_on_the_master)
    finally:
        start_on_the_master()


@on(daemons.HAProxy)
def test_traffic_through_haproxy_is_as_planned(bench):
    backend = Host("worker0")  # it holds the addresses of all three nodes
    members = [node("master0", "control_plane", 40), node("worker0", "worker", 20), node("worker1", "worker", 21)]
    description = described(bench, nodes=members)
    with sent_by_the_gateway(bench, NOT_NODES) as machines, answering(backend, [1936, 6443, 22623]):
        machines |= {member["ip"]: backend for member in members}
        traffic = planned(bench, description)
        ports = [listener["port"] for listener in traffic.plan["listeners"]]
        assert 22623 in ports
        probes = [Probe(source, SERVICES, "tcp", port) for source, port in product(machines, ports)]
        assert_as_planned(traffic, probes, machines)


@on(daemons.ResolverBench)
def test_traffic_to_the_dns_server_is_as_planned(bench):
    description = described(bench, dns=bench.settings | {"forwarders": sites.COMPANY})
    sources, questions = (MASTER, WORKER, *NOT_NODES), ("api.okd.example.com", "vcenter.example.com")
    probes = [Probe(*parts) for parts in product(sources, [SERVICES], PROTOCOLS, [53], questions)]
    with sites.company_server(), sent_by_the_gateway(bench, sources) as machines:
        assert_as_planned(planned(bench, description), probes, machines)


def assert_model_follows_the_plan(bench, read_rules):
    """`read_rules` returns a judge of a probe, which also gets the names of the sending and the receiving VM."""
    description = described(bench, load_balancer="external")
    names = {entry["ip"]: entry["name"] for entry in description["nodes"]}
    ports = planned(bench, description, check=True).telling_ports()
    probes = probes_between((OTHER_MASTER, OTHER_WORKER, SERVICES, *NOT_NODES), (MASTER, WORKER), ports)

    def passing():
        judge = read_rules()
        return [probe for probe in probes if judge(probe, names.get(probe.source), names[probe.destination])]

    assert passing() == probes
    assert planned(bench, description).disagreements(probes, passing()) == []


@on(proxmox.Firewall)
def test_traffic_through_the_proxmox_firewall_is_as_planned(bench):
    def read_rules():
        api = cache(bench.api)  # the model reads the same few paths for each probe
        api.vm_paths = cache(bench.api.vm_paths)
        packets = Packets(api)

        def judge(probe, sender, receiver):
            leaves = sender is None or packets.leaves(sender, probe.source, probe.port)
            return leaves and packets.enters(receiver, probe.source, probe.port, probe.protocol)

        return judge

    bench.api("PUT", "/cluster/firewall/options", enable=1)
    try:
        assert_model_follows_the_plan(bench, read_rules)
    finally:
        bench.api("PUT", "/cluster/firewall/options", delete="enable")


@on(vmware.NsxFirewall)
def test_traffic_through_the_nsx_firewall_is_as_planned(bench):
    ids = {name: bench.vcenter.find(f"/DC0/vm/{name}").config.instanceUuid for name in vmware.NAMES}

    def judge(probe, sender, receiver):
        ends = (ids.get(sender), probe.source), (ids[receiver], probe.destination)
        return bench.nsx.passes(*ends, probe.protocol, probe.port)

    assert_model_follows_the_plan(bench, lambda: judge)


@on(openstack.SecurityGroups)
def test_traffic_through_openstack_security_groups_is_as_planned(bench):
    description = described(bench, dhcp="openstack", endpoints={"managed_by": "cluster"})
    description["platform"] |= {"create_network": True}
    with ExitStack() as stack:
        stack.callback(bench.driver.teardown, description, force=True)
        port_ids = bench.driver.provision(description).report["resources"]["ports"]
        traffic = planned(bench, description)
        ports, machines = traffic.telling_ports(), {}

        # One machine without port security is the neighbour, and the router from everywhere else.
        network_id = bench.network.get_port(port_ids["master0"]).network_id
        port = bench.network.create_port(
            network_id=network_id, fixed_ips=[{"ip_address": NEIGHBOUR}], port_security_enabled=False
        )
        stack.callback(bench.network.delete_port, port)
        names = {MASTER: "master0", WORKER: "worker0", OTHER_MASTER: "master1", OTHER_WORKER: "worker1"}
        for address, port_id in {NEIGHBOUR: port.id, **{ip: port_ids[name] for ip, name in names.items()}}.items():
            machines[address] = cloud.boot(names.get(address, "neighbour"), port_id)[0]
            stack.callback(guests.remove, machines[address])
        for address in (ADMIN, CLIENT, OUTSIDE):
            machines[address] = machines[NEIGHBOUR]
            machines[address].add_address(f"{address}/32")
        for address in (MASTER, WORKER):
            machines[address].run("ip", "route", "replace", "default", "via", NEIGHBOUR)
            stack.enter_context(answering(machines[address], ports))

        sources = (OTHER_MASTER, OTHER_WORKER, *NOT_NODES)
        assert_as_planned(traffic, probes_between(sources, (MASTER, WORKER), ports), machines)

        # The installer's groups name the machine network for all ports but these, to stay within the quota.
        traffic = planned(bench, description | {"infra_id": "okd-x7k2p"})
        guests.settle()
        assert_as_planned(traffic, probes_between(sources, (MASTER, WORKER), (2379, 10250, 22623)), machines)

"""What the OpenShift installer expects of a cloud. The Molecule scenario `openstack` follows its guide with Octavia."""

import json
import re

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core import wire
from ansible_collections.day0.network.plugins.module_utils._core.calls import make_provider
from ansible_collections.day0.network.plugins.module_utils._core.reconcile import reconcile
from ansible_collections.day0.network.plugins.module_utils._providers.openstack.security_groups import SecurityGroups
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs.builtin import openstack

from lab.openstack import guests, servers
from support import acceptance, balancers, cloud
from support.clusters import dual_stack, node
from support.on_cloud import VIPS, on_cloud
from support.planning import plan

pytestmark = pytest.mark.cloud
ID, TAG = "okd-x7k2p", "openshiftClusterID=okd-x7k2p"
PUBLIC_VIPS = VIPS | {"api_public": "auto", "ingress_public": "auto"}


def tagged(tag=TAG):
    return sorted(
        entry.name for entries in cloud.resources().values() for entry in entries if tag in (entry.tags or ())
    )


def platform_part(driver):
    text = (driver.folder / "day0-out/okd.example.com/install-config.platform.yaml").read_text()
    return yaml.safe_load(text)["platform"]["openstack"]


def ranges_that_reach_private_ports(network):
    """Return them without the API's VIP, from which a master may connect."""
    rules = network.security_group_rules(direction="ingress")
    return {rule.remote_ip_prefix for rule in rules if rule.port_range_min in (10250, 22623)} - {None, "10.0.0.5/32"}


def disruptions(description):
    """Return what the provider would refuse to do to the groups of a running cluster."""
    arguments = {"cluster": "okd.example.com", "cloud": "member", **openstack.groups(plan(description).model, None)}
    result = reconcile(make_provider("openstack_security_groups", SecurityGroups, arguments), check_mode=True)
    assert result["changed"]
    return result["facts"].get("disruptions", [])


def write_metadata(driver, infra_id=ID):
    (driver.folder / "install").mkdir(exist_ok=True)
    (driver.folder / "install/metadata.json").write_text(json.dumps({"clusterName": "okd", "infraID": infra_id}))


@pytest.mark.slow
def test_the_network_comes_first_and_the_id_later(network, run):
    """In dual stack, where the default quota has no room for the old rules beside the new."""
    keys = {"endpoints": PUBLIC_VIPS, "infra_id": "install/metadata.json", "phase": "install"}
    description = dual_stack(on_cloud({"create_network": True}, **keys))
    description["nodes"].append({"name": "bootstrap", "role": "bootstrap"})
    first = run.provision(description)
    resources, names = first.report["resources"], {group.id: group.name for group in network.security_groups()}
    assert "vip.floating api: its floating address is not attached yet" in str(first.findings("warn"))
    assert ([(ip.status, ip.port_id) for ip in network.ips()], tagged()) == ([("DOWN", None)] * 2, [])
    (own,) = network.networks(name="okd.example.com")
    assert platform_part(run) == {
        "cloud": "member",
        "externalNetwork": "public",
        "controlPlanePort": {
            "network": {"id": own.id},
            "fixedIPs": [{"subnet": {"id": resources["subnets"][cidr]}} for cidr in ("10.0.0.0/24", "fd00:10::/64")],
        },
        "apiVIPs": ["10.0.0.5", "fd00:10::5"],
        "apiFloatingIP": resources["public"]["api"],
        "ingressVIPs": ["10.0.0.7", "fd00:10::7"],
        "ingressFloatingIP": resources["public"]["ingress"],
    }
    acceptance.names(run.verify(description), "vip.floating api", "warn")

    write_metadata(run)
    master, worker = (cloud.boot(name, resources["ports"][name])[0] for name in ("master0", "worker0"))
    made = None
    try:
        for guest in (master, worker):
            guest.listen(80, 6443, *acceptance.PORTS)
        preview = run.provision(description, check=True)
        for _ in range(4):  # across the exchange of rules
            assert run.provision(description, kill_at=6).killed
            guests.settle()
            assert worker.reaches("10.0.0.10", 22623)
            assert master.reaches("fd00:10::20", 10250)
        run.provision(description)
        assert preview.changes
        assert run.provision(description).writes == 0
        assert run.verify(description).faults == []
        assert len(cloud.resources()["security_group_rules"]) <= 80
        assert names.items() <= {group.id: group.name for group in network.security_groups()}.items()
        assert {ip.fixed_ip_address for ip in network.ips()} == {"10.0.0.5", "10.0.0.7"}
        assert {f"{ID}-master", f"{ID}-worker", "okd.example.com-10.0.0.0/24", "api.okd.example.com"} <= set(tagged())
        assert tagged(f"{ID}-primaryClusterNetwork") == ["okd.example.com"]

        # As a MachineSet does it: the subnet by its tag, and one group by its name.
        subnets = [{"subnet_id": subnet.id} for subnet in network.subnets(tags=TAG)]
        group = network.find_security_group(f"{ID}-worker")
        made = network.create_port(network_id=own.id, fixed_ips=subnets, security_group_ids=[group.id])
        new = cloud.boot("new", made.id)[0]
        new.listen(80, *acceptance.PORTS)
        for address, to_master in zip(
            sorted(ip["ip_address"] for ip in made.fixed_ips), ("10.0.0.10", "fd00:10::10"), strict=True
        ):
            assert [new.reaches(to_master, port) for port in (6443, 22623, 10250, 2379)] == [True, True, True, False]
            assert [master.reaches(address, port) for port in (10250, 80, 22623)] == [True, True, False]
        guests.remove(new)
    finally:
        for guest in (master, worker):
            guests.remove(guest)
        if made:
            network.delete_port(made)

    (run.folder / "install/metadata.json").unlink()
    assert run.provision(description).writes == 0


def test_with_the_id_from_the_start_and_no_worker_yet(network, run):
    description = on_cloud({"create_network": True}, endpoints=VIPS, infra_id=ID, workers=0)
    preview = run.provision(description, check=True)
    outcome = run.provision(description)
    assert outcome.changes == preview.changes
    usual = ("api-port", "external-router", "ingress-port", "master", "network", "nodes", "worker")
    assert [name for name in tagged() if name.startswith(ID)] == [f"{ID}-{name}" for name in usual]
    worker = network.find_security_group(f"{ID}-worker")
    assert outcome.report["resources"]["security_groups"]["worker"] == worker.id
    opened = {rule["port_range_min"] for rule in worker.security_group_rules}
    assert ({443, 6081, 10250} <= opened, opened & {2379, 6443, 22623}) == (True, set())
    assert worker.id in {
        rule.remote_group_id for rule in network.security_group_rules() if rule.port_range_min == 22623
    }
    assert ranges_that_reach_private_ports(network) == set()

    run.provision(description | {"infra_id": "okd-again"})
    assert (tagged(), network.get_security_group(worker.id).name) == ([], "okd-again-worker")
    run.provision(description | {"infra_id": None})
    assert tagged("openshiftClusterID=okd-again") == []
    assert run.verify(description | {"infra_id": None}).faults == []


def test_what_is_not_ours_never_gets_the_tag_and_keeps_its_rules(network, site, run):
    theirs = network.create_port(network_id=site.id, name="stalled", fixed_ips=[{"ip_address": "10.0.0.50"}])
    description = on_cloud(version="4.11", endpoints=VIPS)
    description["nodes"][0] = {"name": "master0", "role": "master", "port": theirs.id}
    groups = run.provision(description).report["resources"]["security_groups"]
    (subnet,) = network.subnets(network_id=site.id)
    assert platform_part(run) == {
        "cloud": "member",
        "machinesSubnet": subnet.id,
        "apiVIP": "10.0.0.5",
        "ingressVIP": "10.0.0.7",
    }
    by_hand = network.create_port(network_id=site.id, security_group_ids=[groups["nodes"], groups["worker"]])

    def kubelet_is_open():
        return any(
            rule.port_range_min == 10250 for rule in network.security_group_rules(security_group_id=groups["nodes"])
        )

    rival = network.create_security_group(name=f"{ID}-worker")
    assert f"{ID}-worker: someone else's security group" in run.refused(description | {"infra_id": ID})
    network.delete_security_group(rival)
    run.provision(description | {"infra_id": ID})
    assert not {"site", "", "stalled"} & set(tagged())
    assert kubelet_is_open()
    kubelet = network.security_group_rules(security_group_id=groups["nodes"], port_range_min=10250)
    assert network.find_security_group(f"{ID}-worker").id in {rule.remote_group_id for rule in kubelet}
    assert ranges_that_reach_private_ports(network) == set()
    network.delete_port(by_hand)
    run.provision(description | {"infra_id": ID})
    assert not kubelet_is_open()


def test_a_floating_address_can_wait_for_a_later_run(network, run):
    lent = network.create_ip(floating_network_id=network.find_network("public").id)
    endpoints = PUBLIC_VIPS | {"ingress_public": lent.floating_ip_address}
    run.provision(on_cloud({"create_network": True, "attach_floating": False}, endpoints=endpoints), sections=["dhcp"])
    assert [ip.port_id for ip in network.ips()] == [None, None]
    assert platform_part(run)["ingressFloatingIP"] == lent.floating_ip_address
    addresses = {ip.id for ip in network.ips()}
    run.provision(description := on_cloud({"create_network": True}, endpoints=endpoints), sections=["dhcp"])
    assert {ip.id for ip in network.ips() if ip.port_id} == addresses
    assert "apiFloatingIP" not in platform_part(run)
    run.teardown(description)
    network.delete_ip(lent)


def test_ranges_in_place_of_remote_groups(network, site, run):
    run.provision(on_cloud())
    description = on_cloud(security_groups={"remote_groups": False})
    run.provision(description)
    rules = [rule for rule in network.security_group_rules() if "day0" in (rule.description or "")]
    assert {rule.remote_ip_prefix for rule in rules} == {"10.0.0.0/24", "10.0.0.1/32"}
    assert run.verify(description).faults == []


def test_closing_the_private_ports_to_the_machine_network_is_a_disruption(network, site, run):
    description = on_cloud(infra_id=ID, endpoints=VIPS)
    run.provision(description | {"security_groups": {"remote_groups": False}})
    assert ranges_that_reach_private_ports(network) == {"10.0.0.0/24"}
    assert "closes tcp/10250, tcp/22623" in str(disruptions(description))
    run.provision(description)
    assert ranges_that_reach_private_ports(network) == set()
    assert disruptions(description | {"features": "metallb"}) == []


def installers_groups(network):
    """What openshift-install opens for a cluster of its own making."""
    shared = "tcp/22 udp/6081 udp/4789 udp/500 udp/4500 tcp/9000-9999 udp/9000-9999 tcp/10250 esp vrrp"
    shared += " tcp/30000-32767 udp/30000-32767 icmp"
    opened = {
        "master": f"{shared} tcp/6443 tcp/53 udp/53 tcp/2379-2380 tcp/10257 tcp/10259 tcp/22623 tcp/6641-6642",
        "worker": f"{shared} tcp/80 tcp/443 tcp/1936",
    }
    groups = {role: network.create_security_group(name=f"{ID}-{role}") for role in opened}
    for role, services in opened.items():
        rules = []
        for service in services.split():
            protocol, _, span = service.partition("/")
            first, _, last = span.partition("-")
            is_public = service in ("tcp/6443", "tcp/80", "tcp/443", "icmp")
            rule = {"protocol": protocol, "port_range_min": first or None, "port_range_max": last or first or None}
            rule["remote_ip_prefix"] = "0.0.0.0/0" if is_public else "10.0.0.0/24"
            rules.append(rule | {"security_group_id": groups[role].id, "direction": "ingress"})
        list(network.create_security_group_rules(rules))
    return groups


def test_verify_accepts_the_installers_own_groups(network, site, driver):
    groups = installers_groups(network)
    description = on_cloud(install_method="ipi", endpoints=VIPS, networks={"admin": "198.51.100.0/24"})
    for entry in description["nodes"]:
        network.create_port(
            network_id=site.id,
            fixed_ips=[{"ip_address": entry["ip"]}],
            security_group_ids=[groups["worker" if entry["role"] == "worker" else "master"].id],
            allowed_address_pairs=[{"ip_address": "10.0.0.5"}, {"ip_address": "10.0.0.7"}],
        )
    try:
        for keys in ({}, {"version": "4.14", "cni": "OpenShiftSDN"}):
            outcome = driver.verify(description | keys)
            assert outcome.faults == []
            acceptance.names(outcome, "security_groups.flow .*the rules in force admit every", "pass")
        (scheduler,) = network.security_group_rules(security_group_id=groups["master"].id, port_range_min=10259)
        network.delete_security_group_rule(scheduler)
        acceptance.names(driver.verify(description), "-> master0 tcp/10259 is blocked")
    finally:
        for port in network.ports(network_id=site.id):
            network.delete_port(port)
        for group in groups.values():
            network.delete_security_group(group)


@pytest.fixture
def balanced(site, run):
    servers.start_octavia()
    description = on_cloud(load_balancer={"provider": "octavia", "driver": "ovn"}, distribution="kubeadm", workers=0)
    description["endpoints"] = {}
    yield description
    run.teardown(description, force=True)


@pytest.mark.slow
def test_what_others_added_to_our_balancer_stays(run, balanced):
    run.provision(balanced)
    pool, balancer = balancers.listed("pools")[0], balancers.listed("loadbalancers")[0]
    balancers.call("POST", f"pools/{pool['id']}/members", {"member": {"address": "10.0.0.90", "protocol_port": 6443}})
    listener = {"name": "theirs", "protocol": "TCP", "protocol_port": 8443, "loadbalancer_id": balancer["id"]}
    balancers.call("POST", "listeners", {"listener": listener})
    assert run.provision(balanced).writes == 0
    balanced["nodes"][2] = node("master3", "control_plane", 13)
    run.provision(balanced)
    assert balancers.doors()["10.0.0.5", 6443] == ["10.0.0.10", "10.0.0.11", "10.0.0.13", "10.0.0.90", "TCP"]
    assert "would also delete someone else's listener theirs" in run.refused(balanced, "teardown")
    balancers.delete("listeners", "theirs")


def test_load_balancer_in_error_is_replaced_only_when_it_carries_no_traffic(run, balanced, monkeypatch):
    run.provision(balanced)
    (balancer,) = balancers.listed("loadbalancers")
    balancers.sql("update load_balancer set provisioning_status='ERROR', operating_status='ONLINE'")
    assert f"openstack loadbalancer failover {balancer['id']}" in run.refused(balanced)

    balancers.sql("update load_balancer set operating_status='ERROR'")
    with monkeypatch.context() as patched:
        patched.setattr(wire, "speaks_tls", lambda host, *_: host == "10.0.0.10")
        assert "would remove the load balancer listener of tcp/6443" in run.refused(balanced)
    changes = [change["action"] for change in run.provision(balanced).changes if change["kind"] == "load balancer"]
    assert changes == ["delete", "create"]
    assert balancers.listed("loadbalancers")[0]["id"] != balancer["id"]
    assert run.provision(balanced).writes == 0


@pytest.mark.parametrize("has_macs", [False, True])
def test_no_node_keeps_the_address_of_a_balancer_that_is_to_come(network, site, run, balanced, has_macs):
    (subnet,) = network.subnets(network_id=site.id)
    network.update_subnet(subnet, allocation_pools=[{"start": "10.0.0.5", "end": "10.0.0.8"}])
    balanced["nodes"] = [entry | {"ip": None, "mac": entry["mac"] if has_macs else None} for entry in balanced["nodes"]]
    nodes = run.provision(balanced, sections=["dhcp"]).report["resources"]["nodes"]
    assert sorted(found["ip"][0] for found in nodes.values()) == ["10.0.0.6", "10.0.0.7", "10.0.0.8"]


def test_octavias_quota_is_checked_first(run, balanced):
    admin, path = cloud.connect("admin").load_balancer, f"lbaas/quotas/{cloud.connect().current_project_id}"
    assert admin.put(path, json={"quota": {"member": 2}}).ok
    try:
        assert "quota of member: 3 more are needed" in run.refused(balanced)
    finally:
        admin.delete(path)


def test_an_amphora_is_asked_for_the_https_check(run, balanced):
    """No amphora can boot here, so this shows only what is sent."""
    balanced["load_balancer"] = "octavia"
    diff = "".join(diff["after"] for diff in run.provision(balanced, check=True).diffs)
    assert "load balancer 10.0.0.5: driver amphora" in diff
    assert "health monitor 10.0.0.5 tcp/6443: type HTTPS; url_path /readyz" in diff
    assert re.search(r"listener 10.0.0.5 tcp/6443: .*allowed_cidrs 10.0.0.1/32, 10.0.0.10/31, 10.0.0.12/32;", diff)

"""What the OpenShift installer expects of a cloud. The Molecule scenario `openstack` follows its guide with Octavia."""

import json

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.calls import make_provider
from ansible_collections.day0.network.plugins.module_utils._core.checks import openstack as checks
from ansible_collections.day0.network.plugins.module_utils._core.reconcile import reconcile
from ansible_collections.day0.network.plugins.module_utils._providers.openstack.security_groups import (
    NeutronSecurityGroupsProvider,
)
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs.builtin import openstack

from lab.openstack import guests
from support import acceptance, cloud
from support.clusters import dual_stack
from support.on_cloud import VIPS, assert_error_names, on_cloud
from support.planning import plan

pytestmark = pytest.mark.cloud
ID, TAG = "okd-x7k2p", "openshiftClusterID=okd-x7k2p"
PUBLIC_VIPS = VIPS | {"api_public": "auto", "ingress_public": "auto"}


def tagged(tag=TAG):
    """Return the names of the objects that have a tag."""
    names = []
    for objects in cloud.resources(
        kinds=("networks", "subnets", "routers", "ports", "security_groups", "ips")
    ).values():
        names += [resource.name for resource in objects if tag in (resource.tags or ())]
    return sorted(names)


def platform_part(driver):
    """Return the section that the run wrote for the install-config."""
    text = (driver.folder / "day0-out/okd.example.com/install-config.platform.yaml").read_text()
    return yaml.safe_load(text)["platform"]["openstack"]


def ranges_that_reach_private_ports(network):
    """Return the sources of the rules for those ports, without the API's VIP, from which a master may connect."""
    rules = network.security_group_rules(direction="ingress")
    return {rule.remote_ip_prefix for rule in rules if rule.port_range_min in (10250, 22623)} - {None, "10.0.0.5/32"}


def disruptions(description):
    """Return what the provider would refuse to do to the groups of a running cluster."""
    arguments = {"cluster": "okd.example.com", "cloud": "member", **openstack.groups(plan(description).model, None)}
    result = reconcile(
        make_provider("openstack_security_groups", NeutronSecurityGroupsProvider, arguments), check_mode=True
    )
    assert result["changed"]
    return result["facts"].get("disruptions", [])


def write_metadata(driver, infra_id=ID):
    (driver.folder / "install").mkdir(exist_ok=True)
    (driver.folder / "install/metadata.json").write_text(json.dumps({"clusterName": "okd", "infraID": infra_id}))


@pytest.mark.slow
def test_id_that_comes_after_the_network_moves_the_rules_without_a_gap(network, run):
    """Use dual stack, where the default quota has no room for the old rules beside the new."""
    keys = {"endpoints": PUBLIC_VIPS, "infra_id": "install/metadata.json", "phase": "install"}
    description = dual_stack(on_cloud({"create_network": True}, **keys))
    description["nodes"].append({"name": "bootstrap", "role": "bootstrap"})
    first = run.provision(description)
    resources, names = first.report["resources"], {group.id: group.name for group in network.security_groups()}
    first.one(checks.FLOATING_NOT_ATTACHED_YET, status="warn", subjects="api")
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
    assert "api" in run.verify(description).subjects("vip.floating", status="warn")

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
        assert run.verify(description).errors == []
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


@pytest.mark.slow
def test_id_from_the_start_gives_the_installers_names_and_can_change(network, run):
    description = on_cloud({"create_network": True}, endpoints=VIPS, infra_id=ID, workers=0)
    preview = run.provision(description, check=True)
    result = run.provision(description)
    assert result.changes == preview.changes
    usual = ("api-port", "external-router", "ingress-port", "master", "network", "nodes", "worker")
    assert [name for name in tagged() if name.startswith(ID)] == [f"{ID}-{name}" for name in usual]
    worker = network.find_security_group(f"{ID}-worker")
    assert result.report["resources"]["security_groups"]["worker"] == worker.id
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
    assert run.verify(description | {"infra_id": None}).errors == []


def test_id_can_be_added_to_a_compact_cluster(network, site, run):
    """Cover a group that is first needed with the id: the workers', which starts with no use for its egress rules."""
    description = on_cloud(endpoints=VIPS, workers=0)
    run.provision(description, sections=["security_groups"])
    run.provision(description | {"infra_id": ID}, sections=["security_groups"])
    assert network.find_security_group("okd.example.com-worker").security_group_rules == []
    assert run.provision(description | {"infra_id": ID}, sections=["security_groups"]).writes == 0


@pytest.mark.slow
def test_unmanaged_objects_never_get_the_tag_and_keep_their_rules(network, site, run):
    unmanaged = network.create_port(network_id=site.id, name="stalled", fixed_ips=[{"ip_address": "10.0.0.50"}])
    description = on_cloud(version="4.11", endpoints=VIPS)
    description["nodes"][0] = {"name": "master0", "role": "master", "port": unmanaged.id}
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

    same_name = network.create_security_group(name=f"{ID}-worker")
    run.fails(description | {"infra_id": ID}).one("security_groups.conflict", subjects=f"{ID}-worker")
    network.delete_security_group(same_name)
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
    existing = network.create_ip(floating_network_id=network.find_network("public").id)
    endpoints = PUBLIC_VIPS | {"ingress_public": existing.floating_ip_address}
    run.provision(on_cloud({"create_network": True, "attach_floating": False}, endpoints=endpoints), sections=["dhcp"])
    assert [ip.port_id for ip in network.ips()] == [None, None]
    assert platform_part(run)["ingressFloatingIP"] == existing.floating_ip_address
    addresses = {ip.id for ip in network.ips()}
    description = on_cloud({"create_network": True}, endpoints=endpoints)
    run.provision(description, sections=["dhcp"])
    assert {ip.id for ip in network.ips() if ip.port_id} == addresses
    assert "apiFloatingIP" not in platform_part(run)
    run.teardown(description)
    network.delete_ip(existing)


def test_remote_groups_can_be_replaced_by_ranges(network, site, run):
    run.provision(on_cloud())
    description = on_cloud(security_groups={"remote_groups": False})
    run.provision(description)
    rules = [rule for rule in network.security_group_rules() if "day0" in (rule.description or "")]
    assert {rule.remote_ip_prefix for rule in rules} == {"10.0.0.0/24", "10.0.0.1/32"}
    assert run.verify(description).errors == []


def test_closing_the_private_ports_to_the_machine_network_is_a_disruption(network, site, run):
    description = on_cloud(infra_id=ID, endpoints=VIPS)
    run.provision(description | {"security_groups": {"remote_groups": False}})
    assert ranges_that_reach_private_ports(network) == {"10.0.0.0/24"}
    (disruption,) = disruptions(description)
    assert (disruption["check"], disruption["fields"]["ports"]) == (
        "security_groups.narrowed",
        ["tcp/10250", "tcp/22623"],
    )
    run.provision(description)
    assert ranges_that_reach_private_ports(network) == set()
    assert disruptions(description | {"features": "metallb"}) == []


def create_installer_groups(network):
    """Create the groups that openshift-install makes for a cluster of its own."""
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
    groups = create_installer_groups(network)
    description = on_cloud(install_method="ipi", endpoints=VIPS, networks={"admin": "198.51.100.0/24"})
    for node in description["nodes"]:
        network.create_port(
            network_id=site.id,
            fixed_ips=[{"ip_address": node["ip"]}],
            security_group_ids=[groups["worker" if node["role"] == "worker" else "master"].id],
            allowed_address_pairs=[{"ip_address": "10.0.0.5"}, {"ip_address": "10.0.0.7"}],
        )
    try:
        for keys in ({}, {"version": "4.14", "cni": "OpenShiftSDN"}):
            result = driver.verify(description | keys)
            assert result.errors == []
            assert result.find("security_groups.flow", status="pass")
        (scheduler,) = network.security_group_rules(security_group_id=groups["master"].id, port_range_min=10259)
        network.delete_security_group_rule(scheduler)
        assert_error_names(driver.verify(description), "security_groups.flow", "master0", "tcp/10259")
    finally:
        for port in network.ports(network_id=site.id):
            network.delete_port(port)
        for group in groups.values():
            network.delete_security_group(group)

"""Real Keystone, Neutron with OVN, and Designate, as an ordinary project member."""

import json
import sys

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.checks import openstack as checks
from openstack.exceptions import ConflictException

from lab.openstack import guests, servers
from support import acceptance, cloud
from support.clusters import cluster, node
from support.on_cloud import PLATFORM, VIPS, assert_error_names, on_cloud, ports
from support.playbooks import play

pytestmark = pytest.mark.cloud


@pytest.mark.slow
def test_real_install_config_is_previewed_provisioned_and_torn_down(reference, network, site, tmp_path):
    group = network.create_security_group(name="unmanaged")
    unmanaged = network.create_port(
        network_id=site.id, fixed_ips=[{"ip_address": "10.0.0.99"}], security_group_ids=[group.id]
    )
    zone = cloud.make_zone("example.com")
    cloud.connect().dns.create_recordset(zone, name="www.example.com.", type="A", records=["10.0.0.99"])
    cloud.wait_until_served()
    before, writes = cloud.snapshot(), cloud.writes_seen()
    nodes = cluster(workers=3)["nodes"]
    description = {
        "install_config": str(reference / "samples/ic03-none-type-alias.yaml"),
        "nodes": nodes,
        "endpoints": {"api": "10.0.0.2", "ingress": "10.0.0.2"},
        "platform": PLATFORM,
        "dns": "designate",
    }

    preview = play("provision", tmp_path, "--check", "--diff", description=description)
    assert cloud.writes_seen() == writes
    for line in (
        "+rule nodes: IPv4 tcp/10250 from control_plane",
        "+port worker2",
        "+zone 0.0.10.in-addr.arpa",
        "+record *.apps",
    ):
        assert line in preview.output
    previewed = preview.report["changes"]

    made = play("provision", tmp_path, description=description).report
    assert made["changes"] == previewed
    assert "cluster-a.openshift.example.com" not in [change["name"] for change in made["changes"]]  # no new zone
    addresses = {each["name"]: each["ip"] for each in nodes}
    acceptance.assert_resolves(cloud.dig, "cluster-a.openshift.example.com", "10.0.0.2", "10.0.0.2", addresses)
    machines = {
        name: cloud.boot(name, port)[0]
        for name, port in {**made["resources"]["ports"], "outsider": unmanaged.id}.items()
    }
    for machine in machines.values():
        machine.listen(6443, *acceptance.PORTS)
    assert machines["outsider"].reaches("10.0.0.10", 6443)
    acceptance.assert_filtered(machines, addresses, machines["outsider"])
    for machine in machines.values():
        guests.remove(machine)

    writes = cloud.writes_seen()
    assert play("provision", tmp_path, description=description).changed == 0
    assert cloud.writes_seen() == writes

    play("teardown", tmp_path, description=description)
    assert cloud.snapshot() == before
    cloud.remove_zone(zone)
    network.delete_port(unmanaged)
    network.delete_security_group(group)


def clouds_file(folder, **auth):
    """Write a clouds.yaml with these changes to the member's credentials, and return its path."""
    member = servers.cloud_entry("member")
    member["auth"] |= auth
    (folder / "clouds.yaml").write_text(yaml.safe_dump({"clouds": {"member": member}}))
    return str(folder / "clouds.yaml")


def test_wrong_password_gives_one_error_and_is_never_printed(openstack_cloud, tmp_path):
    writes = cloud.writes_seen()
    environment = {"OS_CLIENT_CONFIG_FILE": clouds_file(tmp_path, password="CANARY-wrong")}
    failed = play(
        "provision", tmp_path, "-vvv", description=on_cloud(dns="designate"), environment=environment, succeeds=False
    )
    errors = [finding for finding in failed.report["findings"] if finding["status"] == "fail"]
    assert [error["check"] for error in errors] == ["platform.credentials"]
    assert "refused the credentials" in failed.output
    assert "CANARY" not in failed.output
    assert servers.PASSWORD not in failed.output
    assert cloud.writes_seen() == writes


def only_error(run):
    (error,) = run.find(status="fail")
    assert servers.PASSWORD not in json.dumps(run.report)
    return error


def test_unknown_cloud_gives_one_error_that_lists_the_known_ones(openstack_cloud, driver, tmp_path, monkeypatch):
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", clouds_file(tmp_path))
    failed = driver.fails(on_cloud({"cloud": "membre"}, dns="designate"))
    assert only_error(failed) == failed.one(checks.UNKNOWN_CLOUD, subjects="membre", known=["member"])


def test_unreachable_keystone_gives_one_error(openstack_cloud, driver, tmp_path, monkeypatch):
    url = "http://127.0.0.1:1/v3"
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", clouds_file(tmp_path, auth_url=url))
    failed = driver.fails(on_cloud(dns="designate"))
    assert only_error(failed) == failed.one("platform.unreachable", subjects=url, cause="Connection refused")


def test_missing_sdk_gives_one_error(openstack_cloud, driver, monkeypatch):
    monkeypatch.setitem(sys.modules, "openstack.config", None)
    assert "pip install openstacksdk" in only_error(driver.fails(on_cloud(dns="designate")))["fix"]


@pytest.mark.parametrize(
    ("quota", "resource"), [({"security_group_rules": 20}, "security_group_rule"), ({"ports": 3}, "port")]
)
def test_too_small_a_quota_gives_one_error(site, driver, quota, resource):
    admin, project = cloud.connect("admin").network, cloud.connect().current_project_id
    admin.update_quota(project, **quota)
    try:
        failed = driver.fails(on_cloud(dns="designate"))
    finally:
        admin.delete_quota(project)
    assert only_error(failed) == failed.one(checks.QUOTA_EXCEEDED, subjects=resource)


def test_credentials_may_come_from_a_variable(site, driver):
    driver.credentials = {"openstack": servers.cloud_entry("member")["auth"]}
    assert driver.provision(on_cloud({"cloud": None}), sections=["dhcp"], check=True).changes


def test_an_existing_port_gains_our_groups_and_pairs_and_keeps_its_own(network, site, run):
    port = network.create_port(
        network_id=site.id,
        name="stalled",
        fixed_ips=[{"ip_address": "10.0.0.50"}],
        device_id="a-server",
        allowed_address_pairs=[{"ip_address": "10.0.0.51"}],
    )
    before, description = cloud.snapshot(), on_cloud(endpoints=VIPS, dns="designate")
    description["nodes"][0] = {"name": "master0", "role": "master", "port": "stalled"}
    assert run.provision(description).report["resources"]["ports"]["master0"] == port.id
    changed = network.get_port(port.id)
    assert len(set(changed.security_group_ids) - set(port.security_group_ids)) == 2
    assert set(port.security_group_ids) < set(changed.security_group_ids)
    assert sorted(pair["ip_address"] for pair in changed.allowed_address_pairs) == [
        "10.0.0.5",
        "10.0.0.51",
        "10.0.0.7",
    ]
    assert cloud.dig("master0.okd.example.com") == ["10.0.0.50"]
    assert run.provision(description).writes == 0
    run.teardown(description | {"nodes": None})
    assert cloud.snapshot() == before


def test_floating_addresses_are_released_only_if_we_allocated_them(network, run):
    existing = network.create_ip(floating_network_id=network.find_network("public").id)
    endpoints = VIPS | {"api_public": "auto", "ingress_public": existing.floating_ip_address}
    description = on_cloud(
        {"create_network": True}, endpoints=endpoints, dns="designate", security_groups="none", workers=0
    )
    public = run.provision(description).report["resources"]["public"]["api"]
    assert {ip.floating_ip_address: ip.fixed_ip_address for ip in network.ips()} == {
        public: "10.0.0.5",
        existing.floating_ip_address: "10.0.0.7",
    }
    assert [cloud.dig(f"{name}.okd.example.com") for name in ("api", "api-int", "x.apps")] == [
        [public],
        ["10.0.0.5"],
        [existing.floating_ip_address],
    ]
    assert run.provision(description).writes == 0
    run.teardown(description)
    assert [(ip.id, ip.port_id, ip.tags) for ip in network.ips()] == [(existing.id, None, [])]
    network.delete_ip(existing)


@pytest.mark.slow
def test_a_network_of_our_own_converges_after_a_kill_before_each_write(network, run):
    description = on_cloud({"create_network": True}, endpoints=VIPS | {"api_public": "auto"}, security_groups="none")
    kills = 0
    while run.provision(description, kill_at=1).killed:
        kills += 1
    assert kills >= 5
    assert run.provision(description).writes == 0
    assert [len(cloud.resources()[kind]) for kind in ("networks", "subnets", "routers", "ips")] == [1, 1, 1, 1]
    while run.teardown(description, kill_at=1).killed:
        pass


def test_a_subnet_with_other_dns_servers_gives_a_warning(site, driver):
    assert driver.provision(on_cloud(), check=True).find("dhcp.nameservers") == []
    preview = driver.provision(on_cloud(networks={"nameservers": "10.0.0.3"}), check=True)
    preview.one(checks.SUBNET_NAMESERVERS_DIFFER, status="warn", actual=["10.0.0.2"], desired=["10.0.0.3"])


def test_nodes_swap_addresses_get_a_new_mac_and_bootstrap_leaves(network, site, run):
    description = on_cloud(phase="install", workers=2)
    description["nodes"].append(node("bootstrap", "bootstrap", 9))
    run.provision(description)
    before, (first, second) = ports(network), description["nodes"][3:5]

    first["ip"], second["ip"] = second["ip"], first["ip"]
    description["nodes"][0]["mac"] = "52:54:00:00:09:09"
    assert "network profile is bound to the old one" in run.refused(description | {"phase": "running"})
    changes = run.provision(description | {"phase": "running"}, force=True).changes
    assert [change["action"] for change in changes if change["name"] == "master0"] == ["delete", "create"]
    after = ports(network)
    assert (after["worker0"].id, after["worker0"].fixed_ips) == (before["worker0"].id, before["worker1"].fixed_ips)
    assert (after["master0"].mac_address, after["master0"].fixed_ips) == (
        "52:54:00:00:09:09",
        before["master0"].fixed_ips,
    )
    assert sorted(after["master0"].security_group_ids) == sorted(before["master0"].security_group_ids)
    assert "bootstrap" not in json.dumps(cloud.snapshot(), default=str)
    assert run.provision(description | {"phase": "running"}).writes == 0


def test_port_of_a_server_is_deleted_only_with_force(network, site, run):
    run.provision(on_cloud(security_groups="none"))
    network.update_port(ports(network)["worker0"], device_id="a-server")
    without_worker = on_cloud(security_groups="none", workers=0)
    run.fails(without_worker).one(checks.PORT_HAS_SERVER, subjects="worker0")
    run.provision(without_worker, force=True)
    assert "worker0" not in ports(network)


def test_a_group_that_others_depend_on_is_not_deleted(network, site, run):
    ours = run.provision(on_cloud()).report["resources"]["security_groups"]["worker"]
    port = network.create_port(network_id=site.id, security_group_ids=[ours])
    group = network.create_security_group(name="db")
    network.create_security_group_rule(security_group_id=group.id, direction="ingress", remote_group_id=ours)
    assert run.provision(on_cloud()).writes == 0
    failed = run.fails(on_cloud(), "teardown")
    failed.one(checks.GROUP_HAS_UNMANAGED_PORTS, ports=[port.id])
    failed.one(checks.GROUP_NAMED_BY_UNMANAGED_RULES, groups=[f"db ({group.id})"])
    network.delete_port(port)
    network.delete_security_group(group)


def test_the_dns_role_alone_looks_up_what_the_cloud_assigned(site, run):
    description = on_cloud(dns="designate", nodes=[{"name": "sno", "role": "master"}], endpoints=None)
    assert "run the dhcp role first" in run.refused(description, sections=["dns"]).lower()
    address = run.provision(description, sections=["dhcp"]).report["resources"]["nodes"]["sno"]["ip"]
    assert {change["section"] for change in run.provision(description, sections=["dns"]).changes} == {"dns"}
    assert cloud.dig("api.okd.example.com") == cloud.dig("sno.okd.example.com") == address


def test_verify_finds_a_missing_address_pair_and_a_blocked_floating_address(network, run):
    description = on_cloud({"create_network": True}, endpoints=VIPS | {"api_public": "auto"})
    resources = run.provision(description).report["resources"]
    healthy = run.verify(description)
    assert healthy.errors == []
    assert healthy.find("vip.address_pairs", status="pass")
    port = network.update_port(resources["ports"]["master1"], allowed_address_pairs=[{"ip_address": "10.0.0.7"}])
    for group in port.security_group_ids:
        for rule in network.security_group_rules(security_group_id=group, direction="egress", ether_type="IPv4"):
            network.delete_security_group_rule(rule)
        network.create_security_group_rule(security_group_id=group, direction="egress", remote_ip_prefix="10.0.0.0/24")
    verified = run.verify(description)
    assert_error_names(verified, "vip.address_pairs", "master1", "10.0.0.5")
    assert_error_names(verified, "vip.public", "rule", resources["public"]["api"])


@pytest.mark.slow
def test_etcd_on_a_worker_and_a_pool_of_service_addresses_get_their_traffic(network, site, run):
    def described(pool):
        ends = {"api": "10.0.0.2", "ingress": "10.0.0.200"}
        description = on_cloud(distribution="k3s", workers=2, endpoints=ends, networks={"service_pools": pool})
        description["nodes"][3]["etcd"] = True
        return description

    def pairs():
        return {pair["ip_address"] for pair in ports(network)["worker1"].allowed_address_pairs}

    unmanaged = network.create_port(network_id=site.id, name="unmanaged", fixed_ips=[{"ip_address": "10.0.0.209"}])
    failed = run.fails(described("10.0.0.200-10.0.0.209"))
    failed.one(checks.POOL_ADDRESS_TAKEN, port=f"unmanaged ({unmanaged.id})", taken=["10.0.0.209"])
    description = described("10.0.0.200-10.0.0.208")
    made = run.provision(description).report["resources"]["ports"]
    assert run.provision(description).changes == []
    assert pairs() == {"10.0.0.200", "10.0.0.200/29", "10.0.0.208"}
    with pytest.raises(ConflictException):
        network.create_port(network_id=site.id, fixed_ips=[{"ip_address": "10.0.0.204"}])

    master, member, other = (cloud.boot(name, made[name])[0] for name in ("master0", "worker0", "worker1"))
    try:
        for guest in (member, other):
            guest.listen(80, 2380)
        other.add_address("10.0.0.204/32")
        assert master.reaches("10.0.0.204", 80)
        assert master.reaches("10.0.0.20", 2380)
        assert not master.reaches("10.0.0.21", 2380)
    finally:
        for guest in (master, member, other):
            guests.remove(guest)

    network.update_port(made["worker1"], allowed_address_pairs=[{"ip_address": "10.0.0.200"}])
    assert_error_names(run.verify(description), "vip.address_pairs", "worker1", "10.0.0.200-10.0.0.208")
    run.provision(described("10.0.0.200/30"))
    assert pairs() == {"10.0.0.200", "10.0.0.200/30"}
    assert [pair for port in network.ports() for pair in port.allowed_address_pairs if "/29" in str(pair)] == []
    network.create_port(network_id=site.id, fixed_ips=[{"ip_address": "10.0.0.204"}])

"""Real Keystone, Neutron with OVN, and Designate, as an ordinary project member."""

import json
from datetime import datetime

import pytest
import yaml
from openstack.exceptions import ConflictException

from lab.openstack import guests, servers
from lab.shell import wait_for
from support import acceptance, cloud
from support.clusters import cluster, node
from support.on_cloud import PLATFORM, VIPS, on_cloud, ports
from support.playbooks import play

pytestmark = pytest.mark.cloud


def test_the_main_job_from_a_real_install_config(reference, network, site, tmp_path):
    group = network.create_security_group(name="theirs")
    theirs = network.create_port(
        network_id=site.id, fixed_ips=[{"ip_address": "10.0.0.99"}], security_group_ids=[group.id]
    )
    zone = cloud.make_zone("example.com")
    cloud.connect().dns.create_recordset(zone, name="www.example.com.", type="A", records=["10.0.0.99"])
    wait_for("their record", lambda: cloud.dig("www.example.com"))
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
    earlier_providers = preview.report["changes"]

    made = play("provision", tmp_path, description=description).report
    assert made["changes"] == earlier_providers
    assert "cluster-a.openshift.example.com" not in [change["name"] for change in made["changes"]]  # their zone is used
    addresses = {entry["name"]: entry["ip"] for entry in nodes}
    acceptance.assert_resolves(cloud.dig, "cluster-a.openshift.example.com", "10.0.0.2", "10.0.0.2", addresses)
    machines = {
        name: cloud.boot(name, port)[0] for name, port in {**made["resources"]["ports"], "outsider": theirs.id}.items()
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
    network.delete_port(theirs)
    network.delete_security_group(group)


def with_auth(folder, **auth):
    entry = servers.cloud_entry("member")
    entry["auth"] |= auth
    (folder / "clouds.yaml").write_text(yaml.safe_dump({"clouds": {"member": entry}}))
    return {"OS_CLIENT_CONFIG_FILE": str(folder / "clouds.yaml")}


def without_sdk(folder):
    (folder / "sitecustomize.py").write_text("import sys\nsys.modules['openstack'] = None\n")
    return {"PYTHONPATH": str(folder)}


@pytest.mark.parametrize(
    ("name", "environment", "said"),
    [
        ("membre", with_auth, "cloud membre: clouds.yaml has no such cloud (it has: member)"),
        ("member", lambda folder: with_auth(folder, password="CANARY-wrong"), "refused the credentials"),
        (
            "member",
            lambda folder: with_auth(folder, auth_url="http://127.0.0.1:1/v3"),
            "http://127.0.0.1:1/v3 cannot be reached (Connection refused)",
        ),
        ("member", without_sdk, "pip install openstacksdk"),
    ],
    ids=["cloud name", "password", "endpoint", "SDK"],
)
def test_a_broken_connection_gives_one_clear_message(network, site, tmp_path, name, environment, said):
    writes, description = cloud.writes_seen(), on_cloud({"cloud": name}, dns="designate")
    failed = play(
        "provision", tmp_path, "-vvv", description=description, environment=environment(tmp_path), succeeds=False
    )
    assert [said in fault for fault in failed.faults] == [True]
    assert "CANARY" not in failed.output
    assert servers.PASSWORD not in failed.output
    assert cloud.writes_seen() == writes


@pytest.mark.parametrize(
    ("quota", "said"), [({"security_group_rules": 20}, "security_group_rule"), ({"ports": 3}, "port")]
)
def test_too_small_a_quota_gives_one_clear_message(site, run, quota, said):
    admin, project = cloud.connect("admin").network, cloud.connect().current_project_id
    admin.update_quota(project, **quota)
    try:
        (fault,) = run.refused(on_cloud(dns="designate")).splitlines()
    finally:
        admin.delete_quota(project)
    assert f"quota of {said}:" in fault


def test_credentials_may_come_from_a_variable(site, run):
    run.credentials = {"openstack": servers.cloud_entry("member")["auth"]}
    assert run.provision(on_cloud({"cloud": None}), sections=["dhcp"]).changes
    run.credentials = {}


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
    repaired = network.get_port(port.id)
    assert len(set(repaired.security_group_ids) - set(port.security_group_ids)) == 2
    assert set(port.security_group_ids) < set(repaired.security_group_ids)
    assert sorted(pair["ip_address"] for pair in repaired.allowed_address_pairs) == [
        "10.0.0.5",
        "10.0.0.51",
        "10.0.0.7",
    ]
    assert cloud.dig("master0.okd.example.com") == ["10.0.0.50"]
    assert run.provision(description).writes == 0
    run.teardown(description | {"nodes": None})
    assert cloud.snapshot() == before


def test_floating_addresses_are_released_only_if_we_allocated_them(network, run):
    lent = network.create_ip(floating_network_id=network.find_network("public").id)
    endpoints = VIPS | {"api_public": "auto", "ingress_public": lent.floating_ip_address}
    description = on_cloud({"create_network": True}, endpoints=endpoints, dns="designate")
    public = run.provision(description).report["resources"]["public"]["api"]
    assert {ip.floating_ip_address: ip.fixed_ip_address for ip in network.ips()} == {
        public: "10.0.0.5",
        lent.floating_ip_address: "10.0.0.7",
    }
    assert [cloud.dig(f"{name}.okd.example.com") for name in ("api", "api-int", "x.apps")] == [
        [public],
        ["10.0.0.5"],
        [lent.floating_ip_address],
    ]
    assert run.provision(description).writes == 0
    run.teardown(description)
    assert [(ip.id, ip.port_id, ip.tags) for ip in network.ips()] == [(lent.id, None, [])]
    network.delete_ip(lent)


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


def test_a_subnet_with_other_nameservers_is_a_finding(site, run):
    assert not [w for w in run.provision(on_cloud(), check=True).findings("warn") if "nameservers" in w]
    warnings = run.provision(on_cloud(networks={"nameservers": "10.0.0.3"}), check=True).findings("warn")
    assert "hands out the nameservers 10.0.0.2, not 10.0.0.3" in str(warnings)


def test_nodes_change_over_a_clusters_life(network, site, run):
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


def test_a_port_is_not_pulled_from_under_a_server(network, site, run):
    run.provision(on_cloud())
    network.update_port(ports(network)["worker0"], device_id="a-server")
    assert "worker0: a server is still attached" in run.refused(on_cloud(workers=0))
    run.provision(on_cloud(workers=0), force=True)
    assert "worker0" not in ports(network)


def test_a_group_that_others_depend_on_is_not_deleted(network, site, run):
    ours = run.provision(on_cloud()).report["resources"]["security_groups"]["worker"]
    port, group = (
        network.create_port(network_id=site.id, security_group_ids=[ours]),
        network.create_security_group(name="db"),
    )
    network.create_security_group_rule(security_group_id=group.id, direction="ingress", remote_group_id=ours)
    assert run.provision(on_cloud()).writes == 0
    faults = run.refused(on_cloud(), "teardown")
    assert port.id in faults
    assert group.id in faults
    network.delete_port(port)
    network.delete_security_group(group)


def test_the_dns_role_alone_looks_up_what_the_cloud_assigned(site, run):
    description = on_cloud(dns="designate", nodes=[{"name": "sno", "role": "master"}], endpoints=None)
    assert "run the dhcp role first" in run.refused(description, sections=["dns"])
    address = run.provision(description, sections=["security_groups", "dhcp"]).report["resources"]["nodes"]["sno"]["ip"]
    assert {change["section"] for change in run.provision(description, sections=["dns"]).changes} == {"dns"}
    assert cloud.dig("api.okd.example.com") == cloud.dig("sno.okd.example.com") == address


def test_a_run_ends_only_once_designate_serves_its_changes(run):
    description = on_cloud(dns="designate", dhcp="none", security_groups="none")
    run.provision(description)
    assert cloud.dig("worker0.okd.example.com") == ["10.0.0.20"]

    # Outside the lab, a record that is written in its zone's first second can share its serial, and is never served.
    dns = cloud.connect().dns
    for zone in dns.zones():
        written = [entry.created_at for entry in dns.recordsets(zone) if entry.type not in ("SOA", "NS")]
        assert (datetime.fromisoformat(min(written)) - datetime.fromisoformat(zone.created_at)).total_seconds() >= 1

    description["nodes"][3]["ip"] = "10.0.0.40"
    run.provision(description)
    assert cloud.dig("worker0.okd.example.com") == ["10.0.0.40"]
    run.provision(description | {"nodes": description["nodes"][:3]})
    assert cloud.dig("worker0.okd.example.com") == []


def test_a_port_without_its_vip_and_a_node_that_cannot_call_the_floating_address(network, run):
    description = on_cloud({"create_network": True}, endpoints=VIPS | {"api_public": "auto"})
    resources = run.provision(description).report["resources"]
    healthy = run.verify(description)
    assert healthy.faults == []
    acceptance.names(healthy, "vip.address_pairs the VIPs: each port may use them", "pass")
    port = network.update_port(resources["ports"]["master1"], allowed_address_pairs=[{"ip_address": "10.0.0.7"}])
    for group in port.security_group_ids:
        for rule in network.security_group_rules(security_group_id=group, direction="egress", ether_type="IPv4"):
            network.delete_security_group_rule(rule)
        network.create_security_group_rule(security_group_id=group, direction="egress", remote_ip_prefix="10.0.0.0/24")
    outcome = run.verify(description)
    acceptance.names(outcome, "master1: its port lacks the VIP 10.0.0.5")
    acceptance.names(outcome, f"no rule lets it send to the API's public address {resources['public']['api']}")


def test_etcd_on_a_worker_and_a_pool_of_service_addresses(network, site, run):
    def described(pool):
        ends = {"api": "10.0.0.2", "ingress": "10.0.0.200"}
        description = on_cloud(distribution="k3s", workers=2, endpoints=ends, networks={"service_pools": pool})
        description["nodes"][3]["etcd"] = True
        return description

    def pairs():
        return {pair["ip_address"] for pair in ports(network)["worker1"].allowed_address_pairs}

    theirs = network.create_port(network_id=site.id, name="theirs", fixed_ips=[{"ip_address": "10.0.0.209"}])
    assert f"{theirs.id}) has 10.0.0.209" in run.refused(described("10.0.0.200-10.0.0.209"))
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
    acceptance.names(run.verify(description), "worker1: its port lacks 10.0.0.200-10.0.0.208")
    run.provision(described("10.0.0.200/30"))
    assert pairs() == {"10.0.0.200", "10.0.0.200/30"}
    assert [pair for port in network.ports() for pair in port.allowed_address_pairs if "/29" in str(pair)] == []
    network.create_port(network_id=site.id, fixed_ips=[{"ip_address": "10.0.0.204"}])

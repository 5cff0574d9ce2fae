"""NSX as sites have it: a default rule that drops, other people's rules, and several segments."""

import re

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.calls import make_provider
from ansible_collections.day0.network.plugins.module_utils._core.checks import dhcp as dhcp_checks
from ansible_collections.day0.network.plugins.module_utils._core.checks import nsx as checks
from ansible_collections.day0.network.plugins.module_utils._core.reconcile import reconcile
from ansible_collections.day0.network.plugins.module_utils._providers.nsx import client
from ansible_collections.day0.network.plugins.module_utils._providers.nsx.firewall import NsxFirewallProvider
from ansible_collections.day0.network.plugins.plugin_utils._engine import guard

from doubles import nsx
from lab import vcenter
from support.clusters import cluster, dual_stack
from support.translate import enforce

pytestmark = pytest.mark.apis

NUMBERS = {"master0": 10, "master1": 11, "master2": 12, "worker0": 20, "neighbour": 77}
CODES_FROM_RULES = ("security_groups.flow", "security_groups.exposed", "security_groups.inert", "platform.not_realised")
VIPS = {"managed_by": "cluster", "api": "10.0.0.5", "ingress": "10.0.0.7"}


@pytest.fixture(scope="module")
def simulator(lab):
    """Start a vCenter for all of these tests. Its `ends` holds each VM's id and IP address, by name."""
    started = vcenter.VCenter()
    started.ends = {
        name: (started.add_vm(name, f"52:54:00:00:00:{number}").config.instanceUuid, f"10.0.0.{number}")
        for name, number in NUMBERS.items()
    }
    yield started
    started.stop()


@pytest.fixture
def manager(driver, monkeypatch):
    monkeypatch.setattr(guard, "TIMEOUT", 0.02)  # no cluster is up here
    driver.credentials = {"vsphere": vcenter.CREDENTIALS, "nsx": nsx.CREDENTIALS}
    driver.pace = driver.pace._replace(hurried=True)
    double = nsx.Nsx(nsx.REAL_PAGE_SIZE).start()
    double.refusals_before_purge = 1
    yield double
    double.close()


@pytest.fixture
def described(simulator, manager):
    section = {"provider": "nsx", **manager.connection}
    return lambda **keys: cluster(platform=simulator.platform, security_groups=section, **keys)


@pytest.fixture
def passes(simulator, manager):
    """Return `Nsx.passes`, where an end may also be a VM's name, or an IP address outside NSX."""

    def end(who):
        return who if isinstance(who, tuple) else simulator.ends.get(who, (None, who))

    return lambda sender, receiver, *traffic: manager.passes(end(sender), end(receiver), *traffic)


@pytest.fixture
def verified(driver, plug):
    """Return a function that runs `verify`, and lists what it finds in NSX's rules, each as a line of text."""
    # A machine that has the cluster's IP addresses refuses each probe at once, so that none waits for a timeout.
    numbers = (2, 5, 7, 10, 11, 12, 20)
    plug(*(f"10.0.0.{number}/24" for number in numbers), *(f"fd00:10::{number}/64" for number in numbers))

    def verify(description):
        findings = driver.verify(description, inventory=[]).report["findings"]
        about_rules = [found for found in findings if found["check"] in CODES_FROM_RULES]
        return ["{status} {check} {subject}: {message}".format(**finding) for finding in about_rules]

    return verify


@pytest.mark.parametrize(
    ("clients", "allowed"),
    [
        (["0.0.0.0/0"], ["9.9.9.9", "198.51.100.9"]),
        (["::/0", "198.51.100.0/24"], ["198.51.100.9", "2001:db8::9"]),
        (["0.0.0.0/0", "::/0"], ["9.9.9.9", "198.51.100.9", "2001:db8::9"]),
        (["0.0.0.0/1", "::/1"], ["9.9.9.9", "2001:db8::9"]),
    ],
)
def test_ranges_that_start_at_zero_allow_just_the_clients_that_they_name(
    simulator, described, driver, passes, verified, clients, allowed
):
    ends = VIPS | {"api": ["10.0.0.5", "fd00:10::5"], "ingress": ["10.0.0.7", "fd00:10::7"]}
    description = dual_stack(described(networks={"clients": clients}, endpoints=ends))
    driver.provision(description)
    master = {False: "master0", True: (simulator.ends["master0"][0], "fd00:10::10")}
    sources = ("9.9.9.9", "198.51.100.9", "2001:db8::9")
    assert [source for source in sources if passes(source, master[":" in source], "tcp", 6443)] == allowed
    assert not any(passes(source, master[":" in source], "tcp", 2379) for source in sources)
    assert driver.provision(description).changes == []
    assert [line.split()[0] for line in verified(description)] == ["pass"]


def test_where_the_default_rule_drops_the_planned_flows_pass_and_no_others(
    manager, described, driver, passes, verified
):
    manager.default_action = "DROP"
    extra = [{"protocol": "tcp", "ports": 5000, "sources": "worker", "destinations": "198.51.100.0/24"}]
    description = described(extra_flows=extra, networks={"ntp": "10.0.0.1"})
    assert "drops it as it leaves" in str(verified(description))
    run = driver.provision(description)
    run.one(checks.DEFAULT_RULE_DROPS, status="warn")
    run.one(checks.DEFAULT_RULE_DROPS_OUTBOUND, status="warn", subjects="quay.io")
    for traffic in (
        ("master0", "master1", "tcp", 2379),
        ("worker0", "master0", "udp", 6081),
        ("worker0", "10.0.0.2", "udp", 53),
        ("worker0", "10.0.0.2", "tcp", 6443),
        ("worker0", "10.0.0.1", "udp", 123),
        ("worker0", "255.255.255.255", "udp", 67),
        ("worker0", "198.51.100.9", "tcp", 5000),
    ):
        assert passes(*traffic), traffic
    for traffic in (
        ("worker0", "master0", "tcp", 2379),
        ("master0", "198.51.100.9", "tcp", 5000),
        ("worker0", "198.51.100.9", "tcp", 10250),
        ("worker0", "neighbour", "tcp", 10250),
        ("neighbour", "10.0.0.2", "udp", 53),
    ):
        assert not passes(*traffic), traffic
    assert [line.split()[0] for line in verified(description)] == ["pass"]


@pytest.mark.parametrize("keys", [{}, {"distribution": "kubeadm", "version": None}], ids=["okd", "kubeadm"])
def test_vrrp_and_routed_pods_leave_a_node_too(simulator, manager, described, driver, passes, keys):
    manager.default_action = "DROP"
    description = described(endpoints=VIPS, cni="calico", cni_options={"tunnel": "none"}, **keys)
    if keys:  # a machine that takes part in neither
        description["networks"]["pod"] = "10.128.0.0/14"
        description["nodes"].append({"name": "etcd0", "role": "etcd", "ip": "10.0.0.30"})
    driver.provision(description)
    master, worker = (simulator.ends[name][0] for name in ("master0", "worker0"))
    assert passes("master1", (master, "224.0.0.18"), "vrrp")
    assert passes("worker0", (master, "10.0.0.5"), "tcp", 6443)
    assert passes((master, "10.128.0.5"), (worker, "10.128.2.5"), "tcp", 8080)
    assert not passes((master, "10.128.0.5"), "198.51.100.9", "tcp", 8080)


def test_egress_and_traffic_of_other_vms_stay_as_they_were(manager, described, driver, passes):
    no_mail = nsx.rule("DROP", "OUT", service_entries=[tcp("25")])
    manager.add_policy("late", no_mail, category="Application", sequence_number=5000)
    connections = [
        (sender, receiver, "tcp", port)
        for sender in ("worker0", "neighbour")
        for receiver in ("198.51.100.9", "neighbour")
        for port in (25, 443)
    ]
    before = [passes(*traffic) for traffic in connections]
    assert not driver.provision(described()).find("security_groups.default_rule")
    assert [passes(*traffic) for traffic in connections] == before == [False, True] * 4


def tcp(ports, **more):
    return {"resource_type": "L4PortSetServiceEntry", "l4_protocol": "TCP", "destination_ports": [ports], **more}


def alg(name, port):
    return {"resource_type": "ALGTypeServiceEntry", "alg": name, "destination_ports": [port]}


def nested(name):
    return {"resource_type": "NestedServiceServiceEntry", "nested_service_path": f"{nsx.SERVICES}/{name}"}


ETCD, SSL = {"service_entries": [tcp("2379-2380")]}, {"profiles": ["/infra/context-profiles/SSL"]}
UNMANAGED_RULES = {  # with how verify's finding starts, and whether etcd's packets pass
    "nested, on etcd": ([nsx.rule("DROP", services=[f"{nsx.SERVICES}/outer"])], "fail.*tcp/2379", False),
    "nested, elsewhere": ([nsx.rule("DROP", service_entries=[nested("ftp")])], "pass", True),
    "ALG, on etcd": ([nsx.rule("DROP", service_entries=[alg("ORACLE_TNS", "2379")])], "fail.*tcp/2379", False),
    "ALG, on UDP": ([nsx.rule("DROP", service_entries=[alg("TFTP", "2379")])], "pass", True),
    "at the sender": ([nsx.rule("DROP", "OUT", **ETCD)], "fail.*policy site drops it as it leaves", False),
    "the other family": ([nsx.rule("DROP", ip_protocol="IPV6", **ETCD)], "pass", True),
    "a profile's drop": ([nsx.rule("DROP", **ETCD, **SSL)], "warn.*drops it with the profile SSL", True),
    "a profile's allow": (
        [nsx.rule("ALLOW", **ETCD, **SSL), nsx.rule("DROP", sequence_number=2, **ETCD)],
        "fail.*only with the profile SSL",
        False,
    ),
    "a low source port's drop": ([nsx.rule("DROP", service_entries=[tcp("2379", source_ports=["20"])])], "pass", True),
    "high source ports' drop": (
        [nsx.rule("DROP", service_entries=[tcp("2379", source_ports=["1024-65535"])])],
        "fail.*tcp/2379",
        False,
    ),
    "a source port's allow": (
        [
            nsx.rule("ALLOW", service_entries=[tcp("2379-2380", source_ports=["20"])]),
            nsx.rule("DROP", sequence_number=2, **ETCD),
        ],
        "fail.*only from the source ports 20",
        False,
    ),
}


def test_verify_reads_unmanaged_rules_as_nsx_does(manager, described, driver, passes, verified):
    services = {"outer": [nested("ftp"), nested("etcd")], "etcd": [tcp("2379-2380")], "ftp": [alg("FTP", "21")]}
    manager.objects |= {f"{nsx.SERVICES}/{name}": {"service_entries": found} for name, found in services.items()}
    driver.provision(described())
    wrong = {}
    for case, (rules, expected, is_open) in UNMANAGED_RULES.items():
        manager.add_policy("site", *rules)
        assert passes("master0", "master1", "tcp", 2379) == is_open, case
        found = [line for line in verified(described()) if "security_groups.flow" in line]
        if not re.match(expected, found[0]) or (expected != "pass" and "pass" in [line[:4] for line in found]):
            wrong[case] = found
    assert wrong == {}


def test_verify_follows_a_jump_to_the_application_rules(manager, described, driver, passes, verified):
    driver.provision(described())
    for jump, later_action, is_open in (
        ({"source_groups": ["10.0.0.0/24"]}, "DROP", True),
        ({"source_groups": ["10.0.0.11"], "sources_excluded": True}, "DROP", False),
        ({"service_entries": [tcp("2380-2390")]}, "DROP", False),
        ({}, "ALLOW", True),  # our final drop still keeps outsiders from etcd
    ):
        later = nsx.rule(later_action, "IN", sequence_number=2, **ETCD)
        manager.add_policy("zones", nsx.rule("JUMP_TO_APPLICATION", "IN", **jump), later, category="Environment")
        assert passes("master1", "master0", "tcp", 2379) == is_open
        assert not passes("9.9.9.9", "master0", "tcp", 2379)
        assert {line.split()[0] for line in verified(described())} == {"pass" if is_open else "fail"}, jump


def test_verify_reads_a_policy_that_applies_to_a_segment(simulator, manager, described, driver, passes, verified):
    driver.provision(described())
    manager.vms_by_segment["/infra/segments/seg1"] = list(simulator.ends.values())
    manager.add_policy("site", nsx.rule("DROP", scope=[f"{nsx.GROUPS}/site"], **ETCD))
    for part, is_open in (
        ({"resource_type": "PathExpression", "paths": ["/infra/segments/seg1"]}, False),
        ({"resource_type": "IPAddressExpression", "ip_addresses": ["10.0.0.0/24"]}, True),  # these select no VM
    ):
        manager.objects[f"{nsx.GROUPS}/site"] = {"id": "site", "expression": [part]}
        assert passes("master1", "master0", "tcp", 2379) == is_open
        assert {line.split()[0] for line in verified(described())} == {"pass" if is_open else "fail"}


def test_verify_finds_vms_that_the_firewall_leaves_alone(simulator, manager, described, driver, passes, verified):
    driver.provision(described())
    vms = {"resource_type": "ExternalIDExpression", "external_ids": [simulator.ends["master0"][0]]}
    manager.objects[f"{nsx.GROUPS}/exempt"] = {"id": "exempt", "expression": [vms]}
    manager.excluded_groups = [f"{nsx.GROUPS}/exempt"]
    assert passes("9.9.9.9", "master0", "tcp", 2379)
    assert "fail security_groups.inert master0:" in str(verified(described()))
    manager.is_firewall_on = False
    assert "fail security_groups.inert master0, master1, master2, worker0:" in str(verified(described()))


def test_provision_soon_after_a_teardown_waits_for_the_purge(described, driver, passes, monkeypatch):
    monkeypatch.setattr(client, "POLL_SECONDS", 0.01)
    driver.provision(described())
    driver.teardown(described())
    driver.provision(described())
    assert not passes("9.9.9.9", "master0", "tcp", 2379)


def test_address_that_a_group_has_twice_is_no_change(manager):
    options = {"cluster": "okd.example.com", "admin_is_known": True, **manager.connection, **nsx.CREDENTIALS}
    options["members"] = {"control_plane": ["10.0.0.10", "10.0.0.5", "10.0.0.5"]}  # one VIP for the API and ingress
    runs = [reconcile(make_provider("nsx_firewall", NsxFirewallProvider, options), False) for __ in range(2)]
    assert [bool(run["changes"]) for run in runs] == [True, False]


def test_verify_does_not_trust_a_policy_that_is_not_realised(manager, described, driver, verified):
    driver.provision(described())
    manager.statuses = ["DISABLED"]
    (error,) = verified(described())
    assert re.match("fail platform.not_realised .*its status is DISABLED", error)
    assert verified(described())[0].startswith("pass")


def test_rules_let_only_the_cluster_in(simulator, manager, described, driver, boot, plug):
    same_name = simulator.add_vm("master0", "00:50:56:80:01:10", datacenter="DC1").config.instanceUuid
    dhcp = {"provider": "nsx", "segment": "cluster", **manager.connection}
    description = dual_stack(described(dhcp=dhcp, endpoints=VIPS))
    for node in description["nodes"]:
        del node["mac"]
    manager.page_size = 3
    driver.provision(description)
    assert driver.provision(description, sections=["security_groups"]).changes == []
    assert manager.accepted(same_name, "10.0.0.10") is None
    assert [binding["mac_address"] for binding in manager.under(nsx.BINDINGS)][:2] == ["52:54:00:00:00:10"] * 2

    (master,) = boot("master0")
    enforce(master, manager.accepted(simulator.ends["master0"][0], master.ip))
    master.listen(2379, 10250)
    reached = {}
    for number in (11, 5, 20, 99):
        client = plug(f"10.0.0.{number}/24")
        reached[number] = [port for port in (2379, 10250) if client.reaches(master.ip, port)]
    assert reached == {11: [2379, 10250], 5: [2379, 10250], 20: [10250], 99: []}


def test_etcd_on_a_worker_and_a_service_pool_are_in_the_rules(simulator, manager, described, driver):
    description = described(distribution="k3s", networks={"service_pools": "10.0.0.200/29"})
    description["nodes"][3]["etcd"] = True
    driver.provision(description)
    assert driver.provision(description).changes == []
    assert "2379-2380" in str(manager.accepted(*simulator.ends["worker0"]))
    (workers,) = (group for group in manager.under(nsx.GROUPS) if group["id"].endswith("worker"))
    assert "10.0.0.200/29" in str(workers["expression"])


def test_busy_api_conflicting_revision_and_slow_realisation_are_waited_out(manager, described, driver):
    manager.failures = [
        ("GET .*groups", 429, "", False),
        ("PUT .*groups", 503, "", False),
        ("PUT .*policies", 412, "", False),
    ]
    manager.statuses = ["IN_PROGRESS", "IN_PROGRESS"]
    driver.provision(described())
    assert manager.failures == manager.statuses == []


def test_unmanaged_rule_in_our_policy_survives_a_write_and_stops_a_teardown(manager, described, driver):
    driver.provision(described())
    (policy,) = manager.under(nsx.POLICIES)
    policy["rules"].append(policy["rules"][0] | {"id": "backup", "description": "", "source_groups": ["192.0.2.1"]})
    manager.statuses = ["ERROR"]
    error = driver.attempt("provision", described(cni="calico")).one(checks.NOT_REALISED)
    assert error["fields"]["status"] == "ERROR"
    (policy,) = manager.under(nsx.POLICIES)
    assert "backup" in [rule["id"] for rule in policy["rules"]]
    assert "6081" not in str(policy)
    driver.fails(described(), "teardown").one(checks.POLICY_HAS_UNMANAGED_RULES, rules=["backup"])


# DHCP.


def bindings_on(manager, **keys):
    return cluster(dhcp={"provider": "nsx", "segment": "cluster", **manager.connection}, **keys)


def test_binding_changes_although_nsx_keeps_the_deleted_ones_path(manager, driver):
    manager.refusals_before_purge = 1000
    description = bindings_on(manager)
    for address in ("10.0.0.20", "10.0.0.40", "10.0.0.41"):
        description["nodes"][-1]["ip"] = address
        driver.provision(description)
        assert [binding["ip_address"] for binding in manager.under(nsx.BINDINGS)][3:] == [address]
    assert driver.provision(description).changes == []


def test_address_of_the_dhcp_server_or_in_its_range_is_refused_before_any_write(manager, driver):
    subnet = manager.objects["/infra/segments/seg1"]["subnets"][0]
    subnet["dhcp_config"]["server_address"] = "10.0.0.12/24"
    subnet["dhcp_ranges"] = ["10.0.0.16/28", "10.0.0.100-10.0.0.200"]
    run = driver.fails(bindings_on(manager))
    assert run.subjects(checks.ADDRESS_OF_DHCP_SERVER) == ["master2"]
    assert run.subjects(dhcp_checks.ADDRESS_IN_POOL) == ["worker0"]
    assert manager.under(nsx.BINDINGS) == []


def test_gateways_dhcp_serves_bindings_and_a_relay_does_not(manager, driver):
    segment = manager.objects["/infra/segments/seg1"]
    segment["dhcp_config_path"] = "/infra/dhcp-relay-configs/site"
    assert driver.fails(bindings_on(manager)).find(dhcp_checks.NO_SEGMENT_FOR_ADDRESS)
    del segment["dhcp_config_path"]
    segment["subnets"] = [{"gateway_address": "10.0.0.1/24", "dhcp_ranges": ["10.0.0.100-10.0.0.200"]}]
    driver.provision(bindings_on(manager))
    assert len(manager.under(nsx.BINDINGS)) == 4


def test_unmanaged_binding_without_a_mac_is_read(manager, driver):
    manager.objects[f"{nsx.BINDINGS}/by-duid"] = {"id": "by-duid", "ip_addresses": ["fd00:10::20"]}
    driver.fails(dual_stack(bindings_on(manager))).one(dhcp_checks.ADDRESS_RESERVED, subjects="worker0")


def test_degraded_binding_is_reported(manager, driver):
    manager.statuses = ["UNINITIALIZED", "UNKNOWN", "IN_PROGRESS", "DEGRAGED"]
    driver.provision(bindings_on(manager)).one(checks.PARTLY_REALISED, status="warn", section="dhcp")


@pytest.mark.parametrize(
    ("nameservers", "given"), [(["10.0.0.2", "fd00:10::2"], ["fd00:10::2"]), (["10.0.0.2"], ["fd00:10::53"])]
)
def test_dhcpv6_binding_has_the_described_dns_servers_or_the_segments(manager, driver, nameservers, given):
    manager.objects["/infra/segments/seg1"]["subnets"][1]["dhcp_config"]["dns_servers"] = ["fd00:10::53"]
    description = dual_stack(bindings_on(manager, networks={"nameservers": nameservers}))
    assert not driver.provision(description).find("dhcp.nameservers")
    assert [binding.get("dns_nameservers") for binding in manager.under(nsx.BINDINGS)] == [None, given] * 4
    assert driver.provision(description).changes == []


def test_each_machine_network_gets_its_bindings_on_its_own_segment(manager, driver):
    subnet = {"gateway_address": "10.0.1.1/24", "dhcp_config": {"dns_servers": ["10.0.0.2"]}}
    manager.objects["/infra/segments/seg2"] = {"id": "seg2", "display_name": "east", "subnets": [subnet]}
    before = dict(manager.objects)
    description = bindings_on(manager, networks={"machine": ["10.0.0.0/24", "10.0.1.0/24"]})
    description["nodes"][3]["ip"] = "10.0.1.20"
    driver.fails(description).one("dhcp.segment", address="10.0.1.20")
    description["networks"]["machine"][1] = {"cidr": "10.0.1.0/24", "network": "east"}
    assert not driver.provision(description).find("input.unused_key")
    assert [binding["ip_address"] for binding in manager.under(nsx.BINDINGS.replace("seg1", "seg2"))] == ["10.0.1.20"]
    assert len(manager.under(nsx.BINDINGS)) == 3
    assert driver.provision(description).changes == []
    driver.teardown(description)
    assert manager.objects == before

"""NSX as sites have it: a default rule that drops, other people's rules, and several segments."""

import re
from types import SimpleNamespace

import pytest
from ansible_collections.day0.network.plugins.module_utils._providers.nsx import client
from ansible_collections.day0.network.plugins.plugin_utils._engine.controller import Controller
from ansible_collections.day0.network.plugins.plugin_utils._plan.planner import replanned
from ansible_collections.day0.network.plugins.plugin_utils._verify import platforms

from doubles import nsx
from lab import vcenter
from support.clusters import cluster, dual_stack
from support.planning import plan

pytestmark = pytest.mark.apis

NUMBERS = {"master0": 10, "master1": 11, "master2": 12, "worker0": 20, "neighbour": 77}
VIPS = {"managed_by": "cluster", "api": "10.0.0.5", "ingress": "10.0.0.7"}


@pytest.fixture(scope="module")
def simulator(lab):
    started = vcenter.VCenter()
    started.ends = {
        name: (started.add_vm(name, f"52:54:00:00:00:{number}").config.instanceUuid, f"10.0.0.{number}")
        for name, number in NUMBERS.items()
    }
    yield started
    started.stop()


@pytest.fixture
def manager(driver):
    driver.credentials = {"vsphere": vcenter.CREDENTIALS, "nsx": nsx.CREDENTIALS}
    double = nsx.Nsx(nsx.REAL_PAGE_SIZE).start()
    yield double
    double.close()


@pytest.fixture
def described(simulator, manager):
    section = {"provider": "nsx", **manager.connection}
    return lambda **keys: cluster(platform=simulator.platform, security_groups=section, **keys)


@pytest.fixture
def passes(simulator, manager):
    """An end is a VM's name, a pair as the double takes it, or an address outside NSX."""

    def end(who):
        return who if isinstance(who, tuple) else simulator.ends.get(who, (None, who))

    return lambda sender, receiver, *traffic: manager.passes(end(sender), end(receiver), *traffic)


@pytest.fixture
def judged(driver):
    """What `verify` says of the rules in force. Its probes are left out."""

    def judge(description):
        controller, planned = Controller(driver.credentials, print), plan(description).model
        run = SimpleNamespace(present=True, request=SimpleNamespace(force=False))
        state = SimpleNamespace(run=run, described=planned, plan=planned)
        for job in (*platforms.address_readers(planned.cluster), *platforms.rule_readers(planned.cluster)):
            answer = {"result": controller.call(job, state, lambda what: None)}
            state.plan = replanned(state.plan, answer["result"]["facts"]) if job.section == "dhcp" else state.plan
        seen = platforms.judge(state.plan, job, answer, ())
        return ["{status} {check} {subject}: {message}".format(**each["finding"]) for each in seen]

    return judge


@pytest.mark.parametrize(
    ("clients", "admitted"),
    [
        (["0.0.0.0/0"], ["9.9.9.9", "198.51.100.9"]),
        (["::/0", "198.51.100.0/24"], ["198.51.100.9", "2001:db8::9"]),
        (["0.0.0.0/0", "::/0"], ["9.9.9.9", "198.51.100.9", "2001:db8::9"]),
        (["0.0.0.0/1", "::/1"], ["9.9.9.9", "2001:db8::9"]),
    ],
)
def test_ranges_that_start_at_zero_admit_just_whom_they_name(
    simulator, described, driver, passes, judged, clients, admitted
):
    ends = VIPS | {"api": ["10.0.0.5", "fd00:10::5"], "ingress": ["10.0.0.7", "fd00:10::7"]}
    description = dual_stack(described(networks={"clients": clients}, endpoints=ends))
    driver.provision(description)
    master = {False: "master0", True: (simulator.ends["master0"][0], "fd00:10::10")}
    callers = ("9.9.9.9", "198.51.100.9", "2001:db8::9")
    assert [caller for caller in callers if passes(caller, master[":" in caller], "tcp", 6443)] == admitted
    assert not any(passes(caller, master[":" in caller], "tcp", 2379) for caller in callers)
    assert driver.provision(description).changes == []
    assert [line.split()[0] for line in judged(description)] == ["pass"]


def test_where_the_default_rule_drops_the_planned_flows_pass_and_no_others(manager, described, driver, passes, judged):
    manager.default_action = "DROP"
    extra = [{"protocol": "tcp", "ports": 5000, "sources": "worker", "destinations": "198.51.100.0/24"}]
    description = described(extra_flows=extra, networks={"ntp": "10.0.0.1"})
    assert "drops it as it leaves" in str(judged(description))
    (warned,) = (line for line in driver.provision(description).findings("warn") if "default_rule" in line)
    assert "quay.io" in warned
    for call in (
        ("master0", "master1", "tcp", 2379),
        ("worker0", "master0", "udp", 6081),
        ("worker0", "10.0.0.2", "udp", 53),
        ("worker0", "10.0.0.2", "tcp", 6443),
        ("worker0", "10.0.0.1", "udp", 123),
        ("worker0", "255.255.255.255", "udp", 67),
        ("worker0", "198.51.100.9", "tcp", 5000),
    ):
        assert passes(*call), call
    for call in (
        ("worker0", "master0", "tcp", 2379),
        ("master0", "198.51.100.9", "tcp", 5000),
        ("worker0", "198.51.100.9", "tcp", 10250),
        ("worker0", "neighbour", "tcp", 10250),
        ("neighbour", "10.0.0.2", "udp", 53),
    ):
        assert not passes(*call), call
    assert [line.split()[0] for line in judged(description)] == ["pass"]


@pytest.mark.parametrize("keys", [{}, {"distribution": "kubeadm", "version": None}])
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


def test_egress_and_other_peoples_traffic_stay_as_they_were(manager, described, driver, passes):
    no_mail = nsx.rule("DROP", "OUT", service_entries=[tcp("25")])
    manager.add_policy("late", no_mail, category="Application", sequence_number=5000)
    calls = [
        (sender, receiver, "tcp", port)
        for sender in ("worker0", "neighbour")
        for receiver in ("198.51.100.9", "neighbour")
        for port in (25, 443)
    ]
    before = [passes(*call) for call in calls]
    assert "default_rule" not in str(driver.provision(described()).findings("warn"))
    assert [passes(*call) for call in calls] == before == [False, True] * 4


def tcp(ports, **more):
    return {"resource_type": "L4PortSetServiceEntry", "l4_protocol": "TCP", "destination_ports": [ports], **more}


def alg(name, port):
    return {"resource_type": "ALGTypeServiceEntry", "alg": name, "destination_ports": [port]}


def nested(name):
    return {"resource_type": "NestedServiceServiceEntry", "nested_service_path": f"{nsx.SERVICES}/{name}"}


ETCD, SSL = {"service_entries": [tcp("2379-2380")]}, {"profiles": ["/infra/context-profiles/SSL"]}
THEIR_RULES = {  # with how verify's finding starts, and whether etcd's packets pass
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


def test_verify_reads_other_peoples_rules_as_nsx_does(manager, described, driver, passes, judged):
    services = {"outer": [nested("ftp"), nested("etcd")], "etcd": [tcp("2379-2380")], "ftp": [alg("FTP", "21")]}
    manager.objects |= {f"{nsx.SERVICES}/{name}": {"service_entries": found} for name, found in services.items()}
    driver.provision(described())
    wrong = {}
    for case, (rules, expected, is_open) in THEIR_RULES.items():
        manager.add_policy("site", *rules)
        assert passes("master0", "master1", "tcp", 2379) == is_open, case
        found = [line for line in judged(described()) if "security_groups.flow" in line]
        if not re.match(expected, found[0]) or (expected != "pass" and "pass" in [line[:4] for line in found]):
            wrong[case] = found
    assert wrong == {}


def bindings_on(manager, **keys):
    return cluster(dhcp={"provider": "nsx", "segment": "cluster", **manager.connection}, **keys)


@pytest.mark.parametrize(
    ("status", "said", "most_polls"),
    [
        ("DOWN", "its status is DOWN", 4),
        ("DISABLED", "its status is DISABLED; turn", 4),
        ("SANDBOXED_REALIZATION_PENDING", "its status is SANDBOXED", 4),
        ("UNKNOWN", "its status is UNKNOWN", 12),
        ("UNINITIALIZED", "its status is UNINITIALIZED", 12),
    ],
)
def test_a_status_that_will_not_mend_is_not_waited_out(manager, driver, monkeypatch, status, said, most_polls):
    monkeypatch.setattr(client, "UNSURE_SECONDS", 0.4, raising=False)
    manager.statuses = [status] * 20
    assert said in str(driver.attempt("provision", bindings_on(manager)).faults)
    assert 20 - len(manager.statuses) <= most_polls


def test_a_passing_status_is_waited_for_and_a_degraded_one_is_reported(manager, driver):
    manager.statuses = ["UNINITIALIZED", "UNKNOWN", "IN_PROGRESS", "DEGRAGED"]
    assert "only in part" in str(driver.provision(bindings_on(manager)).findings("warn"))


def test_verify_does_not_trust_a_policy_that_is_not_in_force(manager, described, driver, judged):
    driver.provision(described())
    manager.statuses = ["DISABLED"]
    (said,) = judged(described())
    assert re.match("fail.*its status is DISABLED", said)
    assert judged(described())[0].startswith("pass")


@pytest.mark.parametrize(
    ("nameservers", "given"), [(["10.0.0.2", "fd00:10::2"], ["fd00:10::2"]), (["10.0.0.2"], ["fd00:10::53"])]
)
def test_a_dhcpv6_binding_has_name_servers(manager, driver, nameservers, given):
    manager.objects["/infra/segments/seg1"]["subnets"][1]["dhcp_config"]["dns_servers"] = ["fd00:10::53"]
    description = dual_stack(bindings_on(manager, networks={"nameservers": nameservers}))
    assert "nameservers" not in str(driver.provision(description).findings("warn"))
    assert [entry.get("dns_nameservers") for entry in manager.under(nsx.BINDINGS)] == [None, given] * 4
    assert driver.provision(description).changes == []


def test_each_machine_network_gets_its_bindings_on_its_own_segment(manager, driver):
    subnet = {"gateway_address": "10.0.1.1/24", "dhcp_config": {"dns_servers": ["10.0.0.2"]}}
    manager.objects["/infra/segments/seg2"] = {"id": "seg2", "display_name": "east", "subnets": [subnet]}
    before, east = dict(manager.objects), nsx.BINDINGS.replace("seg1", "seg2")
    description = bindings_on(manager, networks={"machine": ["10.0.0.0/24", "10.0.1.0/24"]})
    description["nodes"][3]["ip"] = "10.0.1.20"
    assert "no subnet with NSX's DHCP for 10.0.1.20" in driver.refused(description)
    description["networks"]["machine"][1] = {"cidr": "10.0.1.0/24", "network": "east"}
    assert "unused" not in str(driver.provision(description).findings("warn"))
    assert ([entry["ip_address"] for entry in manager.under(east)], len(manager.under(nsx.BINDINGS))) == (
        ["10.0.1.20"],
        3,
    )
    assert driver.provision(description).changes == []
    driver.teardown(description)
    assert manager.objects == before

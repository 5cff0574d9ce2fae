"""The roles, the lookup and the inventory plugin, inside someone else's playbook."""

import json
import sys

import pytest
import yaml
from ansible_collections.day0.network.plugins.inventory import cluster as inventory
from ansible_collections.day0.network.plugins.lookup import plan as lookup
from ansible_collections.day0.network.plugins.module_utils._core.checks import engine

from lab import hosts
from lab.machine import Controller
from lab.shell import CHECKOUT, run
from support.clusters import cluster
from support.playbooks import play

pytestmark = pytest.mark.ansible

SERVED = {"provider": "dnsmasq", "host": "services"}
SECTIONS = {
    "plan": {},
    "security_groups": {"security_groups": "nftables"},
    "dhcp": {"dhcp": SERVED},
    "dns": {"dns": SERVED},
    "load_balancer": {"load_balancer": SERVED | {"provider": "haproxy"}},
    "sysctls": {"sysctls": "host", "cni": "antrea"},
    "verify": {"phase": "install"},
    "rehearse": {"phase": "install"},
}
NEW_VARIABLES = (
    "hostvars[inventory_hostname] | list | difference(before)"
    " | reject('match', 'day0_result|__day0_|day0_cluster|before') | list"
)
# These have the same tasks as `dns`, with another value in one variable.
LIKE_OTHER_ROLES = ("dhcp", "load_balancer", "sysctls", "security_groups")


def site(folder, tasks, **keys):
    """Write a playbook with one play, and return its name."""
    (folder / "site.yml").write_text(yaml.safe_dump([{"hosts": "all", "gather_facts": False, "tasks": tasks} | keys]))
    return "site.yml"


def example_of(role):
    spec = yaml.safe_load((CHECKOUT / f"roles/{role}/meta/argument_specs.yml").read_text())
    (example,) = yaml.safe_load(spec["argument_specs"]["main"]["examples"])
    return example


def single_node(host, **keys):
    description = cluster(**keys)
    node = hosts.Host(host)
    return description | {"nodes": [{"name": host, "role": "control_plane", "ip": node.ip, "mac": node.mac}]}


@pytest.fixture(scope="module")
def three_hosts(lab):
    services, *_ = hosts.start(["services", "master0", "worker0"])
    services.run("ip", "address", "add", "10.0.0.4/24", "dev", "eth0")
    yield
    hosts.stop_all()


def test_every_role_is_listed_here():
    assert set(SECTIONS) == {path.name for path in CHECKOUT.glob("roles/*")} - {"_run"}  # that one is private


@pytest.mark.parametrize(
    "role", [pytest.param(role, marks=pytest.mark.slow if role in LIKE_OTHER_ROLES else ()) for role in SECTIONS]
)
def test_roles_example_acts_once_for_each_of_two_clusters_and_leaks_nothing(three_hosts, tmp_path, role):
    """The play has `serial` and `become`, and its limit leaves out the hosts where most of the work is."""
    example = example_of(role)
    (tmp_path / "cluster.yml").write_text(json.dumps(single_node("master0", **SECTIONS[role])))
    second = example | {"vars": {"day0_cluster": single_node("worker0", second=True, **SECTIONS[role])}}
    tasks = [
        {"ansible.builtin.set_fact": {"before": "{{ hostvars[inventory_hostname] | list }}"}},
        example,
        second,
        {"ansible.builtin.assert": {"that": f"{NEW_VARIABLES} == []"}},
    ]
    options = ("-i", hosts.INVENTORY, "--limit", "worker0,worker1,worker2")
    played = play(site(tmp_path, tasks, serial=2, become=True), tmp_path, *options, "-eday0_strict=false")
    command = role if role in ("plan", "verify", "rehearse") else "provision"
    for domain in ("okd.example.com", "okd.example.com.test"):
        assert played.output.count(f"{command} of {domain}: ") == 1
    assert played.changed == (2 if command == "provision" else 0)
    if role == "rehearse":  # it passes only because of day0_strict=false
        assert played.report["verdict"] == "unproven"
        assert "<failure" not in (played.folder / "junit.xml").read_text()
    if role == "dns":
        assert Controller().dig("10.0.0.2", "api.okd.example.com.test") == ["10.0.0.4"]
    if command == "provision":
        assert play("site.yml", tmp_path, *options, "-e", "day0_state=absent").changed == 2


@pytest.mark.parametrize(
    ("keys", "states_ssh", "check"),
    [
        ({"connection": "local"}, False, engine.PLAY_IS_LOCAL),
        ({"vars": {"ansible_connection": "local"}}, False, engine.PLAY_IS_LOCAL_BY_VARIABLE),
        ({"vars": {"ansible_connection": "local"}}, True, engine.PLAY_IS_LOCAL_BY_VARIABLE),
        ({"vars": {"ansible_host": "10.0.0.10"}}, True, engine.PLAY_REDIRECTS_HOST),
    ],
    ids=["keyword", "variable", "variable-over-inventory", "ansible_host"],
)
def test_play_does_not_send_a_hosts_work_elsewhere(three_hosts, tmp_path, keys, states_ssh, check):
    (tmp_path / "stated").write_text("services" + (" ansible_connection=ssh" if states_ssh else ""))
    playbook = site(
        tmp_path, [{"ansible.builtin.include_role": {"name": "day0.network.dns"}}], hosts="localhost", **keys
    )
    options = ("-i", hosts.INVENTORY, "-istated", "--check")
    played = play(playbook, tmp_path, *options, description=cluster(dns=SERVED), succeeds=False)
    assert played.find(status="fail") == [played.one(check, subjects="services")]


@pytest.mark.parametrize(
    ("keys", "on_the_task"),
    [
        ({"serial": 1}, {}),
        ({"strategy": "free"}, {}),
        ({}, {"run_once": True}),
        ({}, {"when": "'work' in inventory_hostname"}),
        ({}, {"when": "'work' in inventory_hostname", "how": "import"}),
    ],
    ids=["serial", "free", "run_once", "when", "imported-when"],
)
def test_role_acts_once_on_every_node_and_each_host_gets_the_result(three_hosts, tmp_path, keys, on_the_task):
    description = cluster(sysctls="host", cni="antrea")
    description["nodes"] = description["nodes"][::3]
    role = dict(on_the_task)
    role[f"ansible.builtin.{role.pop('how', 'include')}_role"] = {"name": "day0.network.sysctls"}
    show = {"ansible.builtin.debug": {"msg": "got {{ day0_result.outcome.changes }}"}}
    playbook = site(tmp_path, [role, show], hosts="services,master0,worker0", **keys)
    played = play(playbook, tmp_path, "-i", hosts.INVENTORY, "--check", description=description)
    assert played.output.count("provision of okd.example.com: ") == 1
    assert {change["host"] for change in played.report["changes"]} == {"master0", "worker0"}
    assert played.output.count(f'"got {len(played.report["changes"])}"') == 3


@pytest.mark.parametrize(
    ("variable", "connection"), [("ansible_connection=local", "ssh"), ("ansible_host=10.0.0.1", "local")]
)
def test_host_may_be_the_controller(three_hosts, tmp_path, variable, connection):
    (tmp_path / "hosts").write_text(f"here {variable} ansible_python_interpreter={sys.executable}")
    description = cluster(probe="here", dns="external")
    played = play("verify", tmp_path, "-i", "hosts", "-c", connection, description=description, succeeds=False)
    assert ("dns.resolver", "here") in [(found["check"], found["measured_from"]) for found in played.report["findings"]]


@pytest.mark.parametrize("keys", [{"serial": 2}, {"strategy": "free"}])
def test_error_in_a_role_stops_every_host_of_the_play(tmp_path, keys):
    role = {"ansible.builtin.include_role": {"name": "day0.network.plan"}, "vars": {"day0_cluster": cluster(cni=[1])}}
    tasks = [role, {"ansible.builtin.debug": {"msg": "went on"}}]
    played = play(site(tmp_path, tasks, **keys), tmp_path, "-i", "a.invalid,b.invalid,c.invalid,", succeeds=False)
    assert played.errors
    assert "went on" not in played.output


def test_plan_is_reachable_from_jinja(tmp_path):
    playbook = site(tmp_path, yaml.safe_load(lookup.EXAMPLES), hosts="localhost")
    assert '"name": "api-int.okd.example.com"' in play(playbook, tmp_path, description=cluster()).output
    failed = play(playbook, tmp_path, description=cluster(phase="runing"), succeeds=False)
    assert "`running`" in failed.output
    assert not (tmp_path / "out").exists()


def test_description_becomes_an_inventory(tmp_path):
    (tmp_path / "hosts.day0.yml").write_text(inventory.EXAMPLES)
    command = ("ansible-inventory", "-i", tmp_path / "hosts.day0.yml", "--list")
    (tmp_path / "cluster.yml").write_text(json.dumps(cluster(distribution="kubeadm")))
    listed, masters = json.loads(run(*command).stdout), ["master0", "master1", "master2"]
    assert {group: listed[group]["hosts"] for group in listed["all"]["children"] if group != "ungrouped"} == {
        **dict.fromkeys(("control_plane", "kube_control_plane", "etcd"), masters),
        "worker": ["worker0"],
        "kube_node": ["worker0"],
        "k8s_cluster": [*masters, "worker0"],
    }
    printed = run("ansible", "-i", tmp_path / "hosts.day0.yml", "worker", "-m", "debug", "-a", "msg={{[ip,day0_mac]}}")
    assert "10.0.0.20" in printed.stdout
    assert "52:54:00:00:00:20" in printed.stdout
    (tmp_path / "cluster.yml").write_text(json.dumps(cluster(phase="runing")))
    assert "`running`" in " ".join(run(*command).stderr.split())

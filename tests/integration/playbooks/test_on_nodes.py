"""Work on the nodes, by the real playbooks over SSH."""

import json
import re
import threading

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import engine, leftover

from lab import hosts
from lab.machine import Controller
from lab.shell import wait_for
from support.clusters import cluster
from support.playbooks import play

pytestmark = pytest.mark.ansible

INVENTORY = ("-i", hosts.INVENTORY)
UNVERIFIED = (*INVENTORY, "--skip-tags=verify")
HELD_PYTHON = (
    '#!/bin/sh\necho once >>/var/tmp/arrived\nuntil [ -e /var/tmp/go ]; do sleep 0.1; done\nexec python3 "$@"\n'
)


@pytest.fixture(scope="module")
def booted(lab):
    yield hosts.start(["services", "master0", "worker0"])
    hosts.stop_all()


def described(*names, **keys):
    description = cluster(workers=2, cni="antrea", **keys)
    return description | {"nodes": [node for node in description["nodes"] if node["name"] in names]}


def forwards(name):
    return hosts.Host(name).sh("sysctl -n net.ipv4.ip_forward").strip() == "1"


def test_hosts_are_compared_side_by_side_with_one_batch_each(booted, tmp_path):
    """No host's Python goes on until all of them have started."""
    arrived = []

    def release():
        try:
            wait_for("every host", lambda: all((host.root / "var/tmp/arrived").exists() for host in booted), 90)
            arrived.append(True)
        finally:
            for host in booted:
                host.run("touch", "/var/tmp/go")

    for host in booted:
        host.write("/usr/local/bin/held", HELD_PYTHON)
        host.run("chmod", "+x", "/usr/local/bin/held")
    threading.Thread(target=release).start()
    served = {"provider": "dnsmasq", "host": "services"}
    description = described("master0", "worker0", security_groups="nftables", sysctls="host", dhcp=served, dns=served)
    options = ("--check", "-eansible_python_interpreter=/usr/local/bin/held")
    played = play("provision", tmp_path, *INVENTORY, *options, description=description)
    assert arrived
    assert [(host.root / "var/tmp/arrived").read_text() for host in booted] == ["once\n"] * 3
    assert len({(change["section"], change["host"]) for change in played.report["changes"]}) == 6


def test_node_that_is_off_is_named_and_the_rest_is_done(booted, tmp_path):
    description = described("master0", "worker1", sysctls="host", dns={"provider": "dnsmasq", "host": "services"})
    played = play("provision", tmp_path, *UNVERIFIED, description=description)
    assert played.one("sysctls.host", status="warn")["subjects"] == ["worker1"]
    assert Controller().dig("10.0.0.2", "worker1.okd.example.com") == ["10.0.0.21"]
    assert forwards("master0")

    pending = play("verify", tmp_path, *INVENTORY, succeeds=False, description=description).one("sysctls.host")
    assert (pending["status"], pending["subjects"]) == ("warn", ["worker1"])

    played = play("teardown", tmp_path, *INVENTORY, succeeds=False, description=description)
    assert played.find(status="fail") == [played.one(engine.SETTINGS_STAY_ON_SILENT_NODE, subjects="worker1")]
    assert not forwards("master0")
    assert Controller().dig("10.0.0.2", "worker1.okd.example.com") == []


def test_refused_login_stops_the_run_before_any_write(booted, tmp_path):
    (tmp_path / "other_user").write_text("worker0 ansible_user=nobody")
    description = described("master0", "worker0", sysctls="host")
    played = play("provision", tmp_path, *UNVERIFIED, "-iother_user", description=description, succeeds=False)
    assert played.find(status="fail") == [played.one(engine.MODULE_DID_NOT_RUN, subjects="worker0")]
    assert "Permission denied" in played.errors[0]
    assert not forwards("master0")


@pytest.mark.parametrize(
    ("node", "status", "words"), [("worker1", "warn", "does not answer"), ("worker0", "fail", "Permission denied")]
)
def test_error_of_ssh_is_reported_although_it_closes_its_input_before_it_ends(booted, tmp_path, node, status, words):
    """That happens on a busy controller, and Ansible then reports only a broken pipe."""
    slow_ssh = tmp_path / "ssh"
    slow_ssh.write_text('#!/bin/sh\nexec </dev/null\nsleep 1\nexec ssh "$@"\n')
    slow_ssh.chmod(0o755)
    (tmp_path / "slow").write_text(f"{node} ansible_ssh_executable={slow_ssh} ansible_user=nobody ansible_become=false")
    options = (*UNVERIFIED, "-islow", "--check")
    description = described("master0", node, sysctls="host")
    played = play("provision", tmp_path, *options, description=description, succeeds=status == "warn")
    finding = played.one("sysctls.host")
    assert (finding["subject"], finding["status"]) == (node, status)
    assert words in finding["message"]


def test_teardown_without_the_inventory_names_what_stays_and_fails(booted, tmp_path):
    """On OpenShift, no inventory means manifests. So does the `plan` in between, which writes some."""
    description = described("master0", security_groups="nftables", sysctls="host")
    play("provision", tmp_path, *UNVERIFIED, description=description)
    play("plan", tmp_path, description=description)
    played = play("teardown", tmp_path, description=description, succeeds=False)
    assert played.find(status="fail") == [
        played.one(engine.SETTINGS_STAY_OUTSIDE_INVENTORY, subjects="master0", section="sysctls"),
        played.one(leftover.NOT_IN_INVENTORY, subjects="master0", provider="nftables"),
    ]
    assert forwards("master0")
    play("teardown", tmp_path, *INVENTORY, description=description)
    assert hosts.Host("master0").sh("find /etc /var/lib -name '*day0*'") == ""


def test_findings_name_a_host_as_the_inventory_does(booted, tmp_path):
    (tmp_path / "hosts.json").write_text(hosts.INVENTORY.read_text().replace('"worker0"', '"rack-7"'))
    description = described("master0", "worker0", sysctls={"provider": "host", "extra": {"net.core.somaxconn": 7}})
    description["nodes"][1]["host"] = "rack-7"
    with hosts.Host("worker0").administered({"/etc/sysctl.d/95-site.conf": "net.core.somaxconn = 1234\n"}):
        played = play("provision", tmp_path, "-ihosts.json", description=description, succeeds=False)
    (error,) = played.find(status="fail")
    assert "rack-7" in error["subjects"] or error["measured_from"] == "rack-7"
    assert "worker0" not in json.dumps(played.report["findings"])


def test_host_whose_variables_are_broken_is_a_finding(booted, tmp_path):
    (tmp_path / "broken").write_text("worker0 ansible_port='{{ nope }}'")
    description = described("master0", "worker0", sysctls="host")
    played = play("provision", tmp_path, *UNVERIFIED, "-ibroken", description=description, succeeds=False)
    assert played.one(status="fail")["subjects"] == ["worker0"]
    assert not forwards("master0")


def test_run_on_hosts_shows_few_tasks_and_none_skipped(booted, driver, tmp_path):
    served = {"provider": "dnsmasq", "host": "services"}
    description = described("master0", "master1", "worker0", sysctls="host", dns=served)
    try:
        driver.teardown(described("master0", "worker0", sysctls="host", dns=served), force=True)
        hosts.start(["master1"])
        output = play("provision", tmp_path, *INVENTORY, "--tags=dns,sysctls", description=description).output
        tasks = re.findall(r"^TASK \[(?:\S+ : )?(.*)\]", output, re.MULTILINE)
        assert [name for name in tasks if "hosts" in name and "See whether" not in name] == [
            "Compare with the plan on 4 hosts",
            "Apply the changes on 2 hosts, one at a time",
            "Apply the changes on 2 hosts",
        ]
        assert (len(tasks), "skipping" in output) == (15, False)
        assert "+++ dns on services: /etc/dnsmasq.d/" in (tmp_path / "out/changes.diff").read_text()
    finally:
        driver.teardown(description, force=True)
        hosts.Host("master1").stop()

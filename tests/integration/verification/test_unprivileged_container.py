"""The probe host may be an unprivileged container, whose root has privileges only in its own user namespace."""

import ctypes
import os

import pytest
from ansible_collections.day0.network.plugins.module_utils._probes import segment

from lab import hosts
from lab.shell import run, wait_for
from support import children
from support.handmade import ROUTER, described
from support.paths import assert_ready

pytestmark = pytest.mark.rehearse


@pytest.fixture
def container(site, monkeypatch, namespaces):
    """Run the jobs of the host services2 in these namespaces of a container. Its network belongs to its own root."""
    host = site.other
    host.run("systemd-run", "--collect", "--unit=container", "unshare", "--map-root-user", "--net", "sleep", "600")
    pid = host.sh("systemctl show --value --property MainPID container").strip()
    wait_for("the container", lambda: host.sh(f"cat /proc/{pid}/comm") == "sleep\n")
    run("ip", "link", "add", "v-container", "type", "veth", "peer", "name", "inner", "netns", host.pid)
    run("ip", "link", "set", "v-container", "master", "lab0", "gso_max_segs", "1", "up")
    host.run("ip", "link", "set", "inner", "netns", pid, "name", "eth0", "gso_max_segs", "1")
    setup = f"link set lo up\nlink set eth0 up\naddress add 10.0.0.77/24 dev eth0\nroute add default via {ROUTER}\n"
    host.run("nsenter", "--target", pid, "--net", "ip", "-batch", "-", input=setup)
    enter_host = children._enter

    def enter(machine):
        enter_host(machine)
        if machine.name == host.name:
            for namespace in [os.open(f"/proc/{pid}/ns/{name}", os.O_RDONLY) for name in namespaces]:
                assert ctypes.CDLL(None).setns(namespace, 0) == 0
                os.close(namespace)

    monkeypatch.setattr(children, "_enter", enter)
    yield host.name
    run("ip", "link", "delete", "v-container")
    host.run("systemctl", "stop", "container")


@pytest.mark.parametrize("namespaces", [("user", "net")])
def test_a_rehearsal_from_an_unprivileged_container_is_ready(container, driver, namespaces):
    assert_ready(driver.rehearse(described(probe=container)))


@pytest.mark.parametrize("namespaces", [("user",)])
def test_a_root_without_raw_sockets_leaves_the_verdict_unproven(container, driver, namespaces):
    run = driver.rehearse(described(probe=container))
    assert (run.verdict, run.find("dhcp.offer", status="pass")) == ("unproven", [])


def test_a_scan_loses_no_reply_with_the_small_buffer_of_a_container(site, monkeypatch):
    monkeypatch.setattr(segment, "RECEIVE_BUFFER", 212992)  # the usual net.core.rmem_max
    crowd = hosts.plug("crowd", "10.0.0.78/24")
    try:
        crowd.run("ip", "route", "add", "local", "10.77.0.0/20", "dev", "lo")
        scanned = segment.NetworkSegment("lab0", hosts.GATEWAY, "10.77.0.0/20")
        assert len(scanned.arp(scanned.subnet_addresses())) == 4094
    finally:
        crowd.remove()

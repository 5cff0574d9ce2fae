"""What must hold, with real packets, for three masters and three workers on any platform."""

import re
import uuid

from ansible_collections.day0.network.plugins.module_utils._core.concurrency import concurrently

MASTERS, WORKERS = ("master0", "master1", "master2"), ("worker0", "worker1", "worker2")
PORTS = (2379, 10250, 22623)


def open_ports(machine, address, ports, source=""):
    """Return those of the ports that the machine can connect to. They are tried at once, since a blocked one waits."""
    results = concurrently(lambda port: machine.reaches(address, port, source), ports)
    return [port for port in ports if results[port]]


def assert_filtered(machines, addresses, outsider):
    """Check the firewalls of nodes that listen on PORTS. For each blocked connection, one to that port is allowed."""
    sources = {**machines, "outsider": outsider}
    expected = {
        ("master1", "master0", 2379): True,
        ("worker0", "master0", 2379): False,
        ("outsider", "master0", 2379): False,
        ("worker0", "master0", 22623): True,
        ("outsider", "master0", 22623): False,
    }
    for name in (*MASTERS, *WORKERS):
        expected["master1" if name == "master0" else "master0", name, 10250] = True
        expected["outsider", name, 10250] = False

    def connects(path):
        source, destination, port = path
        return sources[source].reaches(addresses[destination], port)

    assert concurrently(connects, expected) == expected


def assert_ready(played, *checks):
    """Check that a `verify` found no error, and really made these checks."""
    assert played.errors == []
    assert set(checks) <= played.passed


def assert_resolves(dig, domain, api, ingress, addresses):
    """Check every DNS record of a cluster. `dig` takes the arguments of a query and returns the values."""
    assert dig(f"api.{domain}") == dig(f"api-int.{domain}") == [api]
    assert dig(f"{uuid.uuid4().hex}.apps.{domain}") == [ingress]
    assert dig(f"{uuid.uuid4().hex}.{domain}") == []
    assert dig("-x", api) == [f"api.{domain}."]
    for name, address in addresses.items():
        assert dig(f"{name}.{domain}") == [address]
        assert dig("-x", address) == [f"{name}.{domain}."]


def names(run, pattern, status="fail"):
    """Check that the text of some finding with this status matches the regular expression."""
    found = run.findings(status)
    assert [line for line in found if re.search(pattern, line)], "\n".join(run.errors + found)

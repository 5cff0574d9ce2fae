import os
import socket
from pathlib import Path

import pytest
import testinfra
import yaml

from lab import hosts
from lab.machine import Controller
from lab.shell import wait_for
from support.playbooks import play

VIP = "10.0.0.5"
MASTER, WORKER = hosts.Host("master0"), hosts.Host("worker0")


def inspect(name):
    return testinfra.get_host(f"ansible://{name}", ansible_inventory=str(hosts.INVENTORY))


@pytest.fixture(scope="module", autouse=True)
def listeners():
    WORKER.listen(443, 10250)
    wait_for("the VIP", lambda: Controller().reaches(VIP, 443), 30)


@pytest.mark.parametrize(("number", "server"), [(20, "10.0.0.2"), (50, "10.0.0.3"), (60, "10.0.0.2")])
def test_each_node_is_leased_by_its_own_server(number, server):
    machine = WORKER if number == 20 else hosts.plug(f"sno{number}", mac=f"52:54:00:00:00:{number}")
    lease = machine.lease()
    assert (lease["ip"], lease["serverid"]) == (f"10.0.0.{number}", server)


@pytest.mark.parametrize(
    ("server", "name", "address"),
    [
        ("10.0.0.2", "master0.one", "10.0.0.10"),
        ("10.0.0.11", "sno.two", "10.0.0.50"),
        ("10.0.0.12", "sno.three", "10.0.0.60"),
    ],
)
def test_names_resolve_both_ways(server, name, address):
    assert Controller().dig(server, f"{name}.example.com") == [address]
    assert Controller().dig(server, "-x", address) == [f"{name}.example.com."]


def test_firewalld_allows_the_master_and_not_an_outsider():
    assert inspect("worker0").service("firewalld").is_running
    assert MASTER.reaches(WORKER.ip, 10250)
    assert not hosts.plug("outsider", "10.0.0.99/24").reaches(WORKER.ip, 10250)


def test_a_reload_drops_no_connection(tmp_path):
    echo = ("busybox", "nc", "-ll", "-p", "80", "-e", "cat")
    WORKER.detach(*echo)
    variables = yaml.safe_load((Path(os.environ["MOLECULE_SCENARIO_DIRECTORY"]) / "clusters.yml").read_text())
    description = variables["clusters"][0] | {"networks": variables["networks"]}

    def echoes(connection):
        connection.sendall(b"ping")
        return connection.recv(4) == b"ping"

    def connect():
        try:
            connection = socket.create_connection((VIP, 80), 2)
            return echoes(connection) and connection
        except OSError:
            return None

    wait_for("the worker to join the pool", connect, 30)
    with connect() as held:
        description["nodes"].append({"name": "worker1", "role": "worker", "ip": "10.0.0.21"})
        played = play("provision", tmp_path, "-i", hosts.INVENTORY, "--tags", "load_balancer", description=description)
        assert played.changed
        assert inspect("services").file("/etc/haproxy/day0/one.example.com.cfg").contains("worker1")
        assert echoes(held)


def test_keepalived_moves_the_address_when_haproxy_stops():
    def holders():
        return [name for name in ("services", "services2") if f"{VIP}/" in hosts.Host(name).sh("ip address")]

    (first,) = holders()
    hosts.Host(first).run("systemctl", "stop", "day0-haproxy-one.example.com")
    wait_for("the other host to take over", lambda: len(holders()) == 1 and holders() != [first], 20)
    wait_for("traffic through it", lambda: Controller().reaches(VIP, 443), 30)
    assert holders() != [first]

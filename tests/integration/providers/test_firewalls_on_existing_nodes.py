"""What a firewall closes on a machine that is already in use, and how the run names that first."""

import re

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.concurrency import concurrently

from lab import hosts
from lab.machine import Controller
from support import sites
from support.api_server import serve_api
from support.clusters import cluster
from support.driver import hosts_not_booted
from support.playbooks import play
from support.sites import has_ssh

pytestmark = [
    pytest.mark.nodes,
    pytest.mark.parametrize("provider", ["nftables", pytest.param("firewalld", marks=pytest.mark.slow)]),
]
other_nodes = hosts_not_booted("master*", "worker*")


@pytest.fixture
def master(boot):
    (host,) = boot("master0")
    host.install("iptables", "nftables")
    host.listen(2379, 8080)
    return host


def link_local(host):
    return re.search(r"fe80::\S+(?=/)", host.sh("ip address show eth0"))[0] + "%eth0"


def test_every_address_of_the_machine_interface_is_filtered(provider, master, driver, plug):
    master.run("ip", "address", "add", "10.0.7.10/24", "dev", "eth0")
    outsider = plug("10.0.0.99/24", "10.0.7.99/24", "fd00:10::99/64", "fe80::99/64")
    addresses = (master.ip, "10.0.7.10", master.ip6, link_local(master))
    assert all(outsider.reaches(address, 2379) for address in addresses)
    driver.provision(cluster(security_groups=provider))
    assert not any(concurrently(lambda address: outsider.reaches(address, 2379), addresses).values())
    assert plug("10.0.0.11/24").reaches(master.ip, 2379)


def test_node_that_hosts_our_services_keeps_them(provider, boot, driver, plug):
    (worker,) = boot("worker0")
    here = {"provider": "dnsmasq", "host": "worker0"}
    description = cluster(
        security_groups=provider,
        dns=here,
        dhcp=here,
        load_balancer=here | {"provider": "haproxy"},
        networks={"nameservers": worker.ip},
        endpoints={"api": worker.ip},
        distribution="kubeadm",
    )
    client = plug("10.0.0.10/24", mac="52:54:00:00:00:10")
    client.listen(6443)
    driver.provision(description)
    assert client.dig(worker.ip, "master0.okd.example.com") == client.dig(worker.ip, "+tcp", "master0.okd.example.com")
    assert client.dig(worker.ip, "master0.okd.example.com") == ["10.0.0.10"]
    assert client.lease()["ip"] == "10.0.0.10"
    assert client.run("python3", "-Sc", RENEW, worker.ip).stdout.strip() == "10.0.0.10"
    assert client.run("timeout", "2", "bash", "-c", f": </dev/tcp/{worker.ip}/6443", check=False).returncode == 0
    assert driver.provision(description).changes == []


RENEW = """
import socket, sys
own, mac = socket.inet_aton("10.0.0.10"), bytes.fromhex("525400000010")
request = bytes([1, 1, 6, 0]) + b"day0" + bytes(4) + own + bytes(12) + mac + bytes(202)
request += bytes([99, 130, 83, 99, 53, 1, 3, 255])
with socket.socket(type=socket.SOCK_DGRAM) as client:
    client.bind(("", 68))
    client.settimeout(3)
    client.sendto(request, (sys.argv[1], 67))
    print(socket.inet_ntoa(client.recv(1500)[16:20]))
"""


def test_listeners_are_named_first_with_the_flows_that_keep_them(provider, master, plug, tmp_path):
    description = cluster(security_groups=provider)
    description["nodes"] = description["nodes"][:1]
    options = ("-i", hosts.INVENTORY, "--skip-tags=verify")
    findings = play("provision", tmp_path, *options, "--check", description=description).report["findings"]
    closed, limited = (finding for finding in findings if finding["check"] == "security_groups.closes")
    assert closed["subjects"] == ["tcp/8080 (python3)"]
    assert limited["subjects"] == ["tcp/22 (sshd)", "tcp/2379 (python3)"]

    kept = yaml.safe_load(closed["fix"].split("`")[1])
    output = play("provision", tmp_path, *options, description=description | kept).output
    assert output.index("About to close") < output.index("tcp/2379 (python3)") < output.index("Apply the changes")
    outsider = plug("10.0.0.99/24", "fd00:10::99/64")
    assert (outsider.reaches(master.ip, 8080), outsider.reaches(master.ip6, 8080)) == (True, True)


def test_ssh_follows_its_port_and_a_former_controller_loses_it(provider, master, plug, tmp_path):
    master.write("/etc/ssh/sshd_config.d/site.conf", "Port 2222\n")
    master.run("systemctl", "restart", "ssh")
    description = cluster(security_groups=provider, networks={"admin": "10.0.0.77"})
    description["nodes"] = description["nodes"][:1]
    options = ("-i", hosts.INVENTORY, "--skip-tags=verify", "-eansible_port=2222")
    elsewhere = f"-eansible_ssh_args=-b{hosts.OUTSIDE}"
    play("provision", tmp_path, *options, "-eansible_ssh_args=-C", "-eday0_force=true", description=description)
    assert [has_ssh(plug(f"10.0.0.{number}/24"), master.ip, 2222) for number in (77, 99)] == [True, False]

    description["networks"]["admin"] = ["10.0.0.77", hosts.OUTSIDE]
    play("provision", tmp_path, *options, "-eansible_ssh_args=-C", description=description)
    assert has_ssh(Controller(), master.ip, 2222)

    serve_api(plug("10.0.0.2/24"), "api")
    refused = play("provision", tmp_path, *options, elsewhere, description=description, succeeds=False)
    assert "To keep it open, add 10.0.0.1 to `networks.admin`" in str(refused.errors)
    play("provision", tmp_path, *options, elsewhere, "-eday0_force=true", description=description)
    assert not has_ssh(Controller(), master.ip, 2222)


def test_published_ports_are_named_first_and_follow_the_plan(provider, master, driver, plug):
    flow = {"protocol": "tcp", "ports": 8888, "sources": "10.0.0.97", "destinations": "control_plane"}
    with sites.busy_node(master) as (working, outside):
        before = working()
        assert before == dict.fromkeys(before, True)
        description = cluster(security_groups=provider, extra_flows=[flow])
        assert "forwarded ports, such as tcp/8888" in str(driver.provision(description).findings("warn"))
        assert working() == before
        assert not outside.reaches(master.ip, 8888)
        assert plug("10.0.0.97/24").reaches(master.ip, 8888)
        again = driver.provision(description)
        assert (again.changes, "forwarded" in str(again.findings("warn"))) == ([], False)

        driver.provision(cluster(security_groups={"provider": provider, "filter_forwarded": False}))
        assert outside.reaches(master.ip, 8888)

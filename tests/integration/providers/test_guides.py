"""Each guide, typed as it stands. The platforms' own tools are not in the lab."""

import re
from contextlib import closing

import pytest
from pyVim.task import WaitForTask

from doubles import proxmox
from doubles.proxmox_guests import DRIVE
from lab import hosts, vcenter, world
from lab.machine import Controller
from lab.shell import CACHE, run, wait_for
from support import authority, cloud
from support.api_server import serve_api, who_answers
from support.guides import NEWEST, Reader
from support.playbooks import play

pytestmark = pytest.mark.daemons

NODES = ("bootstrap", "master0", "master1", "master2", "worker0", "worker1")


@pytest.fixture
def services(boot):
    (host,) = boot("services")
    host.write("/etc/hosts", f"{hosts.OUTSIDE} quay.io\n")  # the lab has no upstream resolver
    return host


@pytest.fixture
def site(services, tmp_path):
    """Gives the lab a guide's subnet, and the controller a name for its platform, on loopback."""
    undo = []

    def build(prefix, name, admin_address=None):
        (tmp_path / "install").mkdir()
        (tmp_path / "names").write_text(f"127.0.0.1 localhost {name}\n")
        run("mount", "--bind", tmp_path / "names", "/etc/hosts")  # in the sandbox's own mount namespace
        undo.append(("umount", "/etc/hosts"))
        run("ip", "address", "add", f"{prefix}.1/24", "dev", "lab0")
        undo.append(("ip", "address", "delete", f"{prefix}.1/24", "dev", "lab0"))
        services.run("ip", "address", "add", f"{prefix}.2/24", "dev", "eth0")
        if admin_address:  # the load balancer allows the controller only from the guide's `networks.admin`
            run("ip", "address", "add", f"{admin_address}/32", "dev", "lab0")
            undo.append(("ip", "address", "delete", f"{admin_address}/32", "dev", "lab0"))
            run("ip", "route", "add", f"{prefix}.2", "dev", "lab0", "src", admin_address)

    yield build
    for command in undo:
        run(*command)


def install(master, endpoint):
    """Let a master serve the API, as it does when the bootstrap node is done."""
    serve_api(master, "master0")
    wait_for("the load balancer to notice", lambda: who_answers(endpoint))


@pytest.mark.slow
def test_guide_for_plain_hosts_works_as_typed(services, plug, tmp_path):
    hosts.use_resolver(services.ip)
    (played,) = Reader("hosts.md", tmp_path, NEWEST).follow()
    assert {"dhcp.offer", "dns.reverse", "load_balancer.pool"} <= played.passed
    assert plug(mac="52:54:00:00:00:10").lease()["hostname"] == "master0"


def test_proxmox_guide_works_as_typed(services, site, plug, tmp_path):
    site("192.168.10", "pve.home.example", "192.168.1.5")
    hosts.use_resolver("192.168.10.2")
    pve = proxmox.Proxmox(9).start(8006, authority.issue(tmp_path / "pve-root-ca.pem", "pve.home.example"))
    for number, name in enumerate(NODES):
        pve.add_vm(109 + number, name, net0=f"virtio=BC:24:11:00:00:0{number},bridge=vmbr0")
    pve.firewalls["/cluster"]["options"]["enable"] = 1
    reader = Reader("proxmox.md", tmp_path, NEWEST, proxmox.SECRET)
    try:
        (played,) = reader.follow()
        assert {"dhcp.offer", "dns.reverse", "load_balancer.pool"} <= played.passed
        master = plug(mac="bc:24:11:00:00:01")
        assert master.lease()["ip"] == "192.168.10.10"
        assert "firewall=1" in pve.vms[109]["config"]["net0"]
        master.add_address("192.168.10.10/24")
        install(master, "192.168.10.2")
        reader.finish_install()
    finally:
        pve.close()
    assert ["firewall=1" in pve.vms[vmid]["config"]["net0"] for vmid in (109, 110)] == [False, True]


@pytest.mark.slow
def test_vsphere_guide_works_as_typed(services, site, plug, tmp_path):
    site("192.0.2", "vcenter.example.com", "203.0.113.5")
    hosts.use_resolver("192.0.2.2")
    world.serve_time(Controller(), "192.0.2.1")
    world.serve_names(["192.0.2.1"], [(name, "A", hosts.OUTSIDE) for name in world.REGISTRIES])
    services.write("/etc/resolv.conf", "nameserver 192.0.2.1\n")
    simulator = vcenter.VCenter(
        port=443, certificate=authority.issue(tmp_path / "vcenter-ca.pem", "vcenter.example.com")
    )
    vms = {}
    for datacenter, new_name, group, names in (
        ("DC0", "dc1", "ocp-east", NODES[::2]),
        ("DC1", "dc2", "ocp-west", NODES[1::2]),
    ):
        simulator.add_port_group(group, datacenter)
        for name in names:
            mac = f"00:50:56:80:00:0{NODES.index(name)}"
            vms[name] = simulator.add_vm(name, mac, datacenter=datacenter, network=group)
        simulator.add_folder("ocp", [vms[name] for name in names], datacenter)
        WaitForTask(simulator.find(f"/{datacenter}").Rename(new_name))
    reader = Reader("vsphere.md", tmp_path, NEWEST, vcenter.CREDENTIALS["password"])
    try:
        (played,) = reader.follow()
        assert {"dns.reverse", "load_balancer.pool"} <= played.passed
        for name, address in (("master0", "192.0.2.10"), ("master1", "192.0.2.11")):  # one in each datacenter
            assert f"ip={address}::192.0.2.1:" in str([option.value for option in vms[name].config.extraConfig])
        assert services.dig("192.0.2.2", "bootstrap.ocp.example.com") == ["192.0.2.9"]
        install(plug("192.0.2.10/24", mac="00:50:56:80:00:01"), "192.0.2.2")
        reader.finish_install()
    finally:
        simulator.stop()
    assert services.dig("192.0.2.2", "bootstrap.ocp.example.com") == []


@pytest.mark.slow
@pytest.mark.cloud
def test_openstack_guide_works_as_typed(openstack_cloud, tmp_path):
    network, reader = cloud.connect().network, Reader("openstack.md", tmp_path, CACHE / "venv")
    try:
        preview, first, played = reader.follow()
        assert "changes to make" in preview.output
        assert ["vip.floating" in run.output for run in (first, played)] == [True, False]
        assert network.find_security_group("ocp-x7k2p-worker").tags
        ports = played.report["resources"]["ports"]
        assert [name for name in NODES if network.get_port(ports[name]).id in played.output] == list(NODES)
        assert len(cloud.dig("bootstrap.ocp.example.com")) == len(cloud.dig("api.ocp.example.com")) == 1
        reader.finish_install("--skip-tags=verify")  # no server boots here, so the API would not answer
        assert network.find_port(ports["bootstrap"]) is None
    finally:
        play("teardown", tmp_path, "-e", "day0_cluster=cluster.yml")


def test_readmes_first_commands_work_as_typed(site, tmp_path):
    """No line of the description is edited."""
    site("192.168.10", "pve.home.example")
    with closing(
        proxmox.Proxmox(9).start(8006, authority.issue(tmp_path / "pve-root-ca.pem", "pve.home.example"))
    ) as pve:
        for number, name in enumerate(("k3s-server-1", "k3s-agent-1", "k3s-agent-2"), 10):
            address = {"ipconfig0": f"ip=192.168.10.{number}/24,gw=192.168.10.1", "searchdomain": "home.example"}
            pve.add_vm(100 + number, name, net0=f"virtio=BC:24:11:00:00:{number},bridge=vmbr0", **address, **DRIVE)
        reader = Reader("../README.md", tmp_path, NEWEST, proxmox.SECRET)
        reader.text = "```sh\n" + re.search(r"(?ms)^export PROXMOX.*?```", reader.text)[0]
        reader.environment["EDITOR"] = "true"
        started, provisioned = reader.follow()
    assert "ansible-playbook day0.network.provision -e day0_cluster=cluster.yml" in started.output
    assert provisioned.report["verdict"] == "unproven"

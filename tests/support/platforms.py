"""`python -m support.platforms proxmox|vsphere` starts that platform for Molecule, with a VM for each lab node.

It writes the description's `platform` and the credentials to /run/lab/platform.json.
"""

import json
import os
import signal
import sys
from functools import partial
from pathlib import Path

import testinfra
import yaml

from doubles.proxmox import PASSWORD
from lab import hosts, vcenter
from lab.shell import STATE, spawn, wait_for
from support.acceptance import MASTERS, PORTS, WORKERS, assert_filtered, assert_resolves
from support.playbooks import play
from support.proxmox import Api, Fake

VARIABLES = STATE / "platform.json"
NODES = [hosts.Host(name) for name in (*MASTERS, *WORKERS)]


def serve_proxmox():
    fake = Fake()
    for vmid, node in enumerate(NODES, 100):
        fake.add_vm(vmid, node.name, net0=f"virtio={node.mac},bridge=vmbr0")
    api = Api(fake.platform)
    api("PUT", "/cluster/firewall/options", enable=1)
    _announce(fake.platform, {"proxmox": {"user": "day0@pve", "password": PASSWORD}}, api.snapshot())
    signal.pause()


def start_vsphere():
    simulator = vcenter.VCenter()
    vms = {"DC0": [], "DC1": []}
    for node in NODES:
        datacenter = vm_path(node).split("/")[1]
        vms[datacenter].append(simulator.add_vm(node.name, node.mac, datacenter=datacenter))
    for datacenter, found in vms.items():
        simulator.add_folder("okd", found, datacenter)
    domains = [{"name": name.lower(), "datacenter": name, "network": f"{name}_DVPG0"} for name in vms]
    _announce(
        simulator.platform | {"datacenter": None, "folder": "okd", "failure_domains": domains},
        {"vsphere": vcenter.CREDENTIALS},
        {vm_path(node): simulator.settings(vm_path(node)) for node in NODES},
    )


def vm_path(node):
    """Return the path of a node's VM. master1 and worker1 are in the second datacenter."""
    return f"/DC{int(node.name[-1]) % 2}/vm/okd/{node.name}"


def _announce(platform, credentials, at_first):
    """Write the scenario's variables. `at_first` is what the platform must look like again after a teardown."""
    for node in NODES:
        node.run("ip", "link", "set", "eth0", "mtu", "1400")  # as its DHCP client would
    draft = VARIABLES.with_suffix(".draft")
    draft.write_text(json.dumps({"platform": platform, "day0_credentials": credentials, "at_first": at_first}))
    draft.rename(VARIABLES)


def variables():
    """Return what the running platform has announced."""
    return json.loads(VARIABLES.read_text())


def play_scenario(playbook, folder, *options, **changes):
    """Run a playbook on the current Molecule scenario's cluster."""
    described = yaml.safe_load((Path(os.environ["MOLECULE_SCENARIO_DIRECTORY"]) / "cluster.yml").read_text())
    description = described | {"platform": variables()["platform"]} | changes
    return play(playbook, folder, "-i", hosts.INVENTORY, "-e", f"@{VARIABLES}", *options, description=description)


def assert_served():
    """Check DHCP, DNS and sysctls, as the nodes see them."""
    addresses = {node.name: node.ip for node in NODES}
    assert_resolves(partial(NODES[0].dig, "10.0.0.2"), "okd.example.com", "10.0.0.2", "10.0.0.2", addresses)
    for node in NODES:
        assert node.lease()["ip"] == node.ip
        inspected = testinfra.get_host(f"ansible://{node.name}", ansible_inventory=str(hosts.INVENTORY))
        assert inspected.sysctl("net.ipv4.ip_forward") == 1


def assert_only_the_cluster_gets_in():
    for node in NODES:
        node.listen(*PORTS)
    assert_filtered(
        {node.name: node for node in NODES},
        {node.name: node.ip for node in NODES},
        hosts.plug("outsider", "10.0.0.99/24"),
    )


def assert_hosts_are_clean():
    for host in (hosts.Host("services"), *NODES):
        assert host.sh("find /etc /var/lib -name '*day0*'; sysctl -n net.ipv4.ip_forward") == "0\n"


if __name__ == "__main__":
    if sys.argv[1] == "proxmox":
        spawn("proxmox", sys.executable, "-m", "support.platforms", "serve")
        wait_for("fakepve", VARIABLES.exists)
    else:
        {"serve": serve_proxmox, "vsphere": start_vsphere}[sys.argv[1]]()

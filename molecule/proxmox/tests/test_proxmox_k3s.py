"""After the first cluster is gone: k3s on the same machines. fakepve has no cloud-init, so this is our double."""

import json
from contextlib import closing
from pathlib import Path

import yaml

from doubles import proxmox
from doubles.proxmox_guests import DRIVE
from lab import hosts
from lab.shell import run
from support.acceptance import assert_ready
from support.playbooks import play
from support.proxmox import DirectApi
from support.translate import enforce

DESCRIBED = yaml.safe_load((Path(__file__).parents[1] / "cluster-k3s.yml").read_text())
NODES = {vmid: hosts.Host(node["name"]) for vmid, node in enumerate(DESCRIBED["nodes"], 100)}
CEPH = 6800


def storage_mac(node):
    return node.mac.replace("00:00:00", "00:00:09")


def storage_ip(node):
    return node.ip.replace("10.0.0", "172.16.0")


def make_vms(pve):
    """Create the VMs as the web form does, with the firewall ticked on both NICs."""
    run("ip", "link", "add", "storage0", "up", "type", "bridge")
    for vmid, node in NODES.items():
        cable, peer = f"s-{node.name}", ("peer", "name", "eth1", "address", storage_mac(node), "netns", node.pid)
        run("ip", "link", "add", cable, "up", "master", "storage0", "type", "veth", *peer)
        node.sh("nft delete table inet platform 2>/dev/null || true")  # the first cluster's
        pve.add_vm(
            vmid,
            node.name,
            net0=f"virtio={node.mac},bridge=vmbr0,firewall=1",
            net1=f"virtio={storage_mac(node)},bridge=vmbr9,firewall=1",
            ipconfig0=f"ip={node.ip}/24" if node.name == "worker1" else "ip=dhcp",
            ipconfig1=f"ip={storage_ip(node)}/24",
            **DRIVE,
        )


def boot(pve, vmid, node):
    """Do the work of cloud-init, so that the machine has only what Proxmox hands it."""
    pve.boot(vmid)
    given = pve.vms[vmid]["cloud_init"]
    for device, mac in (("eth0", node.mac), ("eth1", storage_mac(node))):
        nic = given["nics"][mac]
        node.sh(f"ip -4 address flush {device}; ip address add {nic['ip']} dev {device}; ip link set {device} up")
        if "gw" in nic:
            node.run("ip", "route", "replace", "default", "via", nic["gw"])
        accepted = DirectApi(pve).accepted(node.name, device.replace("eth", "net"))
        if accepted is not None:
            enforce(node, accepted, device)
    node.write("/etc/resolv.conf", f"nameserver {given['nameserver'][0]}\nsearch {given['searchdomain'][0]}\n")


def test_k3s_gets_addresses_from_cloud_init_and_keeps_its_storage_nic_open(tmp_path):
    with closing(proxmox.Proxmox(9).start()) as pve:
        make_vms(pve)
        at_first = {vmid: dict(vm["config"]) for vmid, vm in pve.vms.items()}
        credentials = json.dumps({"day0_credentials": {"proxmox": proxmox.TOKEN}})

        def playbook(name, *options):
            description = DESCRIBED | {"platform": pve.platform | {"bridge": "vmbr0"}}
            return play(name, tmp_path, "-i", hosts.INVENTORY, "-e", credentials, *options, description=description)

        assert playbook("provision", "--skip-tags=verify").changed
        for vmid, node in NODES.items():
            boot(pve, vmid, node)
        hosts.use_resolver("10.0.0.2")
        again = playbook("provision")
        assert again.report["changes"] == []
        assert_ready(again, "security_groups.flow", "security_groups.between_nodes")

        master, worker, learned = NODES.values()
        outsider = hosts.plug("other-client", "10.0.0.98/24")
        worker.listen(*(port for port in (10250, CEPH) if not worker.reaches("::1", port)))
        assert master.sh("getent hosts worker1.k3s").split()[0] == learned.ip
        assert [machine.reaches(worker.ip, 10250) for machine in (master, learned, outsider)] == [True, True, False]
        assert [master.reaches(address, CEPH) for address in (storage_ip(worker), worker.ip)] == [True, False]

        playbook("teardown", "-eday0_force=true")  # the VMs are running
        assert {vmid: vm["config"] for vmid, vm in pve.vms.items()} == at_first
        assert DirectApi(pve)("GET", "/cluster/firewall/groups") == []

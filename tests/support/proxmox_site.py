"""A Proxmox as people have it, with the default cluster's VMs, for tests that run the providers against the double."""

from doubles import proxmox
from doubles.proxmox_guests import DRIVE
from support.clusters import cluster
from support.proxmox import DirectApi
from support.proxmox_packets import Packets

TOP, MASTER, WORKER = "/cluster/firewall", "/nodes/pve1/qemu/110", "/nodes/pve1/qemu/120"
CONTAINER, STORAGE_PEER = "/nodes/pve2/lxc/300", "172.16.0.9"
NUMBERS = {"master0": 10, "master1": 11, "master2": 12, "worker0": 20}


class Site:
    """Two hosts, and someone's container. Each VM came from the web form, and has a storage NIC and cloud-init."""

    def __init__(self, *release):
        self.pve = proxmox.Proxmox(*release).start()
        self.api = DirectApi(self.pve)
        self.packets = Packets(self.api)
        for name, number in NUMBERS.items():
            self.pve.add_vm(
                100 + number,
                name,
                net0=f"virtio=BC:24:11:00:00:{number},bridge=vmbr0,firewall=1",
                net1=f"virtio=BC:24:11:00:01:{number},bridge=vmbr9,firewall=1",
                ipconfig1=f"ip=172.16.0.{number}/24",
                **DRIVE,
            )
        line = "name=eth0,bridge=vmbr0,firewall=1,hwaddr=BC:24:11:00:03:00,ip=10.0.0.53/24,type=veth"
        self.pve.add_container(300, "pihole", "running", "pve2", net0=line)

    def close(self):
        self.pve.close()

    def description(self, **keys):
        description = cluster(platform=self.pve.platform, **{"security_groups": "proxmox", **keys})
        for node in description["nodes"]:
            del node["mac"]
            node["nic"] = "net0"
        return description

    def config(self, vmid):
        return self.pve.vms[vmid]["config"]

    def options(self, top, **values):
        self.api("PUT", f"{top}/firewall/options", **values)

    def rule(self, top, action="ACCEPT", **values):
        self.api("POST", f"{top}/firewall/rules", **{"type": "in", "action": action, "enable": 1, **values})

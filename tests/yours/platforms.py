"""The lab's substitutes for the platforms. Each starts one, changes the description, and returns the credentials."""

import json
import signal
import sys

from doubles import proxmox
from doubles.proxmox_guests import DRIVE
from lab import vcenter
from lab.openstack import servers
from lab.shell import STATE, spawn, wait_for
from support.proxmox import DirectApi

REQUEST, RESPONSE = STATE / "proxmox-wanted.json", STATE / "proxmox.json"


def forget(description, *keys):
    """Remove the keys of the nodes and the machine networks that hold names which only the real platform knows."""
    for entry in (*description.get("nodes", ()), *description["networks"]["machine"]):
        for key in keys:
            entry.pop(key, None)


def for_proxmox(description):
    forget(description, "vm", "nic")
    REQUEST.write_text(json.dumps(description))
    spawn("proxmox", sys.executable, "-m", "yours.platforms")
    wait_for("the Proxmox double", RESPONSE.exists)
    description["platform"] |= json.loads(RESPONSE.read_text())
    return {"proxmox": proxmox.TOKEN}


def serve_proxmox():
    description, double = json.loads(REQUEST.read_text()), proxmox.Proxmox(9).start()
    for vmid, node in enumerate(description.get("nodes", ()), 100):
        double.add_vm(vmid, node["name"], net0=f"virtio={node['mac'].upper()},bridge=vmbr0", **DRIVE)
    DirectApi(double)("PUT", "/cluster/firewall/options", enable=1)
    draft = RESPONSE.with_suffix(".draft")
    draft.write_text(json.dumps(double.platform | {"validate_certs": True}))
    draft.rename(RESPONSE)
    signal.pause()


def for_vsphere(description):
    forget(description, "vm", "nic", "failure_domain", "network")
    simulator = vcenter.VCenter()
    for node in description.get("nodes", ()):
        simulator.add_vm(node["name"], *node.get("bond_macs", [node["mac"]]))
    description["platform"] = simulator.platform
    return {"vsphere": vcenter.CREDENTIALS}


def for_openstack(description):
    forget(description, "port", "network")
    servers.start()
    description["platform"] = {
        "type": "openstack",
        "cloud": "member",
        "create_network": True,
        "external_network": "public",
    }
    for key in {"api_public", "ingress_public"} & description["endpoints"].keys():
        description["endpoints"][key] = "auto"
    if description.get("load_balancer", {}).get("provider") == "octavia":
        servers.start_octavia()
        description["load_balancer"]["driver"] = "ovn"
    return {}


SUBSTITUTES = {
    "proxmox": (for_proxmox, "our double of its API, with the datacenter's firewall on. It filters no packets"),
    "vsphere": (for_vsphere, "VMware's simulator, with one datacenter and port group"),
    "openstack": (
        for_openstack,
        "a real cloud without servers, in which the run makes the network. No node is rehearsed",
    ),
}

if __name__ == "__main__":
    serve_proxmox()

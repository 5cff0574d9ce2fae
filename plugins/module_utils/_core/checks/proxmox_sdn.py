"""Checks of DHCP from Proxmox's SDN, and of the network reload that applying SDN causes on every host."""

from __future__ import annotations

from ..findings import Check, CheckClass

VNET_NAME_INVALID = Check(
    "dhcp.vnet",
    CheckClass.ERROR,
    "With DHCP from Proxmox, `{subjects}` names a new vnet, and {name} is not a possible name for one.",
    "Choose 2 to 8 letters and digits that start with a letter and not with vmbr, or leave the key out.",
)
GATEWAY_MISSING = Check(
    "dhcp.gateway",
    CheckClass.ERROR,
    "The subnet {subjects} has no gateway, and Proxmox serves DHCP from the gateway's IP address.",
    "Set `networks.gateway`.",
)
NO_ROUTE_TO_VNET = Check(
    "dhcp.way_out",
    CheckClass.ADVICE,
    "Only the nodes' Proxmox host has a route to {subjects}, so no reply from outside reaches the nodes.",
    "Set `dhcp.snat: true`. Or add a route to that host on your router, and set `dhcp.snat: false`.",
)
LIMITED_OPTIONS = Check(
    "dhcp.limits",
    CheckClass.ADVICE,
    "On the vnet {subjects}, Proxmox hands out no host name, domain or NTP server, and one DNS server at most.",
    "Keep a PTR record for each node, or use another DHCP provider.",
)
HOST_FIREWALL_DROPS_DHCP = Check(
    "dhcp.host_firewall",
    CheckClass.UNSAFE,
    "The firewall of the host {subjects} has no rule that allows DHCP, so the nodes would get no lease.",
    "Allow udp/67 and DNS on the host's interface {vnet}. If another rule does that, set day0_force.",
)
VMS_ON_SEVERAL_HOSTS = Check(
    "dhcp.hosts",
    CheckClass.ERROR,
    "The vnet {subjects} is a separate bridge on each host, and the VMs are on {hosts}.",
    "Move the VMs to one host, or use another DHCP provider.",
)
MAPPING_NEEDS_RESTART = Check(
    "dhcp.restart",
    CheckClass.ADVICE,
    "{subjects} {subjects:is|are} running, and Proxmox reads a VM's mapping only when it starts the VM.",
    "Stop and start the VM. A reboot from inside is not enough.",
)
VNET_IN_USE = Check(
    "dhcp.in_use",
    CheckClass.ERROR,
    "The vnet {subjects} would be deleted, but guests still use it: {guests}.",
    "Delete or move those guests first.",
)

# Applying SDN.

OTHER_PENDING_CHANGES = Check(
    "dhcp.pending",
    CheckClass.ERROR,
    "Applying SDN would also apply someone else's pending changes: {subjects}.",
    "Have those changes applied or rolled back first.",
)
STAGED_INTERFACE_CHANGES = Check(
    "dhcp.pending",
    CheckClass.ERROR,
    "Applying SDN would also activate someone's staged changes to the network interfaces of {subjects}.",
    "Have those changes applied or reverted first, under System > Network.",
)
_INSTALL_DNSMASQ = "Run `apt install dnsmasq` and `systemctl disable --now dnsmasq` there."
DNSMASQ_MISSING = Check(
    "dhcp.dnsmasq",
    CheckClass.ERROR,
    "The package dnsmasq is missing on {subjects}, so the network reload would fail there.",
    _INSTALL_DNSMASQ,
)
DNSMASQ_UNKNOWN = Check(
    "dhcp.dnsmasq",
    CheckClass.ADVICE,
    "Proxmox on {subjects} is too old to tell whether the package dnsmasq is installed.",
    _INSTALL_DNSMASQ,
)
HOST_OFFLINE = Check(
    "dhcp.reload",
    CheckClass.ADVICE,
    "{subjects} {subjects:is|are} offline, and so {subjects:is|are} neither checked nor reloaded.",
    "Apply SDN again once the host is back.",
)
_LOOK_AT_THE_HOST = "Look at that host's task log and its network, remove the cause, and run again."
RELOAD_NOT_SEEN = Check(
    "dhcp.reload",
    CheckClass.ERROR,
    "The network reload on {subjects} never started, or the host no longer answers.",
    _LOOK_AT_THE_HOST,
)
RELOAD_FAILED = Check(
    "dhcp.reload",
    CheckClass.ERROR,
    "The network reload on {subjects} did not succeed (status: {status}).",
    _LOOK_AT_THE_HOST,
)
BRIDGE_NOT_UP = Check(
    "dhcp.reload",
    CheckClass.ERROR,
    "After the network reload, the status of the bridge {vnet} on {subjects} is {status}.",
    "Look at that host's SDN status, and run again.",
)

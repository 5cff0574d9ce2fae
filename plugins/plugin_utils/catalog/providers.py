"""The sections of a description, and the providers that each one takes."""

from __future__ import annotations

PROVIDERS = {
    "security_groups": ("openstack", "proxmox", "nsx", "nftables", "firewalld"),
    "dhcp": ("openstack", "proxmox", "nsx", "dnsmasq", "kea", "isc", "pfsense", "opnsense", "static"),
    "dns": ("designate", "dnsmasq", "bind", "rfc2136", "powerdns", "pfsense", "opnsense"),
    "load_balancer": ("haproxy",),
    "sysctls": ("host", "machine_config", "talos"),
}
HANDS_OFF = ("external", "none")
ON_A_HOST = ("dnsmasq", "kea", "isc", "bind", "haproxy")
PLATFORM_OF = {"openstack": "openstack", "proxmox": "proxmox"}

"""Documents this folder's modules. Run `make docs` after a change."""

from __future__ import annotations

from ..._core.module_docs import FILTERS_FACT, FactDoc, ModuleDoc
from .cloud_init import ProxmoxCloudInitProvider
from .firewall import ProxmoxFirewallProvider
from .nics import ProxmoxNicsProvider
from .rules_info import ProxmoxRulesInfoProvider
from .sdn import ProxmoxSdnProvider

MODULES = [
    ModuleDoc(
        name="proxmox_cloud_init",
        provider=ProxmoxCloudInitProvider,
        short_description="Keep a cluster's addresses in its Proxmox VMs' cloud-init settings",
        description=[
            "Writes each node's address, gateway, resolvers and search domains into the cloud-init settings of its "
            "Proxmox VE VM, or into the network settings of its container. O(state=absent) puts the earlier values "
            "back.",
            "After a change, cloud-init runs as on a first boot. So without O(force), a change to a VM that has been "
            "started before is refused, and a running VM or container is left alone.",
        ],
        version_added="0.2.0",
        requirements=["proxmoxer", "requests"],
        examples="""
            - name: Give a cluster's Proxmox VMs their addresses
              day0.network.proxmox_cloud_init:
                cluster: okd.example.com
                address: "{{ proxmox_address }}"
                user: day0@pve
                token_id: ansible
                token_secret: "{{ proxmox_token }}"
                nodes: [{name: master0, role: control_plane, addresses: [10.0.0.10]}]
                subnets: [{cidr: 10.0.0.0/24, gateway: 10.0.0.1}]
                nameservers: [10.0.0.2]
        """,
    ),
    ModuleDoc(
        name="proxmox_firewall",
        provider=ProxmoxFirewallProvider,
        short_description="Keep a cluster's security groups in Proxmox",
        description=[
            "Makes an ipset and a security group for each role in Proxmox VE, and turns on the firewall of each "
            "node's VM or container. The groups cover its NIC on the machine network, and its other NICs allow what "
            "they did before.",
            "The rules take effect only while the datacenter's firewall is on. See O(enable_datacenter).",
        ],
        version_added="0.1.0",
        requirements=["proxmoxer", "requests"],
        examples="""
            - name: Keep a cluster's security groups in Proxmox
              day0.network.proxmox_firewall:
                cluster: okd.example.com
                address: "{{ proxmox_address }}"
                user: day0@pve
                token_id: ansible
                token_secret: "{{ proxmox_token }}"
                nodes: [{name: master0, role: control_plane, addresses: [10.0.0.10]}]
                members: {control_plane: [10.0.0.10], worker: [10.0.0.20]}
                rules:
                  - {protocol: tcp, ports: [10250], sources: [control_plane], destinations: [control_plane, worker]}
                  - {protocol: tcp, ports: [22], sources: [10.0.0.1/32], destinations: [control_plane, worker]}
        """,
    ),
    ModuleDoc(
        name="proxmox_nics",
        provider=ProxmoxNicsProvider,
        short_description="Read and correct the NICs of a cluster's Proxmox VMs",
        description=[
            "Reads the MAC address of each node's NIC in Proxmox VE. A MAC, bridge or VLAN tag that differs from the "
            "options is set on a stopped VM, and reported as a warning on a running one.",
            "Also reads the addresses that cloud-init gives a VM, or Proxmox a container. A node may be either.",
        ],
        version_added="0.1.0",
        requirements=["proxmoxer", "requests"],
        examples="""
            - name: Read and correct the NICs of a cluster's Proxmox VMs
              day0.network.proxmox_nics:
                cluster: okd.example.com
                address: "{{ proxmox_address }}"
                user: day0@pve
                token_id: ansible
                token_secret: "{{ proxmox_token }}"
                nodes: [{name: master0, role: control_plane, addresses: [10.0.0.10]}]
                bridge: vmbr0
                vlan: 10
        """,
        facts=[
            FactDoc(
                "nodes",
                "By the node's name, the C(mac) that its NIC had before this run. Where Proxmox gives it addresses, "
                "also those as C(ip), and as C(static) whether it needs no other from DHCP.",
                returned="when a VM was found",
                sample={"master0": {"mac": "52:54:00:00:00:10"}},
            ),
        ],
    ),
    ModuleDoc(
        name="proxmox_rules_info",
        provider=ProxmoxRulesInfoProvider,
        short_description="Read the active rules on a cluster's Proxmox VMs",
        description=[
            "Reads the Proxmox VE firewall rules that apply to each node's NIC, whoever made them. It changes nothing.",
        ],
        version_added="0.1.0",
        requirements=["proxmoxer", "requests"],
        examples="""
            - name: Read the active rules on a cluster's Proxmox VMs
              day0.network.proxmox_rules_info:
                cluster: okd.example.com
                address: "{{ proxmox_address }}"
                user: day0@pve
                token_id: ansible
                token_secret: "{{ proxmox_token }}"
                nodes: [{name: master0, addresses: [10.0.0.10]}]
              register: rules
        """,
        facts=[
            FILTERS_FACT,
        ],
    ),
    ModuleDoc(
        name="proxmox_sdn",
        provider=ProxmoxSdnProvider,
        short_description="Keep a cluster's DHCP reservations in Proxmox SDN",
        description=[
            "Makes a simple zone with DHCP in Proxmox VE's SDN, with a vnet, its subnets and an address mapping for "
            "each node.",
            "It never applies SDN changes that someone else has left pending, nor a host's staged network changes.",
            "Applying reloads the network of every host. Each needs the package C(dnsmasq), and a reload that fails "
            "is an error.",
        ],
        version_added="0.1.0",
        requirements=["proxmoxer", "requests"],
        examples="""
            - name: Keep a cluster's DHCP reservations in Proxmox SDN
              day0.network.proxmox_sdn:
                cluster: okd.example.com
                address: "{{ proxmox_address }}"
                user: day0@pve
                token_id: ansible
                token_secret: "{{ proxmox_token }}"
                nodes: [{name: master0, role: control_plane, addresses: [10.0.0.10]}]
                subnets: [{cidr: 10.0.0.0/24, gateway: 10.0.0.1}]
        """,
    ),
]

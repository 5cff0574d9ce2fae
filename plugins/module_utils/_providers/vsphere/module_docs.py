"""Documents the module vsphere_vms. Run `make docs` after a change."""

from __future__ import annotations

from ..._core.module_docs import FactDoc, ModuleDoc
from .vms import VsphereVmsProvider

MODULES = [
    ModuleDoc(
        name="vsphere_vms",
        provider=VsphereVmsProvider,
        short_description="Prepare the network settings of a cluster's vSphere VMs",
        description=[
            "Reads or pins the MAC address of each node's VM and sets C(disk.EnableUUID). On request it writes the "
            "kernel arguments that give a CoreOS node its fixed address.",
            "It does not change switches or port groups. O(state=absent) leaves MACs and C(disk.EnableUUID) as they "
            "are.",
        ],
        version_added="0.1.0",
        requirements=["pyvmomi"],
        examples="""
            - name: Prepare the network settings of a cluster's vSphere VMs
              day0.network.vsphere_vms:
                cluster: okd.example.com
                address: "{{ vcenter_address }}"
                username: "{{ vcenter_username }}"
                password: "{{ vcenter_password }}"
                nodes: [{name: master0, role: control_plane, addresses: [10.0.0.10]}]
                static: true
                subnets: [{cidr: 10.0.0.0/24, gateway: 10.0.0.1}]
                nameservers: [10.0.0.2]
        """,
        facts=[
            FactDoc(
                "nodes",
                "The MAC that each node's NIC had before this run and its VM's instance UUID, by the node's name.",
                returned="when a VM was found",
                sample={"master0": {"mac": "00:50:56:00:00:10", "vm_id": "5012b7a1-63d4-4c6e-9a0f-1c2d3e4f5a6b"}},
            ),
            FactDoc(
                "esxi_hosts",
                "The names of the ESXi hosts in the datacenters.",
                returned="when the VMs were looked for",
                type="list",
                elements="str",
            ),
        ],
    ),
]

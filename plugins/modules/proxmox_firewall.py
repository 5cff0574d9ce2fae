#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: proxmox_firewall
short_description: Keep a cluster's security groups in Proxmox
description:
  - Makes an ipset and a group for each role, and turns on each VM's firewall.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.proxmox
  - day0.network._options.tls
  - day0.network._options.vms
  - day0.network._options.rules
options:
  members:
    description: The nodes' addresses, by role.
    type: dict
    default: {}
  shared_addresses:
    description: VIPs and ranges that any node may send from, for VMs with an IP filter.
    type: list
    elements: str
    default: []
  admin:
    description: Where administrators connect from.
    type: list
    elements: str
    default: []
  bridge:
    description: Picks the NIC, where a VM has several.
    type: str
  enable_datacenter:
    description: Turn on the datacenter's firewall, once the controller is sure to keep its access.
    type: bool
    default: false
"""

EXAMPLES = r"""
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
"""

RETURN = r"""
changes:
  description: The C(action), C(kind) and C(name) of each change that was made, or would be.
  returned: always
  type: list
  elements: dict
findings:
  description: Faults and warnings, shaped as in C(report.json).
  returned: always
  type: list
  elements: dict
"""

from ..module_utils.module import run_module
from ..module_utils.proxmox.firewall import Firewall

PROVIDER = Firewall


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

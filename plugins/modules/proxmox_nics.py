#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: proxmox_nics
short_description: Read and correct the NICs of a cluster's Proxmox VMs
description:
  - Reads each MAC. A MAC, bridge or VLAN that differs is set on a stopped VM, and reported on a running one.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.proxmox
  - day0.network._options.tls
  - day0.network._options.vms
options:
  bridge:
    description: The bridge.
    type: str
  vlan:
    description: The VLAN tag.
    type: int
  optional:
    description: Without credentials, skip the work and say so.
    type: bool
    default: false
"""

EXAMPLES = r"""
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
from ..module_utils.proxmox.nics import Nics

PROVIDER = Nics


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

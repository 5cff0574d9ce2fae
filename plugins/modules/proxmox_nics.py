#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from module_utils/_providers/proxmox/module_docs.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: proxmox_nics
short_description: Read and correct the NICs of a cluster's Proxmox VMs
description:
  - >-
    Reads the MAC address of each node's NIC in Proxmox VE. A MAC, bridge or VLAN tag that
    differs from the options is set on a stopped VM, and reported as a warning on a running
    one.
  - >-
    Also reads the addresses that cloud-init gives a VM, or Proxmox a container. A node may
    be either.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
requirements:
  - proxmoxer
  - requests
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.tls_options
  - day0.network._options.optional_credentials_options
  - day0.network._options.proxmox_connection_options
  - day0.network._options.proxmox_nodes_arguments
  - day0.network._options.proxmox_node_networks_arguments
options:
  bridge:
    description: The bridge or vnet that the NICs should be on, such as V(vmbr0).
    type: str
  vlan:
    description: The VLAN tag that the NICs should have, such as V(10).
    type: int
  untagged:
    description: >-
      Whether to take any VLAN tag and trunks off the NICs, whatever O(vlan) says. Proxmox
      starts no VM that has one on a vnet that is not VLAN-aware.
    type: bool
    default: false
    version_added: 0.2.0
  subnets:
    description: The machine networks. Only the addresses that lie in one of them are returned.
    type: list
    elements: dict
    default: []
    version_added: 0.2.0
    suboptions:
      cidr:
        description: The subnet's address range, such as V(192.0.2.0/24).
        type: str
        required: true
      gateway:
        description: The address of the subnet's default router, such as V(192.0.2.1).
        type: str
  address_check:
    description: >-
      V(compare) warns of an address or a gateway that differs from O(nodes) and O(subnets).
      V(require) also warns where Proxmox gives a node no fixed address. V(none) does neither.
    type: str
    choices:
      - none
      - compare
      - require
    default: compare
    version_added: 0.2.0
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
  description: >-
    The changes that were made, in a failed run too, or in check mode those that would be.
    Each has an C(action), which is V(create), V(update) or V(delete), and the C(kind) and
    C(name) of the object.
  returned: always
  type: list
  elements: dict
not_written:
  description: >-
    The changes that a failure left undone, in the same form as RV(changes). The next run
    tries them again.
  returned: always
  type: list
  elements: dict
  version_added: 0.2.0
confirmed:
  description: >-
    Whether RV(changes) is certain. It is V(false) if a write failed and nothing could be
    read afterwards. RV(changes) then lists all that was attempted.
  returned: always
  type: bool
  version_added: 0.2.0
findings:
  description:
    - >-
      The errors and warnings. Each has a C(check), which is its code, a C(status) such as
      V(fail) or V(warn), a C(subject), a C(message) and a C(fix). The task fails if any has
      the status V(fail).
    - >-
      For programs, C(subjects) lists every name that the finding is about, and C(fields)
      holds the other values in its message. C(id) tells apart the checks that share a code,
      and may differ between releases.
  returned: always
  type: list
  elements: dict
facts:
  description: What the module read from the platform.
  returned: always
  type: dict
  contains:
    nodes:
      description: >-
        By the node's name, the C(mac) that its NIC had before this run. Where Proxmox gives
        it addresses, also those as C(ip), and as C(static) whether it needs no other from
        DHCP.
      returned: when a VM was found
      type: dict
      sample:
        master0:
          mac: '52:54:00:00:00:10'
"""

from ..module_utils._core.module import run_module
from ..module_utils._providers.proxmox.nics import ProxmoxNicsProvider

PROVIDER = ProxmoxNicsProvider


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

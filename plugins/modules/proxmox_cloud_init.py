#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from module_utils/_providers/proxmox/module_docs.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: proxmox_cloud_init
short_description: Keep a cluster's addresses in its Proxmox VMs' cloud-init settings
description:
  - >-
    Writes each node's address, gateway, resolvers and search domains into the cloud-init
    settings of its Proxmox VE VM, or into the network settings of its container. O(state=absent)
    puts the earlier values back.
  - >-
    After a change, cloud-init runs as on a first boot. So without O(force), a change to a
    VM that has been started before is refused, and a running VM or container is left alone.
version_added: 0.2.0
author: The day0.network authors (!UNKNOWN)
requirements:
  - proxmoxer
  - requests
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.tls_options
  - day0.network._options.proxmox_connection_options
  - day0.network._options.proxmox_nodes_arguments
  - day0.network._options.proxmox_guest_arguments
  - day0.network._options.proxmox_node_networks_arguments
options:
  vlan:
    description: >-
      The VLAN tag of the machine network, such as V(10). Only a guest on the same bridge
      and VLAN can be in the way of an address. The default is the tag that the node's NIC
      has.
    type: int
  subnets:
    description: The machine networks. They give each address its prefix length and gateway.
    type: list
    elements: dict
    default: []
    suboptions:
      cidr:
        description: The subnet's address range, such as V(192.0.2.0/24).
        type: str
        required: true
      gateway:
        description: The address of the subnet's default router, such as V(192.0.2.1).
        type: str
  nameservers:
    description: >-
      The addresses of DNS resolvers, such as V([192.0.2.2]). Without any, each VM keeps its
      setting.
    type: list
    elements: str
    default: []
  search:
    description: >-
      The DNS search domains, such as V([example.com]). Without any, each VM keeps its setting.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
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
confirmed:
  description: >-
    Whether RV(changes) is certain. It is V(false) if a write failed and nothing could be
    read afterwards. RV(changes) then lists all that was attempted.
  returned: always
  type: bool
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
"""

from ..module_utils._core.module import run_module
from ..module_utils._providers.proxmox.cloud_init import ProxmoxCloudInitProvider

PROVIDER = ProxmoxCloudInitProvider


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

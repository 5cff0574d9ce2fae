#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from module_utils/_providers/proxmox/module_docs.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: proxmox_firewall
short_description: Keep a cluster's security groups in Proxmox
description:
  - >-
    Makes an ipset and a security group for each role in Proxmox VE, and turns on the firewall
    of each node's VM or container. The groups cover its NIC on the machine network, and its
    other NICs allow what they did before.
  - >-
    The rules take effect only while the datacenter's firewall is on. See O(enable_datacenter).
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
requirements:
  - proxmoxer
  - requests
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.tls_options
  - day0.network._options.rules_arguments
  - day0.network._options.members_arguments
  - day0.network._options.proxmox_connection_options
  - day0.network._options.proxmox_nodes_arguments
  - day0.network._options.proxmox_guest_arguments
  - day0.network._options.proxmox_node_networks_arguments
options:
  vlan:
    description: >-
      The VLAN tag of the machine network, such as V(10). With O(bridge), it tells a node's
      VM from someone else's that has the same name. This module moves no NIC.
    type: int
    version_added: 0.2.0
  etcd_nodes:
    description: >-
      The names of those in O(nodes) that get the group of the role V(etcd) too, beside their
      own role's.
    type: list
    elements: str
    default: []
    version_added: 0.2.0
  shared_addresses:
    description: >-
      The virtual addresses and ranges that any node may send from, such as the API's VIP.
      They matter only for VMs that have an IP filter.
    type: list
    elements: str
    default: []
  admin:
    description: >-
      The ranges that administrators connect from, such as V([198.51.100.0/24]). The module
      needs them before it starts to filter a running VM, or turns on the datacenter's firewall.
    type: list
    elements: str
    default: []
  only_if_active:
    description: >-
      Whether to write nothing while the datacenter's firewall is off. Rules that the cluster
      already has are still maintained.
    type: bool
    default: false
    version_added: 0.2.0
  enable_datacenter:
    description:
      - >-
        Whether to turn on the datacenter's firewall. Its input policy becomes C(ACCEPT),
        so the hosts stay open. O(admin) must hold the address of the machine that runs the
        module, and is added to the C(management) ipset.
      - None of this is undone by O(state=absent).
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
"""

from ..module_utils._core.module import run_module
from ..module_utils._providers.proxmox.firewall import ProxmoxFirewallProvider

PROVIDER = ProxmoxFirewallProvider


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

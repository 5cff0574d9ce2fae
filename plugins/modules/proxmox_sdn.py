#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from module_utils/_providers/proxmox/module_docs.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: proxmox_sdn
short_description: Keep a cluster's DHCP reservations in Proxmox SDN
description:
  - >-
    Makes a simple zone with DHCP in Proxmox VE's SDN, with a vnet, its subnets and an address
    mapping for each node.
  - >-
    It never applies SDN changes that someone else has left pending, nor a host's staged network
    changes.
  - >-
    Applying reloads the network of every host. Each needs the package C(dnsmasq), and a reload
    that fails is an error.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
requirements:
  - proxmoxer
  - requests
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.tls_options
  - day0.network._options.proxmox_connection_options
  - day0.network._options.proxmox_nodes_arguments
options:
  bridge:
    description: The name of the vnet to make. The default is derived from the cluster's name.
    type: str
  subnets:
    description: The subnets to make in the vnet.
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
      The addresses of DNS resolvers, such as V([192.0.2.2]). Each subnet hands out the first
      of its family.
    type: list
    elements: str
    default: []
  mtu:
    description: The MTU of the zone, such as V(1450).
    type: int
  pool:
    description: >-
      The first and last address of the range from which Proxmox assigns addresses itself,
      such as V([192.0.2.200, 192.0.2.250]). The default is the longest run of addresses that
      no node has.
    type: list
    elements: str
    default: []
  keep_free:
    description: Addresses to keep out of the default for O(pool), in addition to those of
      the nodes.
    type: list
    elements: str
    default: []
  snat:
    description: >-
      Whether the host masquerades what leaves the vnet. Set V(false) if your router has a
      route to the vnet. If it is not set, each subnet keeps its setting, and one without
      masquerading gets a warning.
    type: bool
    version_added: 0.2.0
"""

EXAMPLES = r"""
- name: Keep a cluster's DHCP reservations in Proxmox SDN
  day0.network.proxmox_sdn:
    cluster: okd.example.com
    address: "{{ proxmox_address }}"
    user: day0@pve
    token_id: ansible
    token_secret: "{{ proxmox_token }}"
    nodes: [{name: master0, role: control_plane, addresses: [10.0.0.10]}]
    subnets: [{cidr: 10.0.0.0/24, gateway: 10.0.0.1}]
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
from ..module_utils._providers.proxmox.sdn import ProxmoxSdnProvider

PROVIDER = ProxmoxSdnProvider


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: proxmox_sdn
short_description: Keep a cluster's DHCP reservations in Proxmox SDN
description:
  - Makes a simple zone, a vnet, its subnets and a mapping for each node. Never applies others' pending changes.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.proxmox
  - day0.network._options.tls
  - day0.network._options.vms
options:
  subnets:
    description: The machine networks.
    type: list
    elements: dict
    default: []
    suboptions:
      cidr:
        description: The range.
        type: str
        required: true
      gateway:
        description: Its router.
        type: str
  nameservers:
    description: The resolvers.
    type: list
    elements: str
    default: []
  mtu:
    description: The MTU.
    type: int
  pool:
    description: The first and last address of Proxmox's own range. The default is the longest free run.
    type: list
    elements: str
    default: []
  bridge:
    description: The vnet's name. The default comes from the cluster's name.
    type: str
  keep_free:
    description: More addresses to keep out of that range.
    type: list
    elements: str
    default: []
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
from ..module_utils.proxmox.sdn import Sdn

PROVIDER = Sdn


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

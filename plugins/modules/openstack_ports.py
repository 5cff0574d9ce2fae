#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: openstack_ports
short_description: Keep a cluster's ports in OpenStack
description:
  - Makes a port for each node and VIP, floating addresses, and on request the network, subnets and router.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.openstack
options:
  ports:
    description: The ports.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The node's name.
        type: str
        required: true
      role:
        description: The node's role, or V(vip) for an address that the nodes share.
        type: str
        required: true
      addresses:
        description: Neutron assigns those left out.
        type: list
        elements: str
        default: []
      mac:
        description: Neutron assigns one if it is left out.
        type: str
      port:
        description: The name or id of an existing port to use instead. It is never deleted.
        type: str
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
      network:
        description: Its network, if not O(network).
        type: str
  public:
    description: Floating addresses.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: What it is for, such as V(api).
        type: str
        required: true
      address:
        description: One that the project has, or V(auto) to allocate one.
        type: str
        default: auto
      target:
        description: A fixed address, or a node's name.
        type: str
        required: true
  network:
    description: Name or id. The default is the network that has the subnets.
    type: str
  subnet:
    description: Name or id of the first subnet, where several share its range.
    type: str
  external_network:
    description: Where floating addresses and the router's uplink come from.
    type: str
  create_network:
    description: Make the network, subnets and router.
    type: bool
    default: false
  join_groups:
    description: Put new ports in the groups of M(day0.network.openstack_security_groups).
    type: bool
    default: false
  pod_networks:
    description: The pod networks.
    type: list
    elements: str
    default: []
  pods_are_routed:
    description: Let the nodes send from the pod networks.
    type: bool
    default: false
  nameservers:
    description: What the subnets should hand out.
    type: list
    elements: str
    default: []
  keep_free:
    description: More addresses to keep out of a new subnet's allocation pool.
    type: list
    elements: str
    default: []
  ntp:
    description: IPv4 addresses of time servers. A port hands out the first.
    type: list
    elements: str
    default: []
  mtu:
    description: The network's MTU.
    type: int
"""

EXAMPLES = r"""
- name: Keep a cluster's ports in OpenStack
  day0.network.openstack_ports:
    cluster: okd.example.com
    cloud: member
    create_network: true
    subnets: [{cidr: 10.0.0.0/24}]
    ports:
      - {name: master0, role: control_plane, addresses: [10.0.0.10]}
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
facts:
  description: The ids and addresses that the cloud assigned, shaped as C(resources) in C(report.json).
  returned: always
  type: dict
"""

from ..module_utils.module import run_module
from ..module_utils.openstack.ports import Ports

PROVIDER = Ports


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from module_utils/_providers/openstack/module_docs.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: openstack_ports
short_description: Keep a cluster's ports in OpenStack
description:
  - >-
    Makes a Neutron port for each node and each virtual address (VIP), and attaches floating
    addresses. On request it also makes the network, its subnets and a router.
  - It does not create servers. Boot them from the ports whose ids it returns.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
requirements:
  - openstacksdk
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.open_stack_cloud_options
  - day0.network._options.infra_id_arguments
  - day0.network._options.neutron_subnets_arguments
  - day0.network._options.floating_arguments
options:
  ports:
    description: The ports of the cluster, one for each node and one for each VIP.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The name of the node or the VIP, such as V(master0) or V(api).
        type: str
        required: true
      role:
        description: >-
          The node's role, such as V(control_plane) or V(worker). Use V(vip) for an address
          that the nodes share. Use V(pool) for a range that they share, and name it by that
          range, as in V(192.0.2.200-192.0.2.250).
        type: str
        required: true
      addresses:
        description: >-
          The port's fixed addresses, such as V([192.0.2.10]). Neutron assigns those that
          you leave out.
        type: list
        elements: str
        default: []
      mac:
        description: The port's MAC address. Neutron assigns one if you leave it out.
        type: str
      port:
        description: >-
          The name or id of an existing port to use instead of a new one. That port is never
          deleted.
        type: str
      etcd:
        description: Whether the port joins the group of the role V(etcd) too.
        type: bool
        default: false
        version_added: 0.2.0
  external_network:
    description: >-
      The name or id of the network that floating addresses and a new router's uplink come
      from. Floating addresses need it only if the cloud has several external networks.
    type: str
  balancer_addresses:
    description: >-
      The addresses of M(day0.network.octavia_listeners). No port keeps one, and a floating
      address for one is only allocated here.
    type: list
    elements: str
    default: []
    version_added: 0.2.0
  join_groups:
    description: >-
      Whether to put new ports in the groups of M(day0.network.openstack_security_groups),
      which must run first.
    type: bool
    default: false
  pod_networks:
    description: >-
      The ranges that pods get their addresses from, such as V([10.128.0.0/14]). O(pods_are_routed)
      says whether the nodes may send from them.
    type: list
    elements: str
    default: []
  pods_are_routed:
    description: >-
      Whether to allow O(pod_networks) as address pairs on the nodes' ports. A CNI that routes
      pod traffic without a tunnel needs this.
    type: bool
    default: false
  nameservers:
    description: >-
      The addresses of the DNS resolvers that the subnets should hand out, such as V([192.0.2.2]).
    type: list
    elements: str
    default: []
  keep_free:
    description: >-
      Addresses to keep out of a new subnet's allocation pool, in addition to those of O(ports).
    type: list
    elements: str
    default: []
  ntp:
    description: The IPv4 addresses of time servers. Each node's port hands out the first
      one by DHCP.
    type: list
    elements: str
    default: []
  mtu:
    description: >-
      The MTU that the nodes need, such as V(1450). A new network gets it, and an existing
      one is checked against it.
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
  description: >-
    The ids and addresses that the cloud assigned. In check mode, what does not exist yet
    is left out.
  returned: always
  type: dict
  contains:
    ports:
      description: The id of each port by its name, to boot the servers from.
      returned: when O(state=present)
      type: dict
      sample:
        master0: 6f1c9a52-0d3e-4b7a-8c21-5e9f3a7b1d04
    nodes:
      description: The addresses and the MAC of each port, by its name.
      returned: when O(state=present)
      type: dict
      sample:
        master0:
          ip:
            - 192.0.2.10
          mac: fa:16:3e:00:00:10
    subnets:
      description: The id of each of O(subnets), by its range.
      returned: when O(state=present)
      type: dict
      sample:
        192.0.2.0/24: 0b7e5c1d-4a2f-4c8e-9d36-1f5a7c9e2b48
      version_added: 0.2.0
    public:
      description: The floating addresses that were allocated for V(auto), by their name in
        O(public).
      returned: when O(state=present)
      type: dict
      sample:
        api: 198.51.100.7
"""

from ..module_utils._core.module import run_module
from ..module_utils._providers.openstack.ports import NeutronPortsProvider

PROVIDER = NeutronPortsProvider


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

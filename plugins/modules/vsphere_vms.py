#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vsphere_vms
short_description: Prepare the network settings of a cluster's vSphere VMs
description:
  - Reads or pins the MAC address of each node's VM and sets C(disk.EnableUUID). On request it writes the kernel
    arguments that give a CoreOS node its fixed address.
  - It does not change switches or port groups. O(state=absent) leaves MACs and C(disk.EnableUUID) as they are.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.tls
  - day0.network._options.vms
options:
  address:
    description: The host name or address of vCenter, such as V(vcenter.example.com). The default is E(VMWARE_HOST).
    type: str
  port:
    description: The TCP port of vCenter's API. The default is E(VMWARE_PORT), or else 443.
    type: int
  username:
    description: The user to log in as, such as V(day0@vsphere.local). The default is E(VMWARE_USER).
    type: str
  password:
    description: The password of the user that O(username) names. The default is E(VMWARE_PASSWORD).
    type: str
  datacenter:
    description: The name or path of the datacenter in which to look for VMs and networks. The default is all of them.
    type: str
  folder:
    description: >-
      The folder in which to look for the VMs, as a full path such as V(/dc1/vm/okd), or as a path below the
      datacenter's C(vm) folder such as V(okd).
    type: str
  network:
    description: >-
      The name or path of the port group that the NICs should be on. A NIC on another one is reported, not moved.
    type: str
  static:
    description: >-
      Whether to give each VM kernel arguments for its fixed addresses, for a network without DHCP. They are made from
      O(nodes), O(subnets) and O(nameservers).
    type: bool
    default: false
  subnets:
    description: The networks that the nodes' addresses are in. They give the kernel arguments their netmask and router.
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
    description: The addresses of the DNS resolvers to put into the kernel arguments, such as V([192.0.2.2]).
    type: list
    elements: str
    default: []
  mtu:
    description: The MTU that the nodes will use, such as V(9000). The switch's MTU is checked against it.
    type: int
  tunnel_port:
    description: >-
      The UDP port of the cluster's overlay network, such as V(4789). The module warns if it clashes with NSX.
    type: int
  offload_is_suspect:
    description: >-
      Whether to warn of VMs whose vmxnet3 NIC may lose tunnel packets to its offload. Set it for a VXLAN overlay whose
      nodes do not turn that offload off.
    type: bool
    default: false
  optional:
    description: >-
      Whether missing credentials are acceptable. If V(true), the module then does nothing, and returns a finding with
      the status C(skipped).
    type: bool
    default: false
requirements:
  - pyvmomi
"""

EXAMPLES = r"""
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
"""

RETURN = r"""
changes:
  description: >-
    The changes that were made, in a failed run too, or in check mode those that would be. Each has an C(action), which
    is V(create), V(update) or V(delete), and the C(kind) and C(name) of the object.
  returned: always
  type: list
  elements: dict
not_written:
  description: The changes that a failure left undone, in the same form as RV(changes). The next run tries them again.
  returned: always
  type: list
  elements: dict
  version_added: 0.2.0
confirmed:
  description: >-
    Whether RV(changes) is certain. It is V(false) if a write failed and nothing could be read afterwards. RV(changes)
    then lists all that was attempted.
  returned: always
  type: bool
  version_added: 0.2.0
findings:
  description: >-
    The faults and warnings. Each has a C(check), which is its code, a C(status) such as V(fail) or V(warn), a
    C(subject), a C(message) and a C(fix). The task fails if any has the status V(fail).
  returned: always
  type: list
  elements: dict
facts:
  description: What the module read from the platform.
  returned: always
  type: dict
  contains:
    nodes:
      description: The MAC that each node's NIC had before this run and its VM's instance UUID, by the node's name.
      returned: when a VM was found
      type: dict
      sample: {master0: {mac: "00:50:56:00:00:10", vm_id: 5012b7a1-63d4-4c6e-9a0f-1c2d3e4f5a6b}}
    esxi_hosts:
      description: The names of the ESXi hosts in the datacenter.
      returned: when the VMs were looked for
      type: list
      elements: str
"""

from ..module_utils.module import run_module
from ..module_utils.vmware.vms import Vms

PROVIDER = Vms


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

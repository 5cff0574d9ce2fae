#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from module_utils/_providers/vsphere/module_docs.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: vsphere_vms
short_description: Prepare the network settings of a cluster's vSphere VMs
description:
  - >-
    Reads or pins the MAC address of each node's VM and sets C(disk.EnableUUID). On request
    it writes the kernel arguments that give a CoreOS node its fixed address.
  - >-
    It does not change switches or port groups. O(state=absent) leaves MACs and C(disk.EnableUUID)
    as they are.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
requirements:
  - pyvmomi
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.tls_options
  - day0.network._options.optional_credentials_options
options:
  address:
    description: >-
      The host name or address of vCenter, such as V(vcenter.example.com). The default is
      E(VMWARE_HOST).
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
    description: >-
      The name or path of the datacenter in which to look for VMs and networks. The default
      is all of them.
    type: str
  folder:
    description: >-
      The folder in which to look for the VMs, as a full path such as V(/dc1/vm/okd), or as
      a path below the datacenter's C(vm) folder such as V(okd).
    type: str
  network:
    description: >-
      The name or path of the port group that the NICs should be on. A NIC on another one
      is reported, not moved.
    type: str
  failure_domains:
    description: >-
      The places in which to look for the VMs, if there are several. A name that two VMs have
      there is an error. O(state=absent) cleans the vCenter of each.
    type: list
    elements: dict
    default: []
    version_added: 0.2.0
    suboptions:
      name:
        description: The name by which a node and the findings refer to it, such as V(east).
        type: str
        required: true
      address:
        description: The host name or address of its vCenter. The default is O(address).
        type: str
      port:
        description: The TCP port of that vCenter's API. The default is O(port).
        type: int
      datacenter:
        description: The name or path of its datacenter. The default is O(datacenter).
        type: str
      folder:
        description: The folder that holds its VMs, written as for O(folder), which is the
          default.
        type: str
      networks:
        description: >-
          The port groups that a node's NIC may be on, the main one first. The default is
          O(network).
        type: list
        elements: str
        default: []
  vcenters:
    description: The credentials of those vCenters that do not take O(username) and O(password).
    type: list
    elements: dict
    default: []
    version_added: 0.2.0
    suboptions:
      address:
        description: The vCenter's host name or address, as O(failure_domains) has it.
        type: str
        required: true
      username:
        description: The user to log in as there. The default is O(username).
        type: str
      password:
        description: The password of that user. The default is O(password).
        type: str
  nodes:
    description: The cluster's nodes, each of which is a VM. The module does not create VMs.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The node's host name, such as V(master0).
        type: str
        required: true
      role:
        description: >-
          The node's role in the cluster, such as V(worker). With V(other), C(disk.EnableUUID)
          is not set.
        type: str
      vm:
        description: The name or id of the node's VM. The default is the node's name.
        type: str
      nic:
        description: >-
          The NIC that is on the machine network, such as V(ethernet1). It is needed only
          if the VM has several, and neither the MAC nor the network picks one.
        type: str
      mac:
        description: >-
          The MAC address that this NIC has or should have, in lower case, such as V(00:50:56:00:00:10).
        type: str
      addresses:
        description: The node's IP addresses, without prefix lengths, such as V([192.0.2.10]).
        type: list
        elements: str
        default: []
      failure_domain:
        description: >-
          The name of the one among O(failure_domains) in which to look for the VM. The default
          is all.
        type: str
        version_added: 0.2.0
      network:
        description: >-
          The port group that this node's NIC should be on, in place of its failure domain's
          or O(network).
        type: str
        version_added: 0.2.0
      bond_macs:
        description: The MACs of the VM's NICs that the kernel arguments join in a bond, in
          lower case.
        type: list
        elements: str
        default: []
        version_added: 0.2.0
      node_vlan:
        description: >-
          The VLAN with which the node tags its own frames, such as V(30). Its port group
          must be a trunk.
        type: int
        version_added: 0.2.0
      vlan_parent:
        description: >-
          The name that the node's system gives its NIC, such as V(ens192). A VLAN that is
          not on a bond needs it.
        type: str
        version_added: 0.2.0
  static:
    description: >-
      Whether to give each VM kernel arguments for its fixed addresses, for a network without
      DHCP. They are made from O(nodes), O(subnets) and O(nameservers).
    type: bool
    default: false
  reads_kernel_arguments:
    description: >-
      Whether the nodes' system reads those kernel arguments, as CoreOS from the OVA does.
      If it does not, removing them takes no address from a node.
    type: bool
    default: true
    version_added: 0.3.0
  subnets:
    description: >-
      The networks that the nodes' addresses are in. They give the kernel arguments their
      netmask and router.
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
      The addresses of the DNS resolvers to put into the kernel arguments, such as V([192.0.2.2]).
    type: list
    elements: str
    default: []
  mtu:
    description: >-
      The MTU that the nodes will use, such as V(9000). The switch's MTU is checked against
      it.
    type: int
  bonding:
    description: >-
      The kernel's options for the nodes' bonds, such as C({mode: 802.3ad, lacp_rate: fast}).
      Unless they are given here, C(mode) is V(active-backup) and C(miimon) is V(100).
    type: dict
    default: {}
    version_added: 0.2.0
  tunnel_port:
    description: >-
      The UDP port of the cluster's overlay network, such as V(4789). The module warns if
      it clashes with NSX.
    type: int
  offload_is_suspect:
    description: >-
      Whether to warn of VMs whose vmxnet3 NIC may lose tunnel packets to its offload. Set
      it for a VXLAN overlay whose nodes do not turn that offload off.
    type: bool
    default: false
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
        The MAC that each node's NIC had before this run and its VM's instance UUID, by the
        node's name.
      returned: when a VM was found
      type: dict
      sample:
        master0:
          mac: 00:50:56:00:00:10
          vm_id: 5012b7a1-63d4-4c6e-9a0f-1c2d3e4f5a6b
    esxi_hosts:
      description: The names of the ESXi hosts in the datacenters.
      returned: when the VMs were looked for
      type: list
      elements: str
"""

from ..module_utils._core.module import run_module
from ..module_utils._providers.vsphere.vms import VsphereVmsProvider

PROVIDER = VsphereVmsProvider


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

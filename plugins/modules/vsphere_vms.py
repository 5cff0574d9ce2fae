#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vsphere_vms
short_description: Prepare the network settings of a cluster's vSphere VMs
description:
  - Reads or pins each MAC, sets C(disk.EnableUUID), and on request writes kernel arguments for fixed addresses.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.tls
  - day0.network._options.vms
options:
  address:
    description: vCenter's host. The default is E(VMWARE_HOST).
    type: str
  port:
    description: Its port. The default is E(VMWARE_PORT), else 443.
    type: int
  username:
    description: The user. The default is E(VMWARE_USER).
    type: str
  password:
    description: Its password. The default is E(VMWARE_PASSWORD).
    type: str
  datacenter:
    description: Where to look for VMs and networks.
    type: str
  folder:
    description: The VMs' folder, as a full path or one below the datacenter's C(vm).
    type: str
  network:
    description: The port group that the NICs should be on.
    type: str
  static:
    description: Write kernel arguments.
    type: bool
    default: false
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
  tunnel_port:
    description: The overlay's UDP port, to warn of a clash with NSX.
    type: int
  offload_is_suspect:
    description: Warn of vmxnet3's tunnel offload.
    type: bool
    default: false
  optional:
    description: Without credentials, skip the work and say so.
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
from ..module_utils.vmware.vms import Vms

PROVIDER = Vms


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

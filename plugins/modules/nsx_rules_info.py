#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nsx_rules_info
short_description: Read the NSX rules in force on a cluster's VMs
description:
  - Reads them whoever made them, and changes nothing.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.nsx
  - day0.network._options.tls
options:
  nodes:
    description: The nodes.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The node's name.
        type: str
        required: true
      vm_id:
        description: Its VM's instance UUID.
        type: str
        required: true
      addresses:
        description: Its addresses.
        type: list
        elements: str
        default: []
"""

EXAMPLES = r"""
- name: Read the NSX rules in force on a cluster's VMs
  day0.network.nsx_rules_info:
    cluster: okd.example.com
    url: "{{ nsx_url }}"
    username: admin
    password: "{{ nsx_password }}"
    nodes: [{name: master0, vm_id: 5012b7a1-63d4-4c6e-9a0f-1c2d3e4f5a6b, addresses: [10.0.0.10]}]
"""

RETURN = r"""
facts:
  description: Under C(filters), each node's rules in the order that they apply.
  returned: always
  type: dict
findings:
  description: Faults and warnings, shaped as in C(report.json).
  returned: always
  type: list
  elements: dict
"""

from ..module_utils.module import run_module
from ..module_utils.vmware.nsx_rules_info import NsxRulesInfo

PROVIDER = NsxRulesInfo


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: openstack_rules_info
short_description: Read the rules in force on a cluster's OpenStack ports
description:
  - Reads them whoever made them, and changes nothing.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.openstack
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
      addresses:
        description: Its addresses, by which its port is found.
        type: list
        elements: str
        default: []
      port:
        description: Or the port's name or id.
        type: str
"""

EXAMPLES = r"""
- name: Read the rules in force on a cluster's OpenStack ports
  day0.network.openstack_rules_info:
    cluster: okd.example.com
    cloud: member
    nodes: [{name: master0, addresses: [10.0.0.10]}]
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
from ..module_utils.openstack.rules_info import RulesInfo

PROVIDER = RulesInfo


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

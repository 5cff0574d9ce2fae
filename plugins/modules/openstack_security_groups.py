#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: openstack_security_groups
short_description: Keep a cluster's security groups in OpenStack
description:
  - Makes a group for each role and one for all nodes, with rules by remote group, and puts the ports in them.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.openstack
  - day0.network._options.rules
options:
  groups:
    description: The roles.
    type: list
    elements: str
    default: []
  networks:
    description: The machine networks. Rules are made for their families.
    type: list
    elements: str
    default: []
  nodes:
    description: Nodes whose ports join the groups.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The name that M(day0.network.openstack_ports) has for it.
        type: str
        required: true
      role:
        description: Its role.
        type: str
        required: true
      port:
        description: The name or id of an existing port, which keeps its own groups.
        type: str
"""

EXAMPLES = r"""
- name: Keep a cluster's security groups in OpenStack
  day0.network.openstack_security_groups:
    cluster: okd.example.com
    cloud: member
    groups: [control_plane, worker]
    networks: [10.0.0.0/24]
    rules:
      - {protocol: tcp, ports: [10250], sources: [control_plane], destinations: [control_plane, worker]}
      - {protocol: tcp, ports: [22], sources: [10.0.0.1/32], destinations: [control_plane, worker]}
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
from ..module_utils.openstack.security_groups import SecurityGroups

PROVIDER = SecurityGroups


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nsx_firewall
short_description: Keep a cluster's rules in NSX's distributed firewall
description:
  - Makes a group for each role, and one stateful policy with a final drop, applied to this cluster's VMs only.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.nsx
  - day0.network._options.tls
  - day0.network._options.rules
options:
  members:
    description: The nodes' addresses, by role.
    type: dict
    default: {}
  vm_ids:
    description: The VMs' instance UUIDs.
    type: list
    elements: str
    default: []
  admin_is_known:
    description: Confirms that the rules admit the administrators. Needed to make the policy.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Keep a cluster's rules in NSX's distributed firewall
  day0.network.nsx_firewall:
    cluster: okd.example.com
    url: "{{ nsx_url }}"
    username: admin
    password: "{{ nsx_password }}"
    admin_is_known: true
    members: {control_plane: [10.0.0.10], worker: [10.0.0.20]}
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
"""

from ..module_utils.module import run_module
from ..module_utils.vmware.nsx_firewall import NsxFirewall

PROVIDER = NsxFirewall


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

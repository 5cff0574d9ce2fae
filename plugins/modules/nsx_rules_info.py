#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from module_utils/_providers/nsx/module_docs.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: nsx_rules_info
short_description: Read the active NSX rules on a cluster's VMs
description:
  - >-
    Reads the rules of NSX's distributed firewall that apply to each node, whoever made them.
    It changes nothing.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
requirements:
  - requests
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.tls_options
  - day0.network._options.nsx_session_options
options:
  nodes:
    description: The nodes whose rules are read.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The name under which the node's rules are returned, such as V(master0).
        type: str
        required: true
      vm_id:
        description: The instance UUID of the node's VM. M(day0.network.vsphere_vms) returns
          it.
        type: str
        required: true
      addresses:
        description: The node's IP addresses, such as V([192.0.2.10]).
        type: list
        elements: str
        default: []
"""

EXAMPLES = r"""
- name: Read the active NSX rules on a cluster's VMs
  day0.network.nsx_rules_info:
    cluster: okd.example.com
    url: "{{ nsx_url }}"
    username: admin
    password: "{{ nsx_password }}"
    nodes: [{name: master0, vm_id: 5012b7a1-63d4-4c6e-9a0f-1c2d3e4f5a6b, addresses: [10.0.0.10]}]
  register: rules
"""

RETURN = r"""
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
    filters:
      description:
        - >-
          The active rules by the name of each node, and then by direction, C(ingress) or
          C(egress). The first rule that matches decides, and a direction that is left out
          is not filtered.
        - >-
          Each rule has C(where) it is kept, the C(peer) that it is about, that peer's address
          C(ranges), a C(protocol), C(ports) as pairs of first and last, and whether it C(accepts).
          With C(negated), it is about everyone outside the ranges. With C(only), it matches
          just the part of that traffic which this text describes.
      returned: success
      type: dict
"""

from ..module_utils._core.module import run_module
from ..module_utils._providers.nsx.rules_info import NsxRulesInfoProvider

PROVIDER = NsxRulesInfoProvider


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

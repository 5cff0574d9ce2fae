#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from module_utils/_providers/proxmox/module_docs.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: proxmox_rules_info
short_description: Read the active rules on a cluster's Proxmox VMs
description:
  - >-
    Reads the Proxmox VE firewall rules that apply to each node's NIC, whoever made them.
    It changes nothing.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
requirements:
  - proxmoxer
  - requests
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.tls_options
  - day0.network._options.proxmox_connection_options
  - day0.network._options.proxmox_nodes_arguments
  - day0.network._options.proxmox_guest_arguments
options:
  only_if_active:
    description: Whether to return no filters at all while the datacenter's firewall is off.
    type: bool
    default: false
    version_added: 0.2.0
"""

EXAMPLES = r"""
- name: Read the active rules on a cluster's Proxmox VMs
  day0.network.proxmox_rules_info:
    cluster: okd.example.com
    address: "{{ proxmox_address }}"
    user: day0@pve
    token_id: ansible
    token_secret: "{{ proxmox_token }}"
    nodes: [{name: master0, addresses: [10.0.0.10]}]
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
from ..module_utils._providers.proxmox.rules_info import ProxmoxRulesInfoProvider

PROVIDER = ProxmoxRulesInfoProvider


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from module_utils/_providers/nsx/module_docs.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: nsx_firewall
short_description: Keep a cluster's rules in NSX's distributed firewall
description:
  - >-
    Makes an NSX group for each role, and one stateful policy that ends by dropping what no
    rule allows. The policy applies to this cluster's VMs only.
  - >-
    NSX filters a packet at its sender too, so each rule also lets the nodes send that traffic
    to each other. Nothing that they send is dropped by this policy.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
requirements:
  - requests
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.tls_options
  - day0.network._options.rules_arguments
  - day0.network._options.members_arguments
  - day0.network._options.nsx_session_options
options:
  outbound:
    description: What the nodes may send to others, even where NSX's default rule drops.
    type: list
    elements: dict
    default: []
    version_added: 0.2.0
    suboptions:
      protocol:
        description: The IP protocol's name or number, such as V(udp), or V(any).
        type: str
        required: true
      ports:
        description: >-
          One destination port, or the first and last of a range, such as V([53]). The default
          is all.
        type: list
        elements: int
      sources:
        description: The senders, each a role in O(members) or an address range.
        type: list
        elements: str
        required: true
      destinations:
        description: >-
          The receivers' addresses or ranges, such as V([192.0.2.2]). A host name gets no
          rule, and is named in a warning if the default rule drops.
        type: list
        elements: str
        required: true
      reason:
        description: Why the traffic is needed. It becomes the rule's name.
        type: str
        default: ''
  vm_ids:
    description: >-
      The instance UUIDs of the VMs that the policy applies to. M(day0.network.vsphere_vms)
      returns them.
    type: list
    elements: str
    default: []
  admin_is_known:
    description: >-
      Set this to V(true) to confirm that O(rules) allows connections from the people who
      administer the nodes. Without it, the module refuses to create the policy, because that
      could lock them out.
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
"""

from ..module_utils._core.module import run_module
from ..module_utils._providers.nsx.firewall import NsxFirewallProvider

PROVIDER = NsxFirewallProvider


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from module_utils/_providers/firewalld/module_docs.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: firewalld_rules
short_description: Keep a node's firewall in firewalld
description:
  - >-
    Filters the managed node with one firewalld zone for the machine network, one for the
    pods, and a policy for other sources. An nftables table beside them filters SSH, etcd,
    the kubelet, and forwarded and routed traffic. If the module starts firewalld, other interfaces
    stay open.
  - >-
    A change to O(rules), or to the addresses in O(members), needs no reload. The module refuses
    to reload firewalld while that has settings which are not permanent.
  - >-
    Listening ports and open connections that it closes are named in a warning, in check mode
    too.
  - >-
    If O(rules) does not allow the SSH session that runs the module, the module refuses. With
    O(force), it adds a rule for that session.
  - The module needs root and systemd.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.rules_arguments
  - day0.network._options.members_arguments
  - day0.network._options.node_firewall_arguments
"""

EXAMPLES = r"""
- name: Keep a node's firewall in firewalld
  become: true
  day0.network.firewalld_rules:
    cluster: okd.example.com
    rules:
      - {protocol: tcp, ports: [10250], sources: [control_plane], destinations: [control_plane, worker]}
      - {protocol: tcp, ports: [22], sources: [10.0.0.1/32], destinations: [control_plane, worker]}
    role: worker
    members: {control_plane: [10.0.0.10], worker: [10.0.0.20]}
    networks: [10.0.0.0/24]
    admin_is_known: true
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
from ..module_utils._providers.firewalld.provider import FirewalldProvider

PROVIDER = FirewalldProvider


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

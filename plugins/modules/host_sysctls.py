#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from module_utils/_providers/sysctls/module_docs.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: host_sysctls
short_description: Keep a node's kernel settings
description:
  - >-
    Sets kernel settings on the managed node, both live and in C(/etc/sysctl.d) for the next
    boot. It refuses if another file would undo one of them at boot.
  - >-
    When a setting is removed it gets its earlier value back, unless someone else has changed
    it since or relies on it.
  - The module needs root.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
options:
  sysctls:
    description: >-
      The values to set, by the name of each setting, such as C({net.ipv4.ip_forward: "1"}).
      An empty mapping removes what earlier runs set.
    type: dict
    default: {}
  modules:
    description: >-
      The kernel modules that provide these settings, such as V([br_netfilter]). They are
      loaded at each boot, and at once if the kernel lacks one of the settings.
    type: list
    elements: str
    default: []
  networks:
    description: >-
      The machine networks, such as V([192.0.2.0/24]). When O(sysctls) turns forwarding on,
      the module refuses if the node's interface in these ranges has its own forwarding turned
      off.
    type: list
    elements: str
    default: []
  disable_tunnel_offload:
    description: >-
      Whether to turn off UDP tunnel segmentation, now and at each boot, on the interfaces
      in O(networks) and on each vmxnet3 card. That driver is known to corrupt VXLAN packets
      with it. The module installs ethtool if it is missing.
    type: bool
    default: false
    version_added: 0.2.0
"""

EXAMPLES = r"""
- name: Keep a node's kernel settings
  become: true
  day0.network.host_sysctls:
    cluster: okd.example.com
    sysctls: {net.ipv4.ip_forward: "1"}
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
from ..module_utils._providers.sysctls.provider import SysctlsProvider

PROVIDER = SysctlsProvider


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: host_sysctls
short_description: Keep a node's kernel settings
description:
  - Sets them live and for the next boot, and refuses if another file would undo them. Removal restores them.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
options:
  sysctls:
    description: Values by name.
    type: dict
    default: {}
  modules:
    description: Kernel modules that provide them.
    type: list
    elements: str
    default: []
  networks:
    description: The machine networks, whose interface's own forwarding switch is checked too.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Keep a node's kernel settings
  day0.network.host_sysctls:
    cluster: okd.example.com
    sysctls: {net.ipv4.ip_forward: "1"}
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

from ..module_utils.hosts.kernel.sysctls import Sysctls
from ..module_utils.module import run_module

PROVIDER = Sysctls


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

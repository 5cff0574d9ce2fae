#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: firewalld_rules
short_description: Keep a node's firewall in firewalld
description:
  - Makes a zone for the cluster's peers and one for its pods. The SSH session that runs it is always admitted.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.rules
  - day0.network._options.node_firewall
"""

EXAMPLES = r"""
- name: Keep a node's firewall in firewalld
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

from ..module_utils.hosts.firewall.firewalld import Firewalld
from ..module_utils.module import run_module

PROVIDER = Firewalld


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

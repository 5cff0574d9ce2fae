#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: haproxy_listeners
short_description: Keep a cluster's load balancer in HAProxy
description:
  - Runs an HAProxy for this cluster alone, and keepalived when several hosts share the addresses.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
options:
  listeners:
    description: The front ends, all at layer 4.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: A label.
        type: str
        required: true
      port:
        description: The port, on both sides.
        type: int
        required: true
      addresses:
        description: Where to listen.
        type: list
        elements: str
        required: true
      members:
        description: The pool.
        type: list
        elements: dict
        default: []
        suboptions:
          name:
            description: The node's name.
            type: str
            required: true
          address:
            description: Its address.
            type: str
            required: true
      health_path:
        description: Ask for this over TLS. Without it the check is a TCP connect.
        type: str
      sticky:
        description: Keep each client on one member.
        type: bool
        default: false
      inside_only:
        description: Serve O(networks) only.
        type: bool
        default: false
  networks:
    description: The machine networks.
    type: list
    elements: str
    default: []
  peers:
    description: Every balancer host's own addresses, this one's included, if there are several.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Keep a cluster's load balancer in HAProxy
  day0.network.haproxy_listeners:
    cluster: okd.example.com
    networks: [10.0.0.0/24]
    listeners:
      - name: api
        port: 6443
        addresses: [10.0.0.2]
        health_path: /readyz
        members: [{name: master0, address: 10.0.0.10}]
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

from ..module_utils.hosts.balancer.haproxy import HAProxy
from ..module_utils.module import run_module

PROVIDER = HAProxy


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from module_utils/_providers/haproxy/module_docs.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: haproxy_listeners
short_description: Keep a cluster's load balancer in HAProxy
description:
  - >-
    Runs an HAProxy for this cluster alone on the managed host, beside any other HAProxy.
    When several hosts share the addresses, keepalived moves them to a host that works. Missing
    packages are installed.
  - >-
    The module needs root and systemd. The daemon's own checker reads each file before it
    goes live, and a daemon that does not come back gets its old files again.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
options:
  listeners:
    description: The ports to balance. Each passes TCP through, without ending TLS.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: A label for the listener in HAProxy's configuration and logs, such as
          V(api).
        type: str
        required: true
      port:
        description: The TCP port to listen on, such as V(6443). The members are reached on
          the same port.
        type: int
        required: true
      addresses:
        description: >-
          The addresses to listen on, such as V([192.0.2.2]). The host must already have them,
          unless O(peers) is given.
        type: list
        elements: str
        required: true
      members:
        description: The nodes that connections are passed to.
        type: list
        elements: dict
        default: []
        suboptions:
          name:
            description: The node's name in HAProxy's configuration and logs, such as V(master0).
            type: str
            required: true
          address:
            description: The address at which HAProxy reaches the node, such as V(192.0.2.10).
            type: str
            required: true
      health_path:
        description: >-
          The path to ask each member for over HTTPS to see whether it is healthy, such as
          V(/readyz). Without it, a member is healthy when it accepts a TCP connection.
        type: str
      sticky:
        description: Whether each client address stays with one member. If V(false), the members
          take turns.
        type: bool
        default: false
      inside_only:
        description: >-
          Whether to reject clients outside O(networks), as port 22623 needs because it serves
          Ignition configs.
        type: bool
        default: false
      sources:
        description:
          - >-
            The IP ranges that may connect, such as V([192.0.2.10/32, 198.51.100.0/24]). The
            load balancer's own hosts always may. It takes the place of O(listeners[].inside_only).
          - Without either option, anyone may connect.
        type: list
        elements: str
        version_added: 0.3.0
  networks:
    description: >-
      The machine networks, which are the ranges that the nodes' own addresses are in, such
      as V([192.0.2.0/24]). Only these may reach a listener that has O(listeners[].inside_only).
    type: list
    elements: str
    default: []
  peers:
    description:
      - >-
        The own addresses of all the load balancer hosts, this one included, such as V([192.0.2.3,
        192.0.2.4]). With them, keepalived holds the listeners' addresses on one host at a
        time.
      - Give every host the same list in the same order. Leave it out for a single host.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Keep a cluster's load balancer in HAProxy
  become: true
  day0.network.haproxy_listeners:
    cluster: okd.example.com
    networks: [10.0.0.0/24]
    listeners:
      - name: api
        port: 6443
        addresses: [10.0.0.2]
        health_path: /readyz
        sources: [10.0.0.0/24]
        members: [{name: master0, address: 10.0.0.10}]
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
from ..module_utils._providers.haproxy.provider import HaproxyProvider

PROVIDER = HaproxyProvider


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

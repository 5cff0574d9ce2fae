#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from module_utils/_providers/openstack/module_docs.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: octavia_listeners
short_description: Keep a cluster's load balancers in OpenStack's Octavia
description:
  - >-
    Makes a load balancer for each address, with a listener, a pool, its members and a health
    monitor for each port. It attaches floating addresses that M(day0.network.openstack_ports)
    has allocated, or that the project has.
  - Listeners and members that someone else has added stay.
version_added: 0.2.0
author: The day0.network authors (!UNKNOWN)
requirements:
  - openstacksdk
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.open_stack_cloud_options
  - day0.network._options.infra_id_arguments
  - day0.network._options.neutron_subnets_arguments
  - day0.network._options.floating_arguments
options:
  driver:
    description: >-
      Octavia's provider. The default is V(amphora) where the cloud has it, else V(ovn). V(ovn)
      checks a member by connecting, and passes on the client's own address.
    type: str
    choices:
      - amphora
      - ovn
  listeners:
    description: The ports to balance. Each passes TCP through, without ending TLS.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: What it is for, such as V(api). It becomes part of the names in Octavia.
        type: str
        required: true
      port:
        description: The TCP port of the listener and of its members, such as V(6443).
        type: int
        required: true
      addresses:
        description: Free addresses in O(subnets), such as V([192.0.2.5]). Each is a load
          balancer's.
        type: list
        elements: str
        required: true
      members:
        description: The nodes behind it.
        type: list
        elements: dict
        default: []
        suboptions:
          name:
            description: The node's name, such as V(master0).
            type: str
            required: true
          addresses:
            description: One for each family. If you leave them out, a member that exists
              stays as it is.
            type: list
            elements: str
            default: []
      health_path:
        description: With V(amphora), the path that a healthy member serves over HTTPS, such
          as V(/readyz).
        type: str
      sticky:
        description: With V(amphora), whether a client's address always leads to the same
          member.
        type: bool
        default: false
      clients:
        description: With V(amphora), the ranges that may connect. Without any, all may.
        type: list
        elements: str
        default: []
"""

EXAMPLES = r"""
- name: Keep a cluster's load balancers in OpenStack's Octavia
  day0.network.octavia_listeners:
    cluster: okd.example.com
    cloud: member
    driver: ovn
    subnets: [{cidr: 10.0.0.0/24}]
    listeners:
      - name: api
        port: 6443
        addresses: [10.0.0.2]
        members: [{name: master0, addresses: [10.0.0.10]}]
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
confirmed:
  description: >-
    Whether RV(changes) is certain. It is V(false) if a write failed and nothing could be
    read afterwards. RV(changes) then lists all that was attempted.
  returned: always
  type: bool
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
from ..module_utils._providers.openstack.octavia import OctaviaProvider

PROVIDER = OctaviaProvider


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

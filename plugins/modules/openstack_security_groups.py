#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from module_utils/_providers/openstack/module_docs.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: openstack_security_groups
short_description: Keep a cluster's security groups in OpenStack
description:
  - >-
    Makes a security group for each role and one for all nodes, and puts the nodes' ports
    in them.
  - >-
    A rule whose source is a role names that role's group, so the rules stay the same when
    nodes join or leave.
  - >-
    With O(infra_id), the rules are in the two groups that the OpenShift installer expects,
    each enough by itself.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
requirements:
  - openstacksdk
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.rules_arguments
  - day0.network._options.open_stack_cloud_options
  - day0.network._options.infra_id_arguments
options:
  remote_groups:
    description: >-
      Whether a rule from a role names that role's group. If V(false), it names O(networks),
      which is faster on ML2/OVS and allows every machine there. The default is V(true), but
      with O(infra_id) only for TCP ports 10250 and 22623 and for what masters alone send.
    type: bool
    version_added: 0.2.0
  groups:
    description: The roles that each get a security group, such as V([control_plane, worker]).
    type: list
    elements: str
    default: []
  networks:
    description: >-
      The machine networks, such as V([192.0.2.0/24]). They decide whether rules are made
      for IPv4, IPv6 or both.
    type: list
    elements: str
    default: []
  nodes:
    description: The nodes whose ports are put in the groups.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The node's name, as it was given to M(day0.network.openstack_ports).
        type: str
        required: true
      role:
        description: The node's role, which is one of O(groups).
        type: str
        required: true
      port:
        description: >-
          The name or id of a port that someone else made for the node. It keeps the groups
          that it already has.
        type: str
      etcd:
        description: Whether the port joins the group of the role V(etcd) too.
        type: bool
        default: false
        version_added: 0.2.0
"""

EXAMPLES = r"""
- name: Keep a cluster's security groups in OpenStack
  day0.network.openstack_security_groups:
    cluster: okd.example.com
    cloud: member
    groups: [control_plane, worker]
    networks: [10.0.0.0/24]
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
facts:
  description: The ids that the cloud assigned. In check mode, what does not exist yet is
    left out.
  returned: always
  type: dict
  contains:
    security_groups:
      description: >-
        The id of each security group, by its role. With O(infra_id), a role has the installer's
        group.
      returned: when O(state=present)
      type: dict
      sample:
        worker: 6f1c9a52-0d3e-4b7a-8c21-5e9f3a7b1d04
"""

from ..module_utils._core.module import run_module
from ..module_utils._providers.openstack.security_groups import NeutronSecurityGroupsProvider

PROVIDER = NeutronSecurityGroupsProvider


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _step
short_description: Private step of this collection's playbooks and roles
description:
  - Private, and free to change in any release. Use the playbooks, the roles or the other modules.
version_added: 0.2.0
author: The day0.network authors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Use a role instead
  ansible.builtin.include_role:
    name: day0.network.plan
  vars:
    day0_cluster: cluster.yml
"""

RETURN = r"""#"""

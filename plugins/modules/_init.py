#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _init
short_description: Private step of the playbook init
description:
  - Private, and free to change in any release. Use the playbooks, the roles or the other modules.
version_added: 0.2.0
author: The day0.network authors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Use the playbook instead
  ansible.builtin.import_playbook: day0.network.init
  vars:
    day0_from: inventory
    day0_cluster: cluster.yml
"""

RETURN = r"""#"""

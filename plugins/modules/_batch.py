#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _batch
short_description: Private batch of jobs on a host, for this collection's playbooks and roles
description:
  - Private, and free to change in any release. Use the playbooks, the roles or the other modules.
version_added: 0.2.0
author: The day0.network authors (!UNKNOWN)
options:
  host:
    description: The host's name in the inventory.
    type: str
    required: true
  jobs:
    description: The providers and probes to run, in order.
    type: list
    elements: dict
    required: true
"""

EXAMPLES = r"""
- name: Use a role instead
  ansible.builtin.include_role:
    name: day0.network.plan
  vars:
    day0_cluster: cluster.yml
"""

RETURN = r"""#"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._batch.runner import run_batch


def main() -> None:
    arguments = {
        "host": {"type": "str", "required": True},
        "jobs": {"type": "list", "elements": "dict", "required": True},
    }
    module = AnsibleModule(argument_spec=arguments, supports_check_mode=True, no_log=True)  # too long for a log
    module.exit_json(batch_results=run_batch(module.params["host"], module.params["jobs"]))


if __name__ == "__main__":
    main()

#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: probe
short_description: Internal measuring step of this collection's verify role
description:
  - Private, and free to change in any release. Use the C(verify) role or playbook.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
options:
  job:
    description: What to measure.
    type: str
    required: true
    choices: [network, controller, balancer, listen, dial, stop]
  given:
    description: What to expect.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Use the role instead
  ansible.builtin.include_role:
    name: day0.network.verify
  vars:
    day0_cluster: cluster.yml
"""

RETURN = r"""#"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.probes.survey import run_job


def main() -> None:
    jobs = ["network", "controller", "balancer", "listen", "dial", "stop"]
    arguments = {"job": {"type": "str", "required": True, "choices": jobs}, "given": {"type": "dict", "required": True}}
    module = AnsibleModule(argument_spec=arguments, supports_check_mode=True)
    module.exit_json(**run_job(module.params["job"], module.params["given"]))


if __name__ == "__main__":
    main()

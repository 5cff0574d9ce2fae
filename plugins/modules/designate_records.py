#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: designate_records
short_description: Keep a cluster's DNS records in Designate
description:
  - Uses a zone that covers each name, else makes one, and waits until the records are served.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.openstack
  - day0.network._options.records
"""

EXAMPLES = r"""
- name: Keep a cluster's DNS records in Designate
  day0.network.designate_records:
    cluster: okd.example.com
    cloud: member
    records:
      - {name: api.okd.example.com, type: A, value: 10.0.0.2}
      - {name: "*.apps.okd.example.com", type: A, value: 10.0.0.2}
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

from ..module_utils.module import run_module
from ..module_utils.openstack.designate import Designate

PROVIDER = Designate


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

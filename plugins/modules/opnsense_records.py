#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: opnsense_records
short_description: Keep a cluster's DNS records in OPNsense
description:
  - Makes host overrides in its Unbound.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.opnsense
  - day0.network._options.tls
  - day0.network._options.records
"""

EXAMPLES = r"""
- name: Keep a cluster's DNS records in OPNsense
  day0.network.opnsense_records:
    cluster: okd.example.com
    url: "{{ router_url }}"
    api_key: "{{ router_key }}"
    api_secret: "{{ router_secret }}"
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
from ..module_utils.routers.opnsense import OpnSenseDns

PROVIDER = OpnSenseDns


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

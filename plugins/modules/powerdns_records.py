#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: powerdns_records
short_description: Keep a cluster's DNS records in PowerDNS
description:
  - Puts records into existing zones through the API. A TXT index under the cluster's domain lists them.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.records
  - day0.network._options.tls
options:
  url:
    description: The API's base URL.
    type: str
    required: true
  api_key:
    description: Its key.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Keep a cluster's DNS records in PowerDNS
  day0.network.powerdns_records:
    cluster: okd.example.com
    url: http://10.0.0.2:8081
    api_key: "{{ powerdns_key }}"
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

from ..module_utils.dns.powerdns import PowerDns
from ..module_utils.module import run_module

PROVIDER = PowerDns


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

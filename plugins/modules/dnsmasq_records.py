#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: dnsmasq_records
short_description: Keep a cluster's DNS records in dnsmasq
description:
  - Installs dnsmasq if need be, and adds drop-in files.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.records
  - day0.network._options.resolver
"""

EXAMPLES = r"""
- name: Keep a cluster's DNS records in dnsmasq
  day0.network.dnsmasq_records:
    cluster: okd.example.com
    networks: [10.0.0.0/24]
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

from ..module_utils.hosts.dns.dnsmasq import DnsmasqDns
from ..module_utils.module import run_module

PROVIDER = DnsmasqDns


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

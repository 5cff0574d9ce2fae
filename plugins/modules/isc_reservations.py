#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: isc_reservations
short_description: Keep a cluster's DHCP reservations in ISC dhcpd
description:
  - Installs dhcpd if need be. One that serves others gains one include. IPv4 only.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.dhcp
"""

EXAMPLES = r"""
- name: Keep a cluster's DHCP reservations in ISC dhcpd
  day0.network.isc_reservations:
    cluster: okd.example.com
    subnets: [{cidr: 10.0.0.0/24, gateway: 10.0.0.1}]
    nameservers: [10.0.0.2]
    reservations:
      - {name: master0, mac: "52:54:00:00:00:10", addresses: [10.0.0.10]}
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

from ..module_utils.hosts.dhcp.isc import IscDhcp
from ..module_utils.module import run_module

PROVIDER = IscDhcp


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

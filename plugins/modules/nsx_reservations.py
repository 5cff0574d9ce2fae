#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nsx_reservations
short_description: Keep a cluster's DHCP reservations in NSX
description:
  - Makes static bindings on a segment that already has NSX's DHCP.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.nsx
  - day0.network._options.tls
options:
  segment:
    description: Its name or id.
    type: str
    required: true
  reservations:
    description: The machines to answer.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The host name.
        type: str
        required: true
      mac:
        description: The MAC. Without one, the last known one is kept.
        type: str
      addresses:
        description: One address for each family.
        type: list
        elements: str
        required: true
  nameservers:
    description: What the segment should hand out.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Keep a cluster's DHCP reservations in NSX
  day0.network.nsx_reservations:
    cluster: okd.example.com
    url: "{{ nsx_url }}"
    username: admin
    password: "{{ nsx_password }}"
    segment: cluster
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

from ..module_utils.module import run_module
from ..module_utils.vmware.nsx_dhcp import NsxDhcp

PROVIDER = NsxDhcp


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

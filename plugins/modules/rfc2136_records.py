#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rfc2136_records
short_description: Keep a cluster's DNS records by dynamic update
description:
  - Puts records into existing zones, found by SOA. A TXT index under the cluster's domain lists them.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.records
options:
  address:
    description: The primary server.
    type: str
    required: true
  port:
    description: Its port.
    type: int
    default: 53
  key_name:
    description: The TSIG key's name.
    type: str
    required: true
  key_secret:
    description: Its secret, in base64.
    type: str
    required: true
  key_algorithm:
    description: Its algorithm.
    type: str
    default: hmac-sha256
    choices: [hmac-md5, hmac-sha1, hmac-sha224, hmac-sha256, hmac-sha384, hmac-sha512]
requirements:
  - dnspython
"""

EXAMPLES = r"""
- name: Keep a cluster's DNS records by dynamic update
  day0.network.rfc2136_records:
    cluster: okd.example.com
    address: 10.0.0.2
    key_name: lab
    key_secret: "{{ tsig_secret }}"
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

from ..module_utils.dns.rfc2136 import Rfc2136
from ..module_utils.module import run_module

PROVIDER = Rfc2136


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

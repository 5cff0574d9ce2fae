#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from module_utils/_providers/powerdns/module_docs.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: powerdns_records
short_description: Keep a cluster's DNS records in PowerDNS
description:
  - >-
    Puts the cluster's records into zones that already exist on the server. It finds the zone
    for each name by itself, and fails if there is none. PTR records that the server does
    not take are only named in a warning.
  - >-
    It also writes TXT records at C(_day0.<cluster>) and C(_day0-<n>.<cluster>), which list
    the records that it owns. The key must be allowed to write those too.
  - >-
    Where a zone has no SOA-EDIT-API, the module raises its serial with each change, so that
    secondaries follow.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
requirements:
  - requests
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.tls_options
  - day0.network._options.records_arguments
  - day0.network._options.zone_records_arguments
options:
  url:
    description: >-
      The base URL of the PowerDNS API, such as V(https://dns.example.com). PowerDNS itself
      speaks only plain HTTP, which needs O(validate_certs=false) unless the URL is on loopback.
    type: str
    required: true
  api_key:
    description: The key that the server has as C(api-key) in its configuration.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Keep a cluster's DNS records in PowerDNS
  day0.network.powerdns_records:
    cluster: okd.example.com
    url: http://10.0.0.2:8081
    validate_certs: false  # accepts plain HTTP; prefer an HTTPS proxy in front of PowerDNS
    api_key: "{{ powerdns_key }}"
    records:
      - {name: api.okd.example.com, type: A, value: 10.0.0.2}
      - {name: "*.apps.okd.example.com", type: A, value: 10.0.0.2}
"""

RETURN = r"""
changes:
  description: >-
    The changes that were made, in a failed run too, or in check mode those that would be.
    Each has an C(action), which is V(create), V(update) or V(delete), and the C(kind) and
    C(name) of the object.
  returned: always
  type: list
  elements: dict
not_written:
  description: >-
    The changes that a failure left undone, in the same form as RV(changes). The next run
    tries them again.
  returned: always
  type: list
  elements: dict
  version_added: 0.2.0
confirmed:
  description: >-
    Whether RV(changes) is certain. It is V(false) if a write failed and nothing could be
    read afterwards. RV(changes) then lists all that was attempted.
  returned: always
  type: bool
  version_added: 0.2.0
findings:
  description:
    - >-
      The errors and warnings. Each has a C(check), which is its code, a C(status) such as
      V(fail) or V(warn), a C(subject), a C(message) and a C(fix). The task fails if any has
      the status V(fail).
    - >-
      For programs, C(subjects) lists every name that the finding is about, and C(fields)
      holds the other values in its message. C(id) tells apart the checks that share a code,
      and may differ between releases.
  returned: always
  type: list
  elements: dict
"""

from ..module_utils._core.module import run_module
from ..module_utils._providers.powerdns.provider import PowerDnsProvider

PROVIDER = PowerDnsProvider


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from module_utils/_providers/openstack/module_docs.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: designate_records
short_description: Keep a cluster's DNS records in Designate
description:
  - >-
    Keeps the cluster's records in OpenStack's DNS service. Each record goes into a zone that
    covers its name, and the module makes a zone where there is none.
  - The module waits until the records are served.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
requirements:
  - openstacksdk
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.records_arguments
  - day0.network._options.zone_records_arguments
  - day0.network._options.open_stack_cloud_options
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
from ..module_utils._providers.openstack.designate import DesignateProvider

PROVIDER = DesignateProvider


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from module_utils/_providers/rfc2136/module_docs.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: rfc2136_records
short_description: Keep a cluster's DNS records by dynamic update
description:
  - >-
    Puts the cluster's records into zones that already exist on the server. It finds the zone
    for each name by itself, and fails if there is none. PTR records and wildcards that the
    server does not take are only named in a warning.
  - >-
    It also writes TXT records at C(_day0.<cluster>) and C(_day0-<n>.<cluster>), which list
    the records that it owns. The key or account must be allowed to write those too.
  - >-
    Updates are signed with a TSIG key (O(key_name) and O(key_secret)), or with Kerberos (O(principal)),
    which Active Directory needs. Kerberos is tested against Samba, and not against Windows.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
requirements:
  - dnspython
  - gssapi, with MIT Kerberos, for O(principal)
  - krb5, for O(principal) with neither O(password) nor O(keytab)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.records_arguments
  - day0.network._options.zone_records_arguments
options:
  key_name:
    description: The name of the TSIG key that signs the updates, as the server knows it.
    type: str
  key_secret:
    description: The secret of the TSIG key, in base64. It is needed with O(key_name).
    type: str
  key_algorithm:
    description: The algorithm of the TSIG key. It must be the one that the server has for
      this key.
    type: str
    choices:
      - hmac-md5
      - hmac-sha1
      - hmac-sha224
      - hmac-sha256
      - hmac-sha384
      - hmac-sha512
    default: hmac-sha256
  principal:
    description:
      - >-
        The Kerberos account that signs the updates in the place of a TSIG key, such as V(day0@AD.EXAMPLE.COM).
      - >-
        With neither O(password) nor O(keytab), its ticket must be in the user's cache, as
        after C(kinit). That cache is never written to.
    type: str
    version_added: 0.2.0
  password:
    description: The password of O(principal).
    type: str
    version_added: 0.2.0
  keytab:
    description: The path of a keytab that holds the keys of O(principal), in the place of
      O(password).
    type: path
    version_added: 0.2.0
  address:
    description: The address or name of the zones' primary DNS server, or of one domain controller.
    type: str
    required: true
  port:
    description: The TCP port on which that server takes queries and updates.
    type: int
    default: 53
"""

EXAMPLES = r"""
- name: Keep a cluster's DNS records by dynamic update
  day0.network.rfc2136_records:
    cluster: okd.example.com
    address: 10.0.0.2
    key_name: "{{ tsig_name }}"
    key_secret: "{{ tsig_secret }}"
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
from ..module_utils._providers.rfc2136.provider import Rfc2136Provider

PROVIDER = Rfc2136Provider


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

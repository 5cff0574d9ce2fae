#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from module_utils/_providers/assisted/module_docs.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: assisted_cluster
short_description: Keep manifests and the network type in the Assisted Installer
description:
  - >-
    Uploads manifests to a cluster that exists in the Assisted Installer, and overrides the
    C(networkType) of its install-config. Other manifests and overrides are kept.
  - Run it before the installation starts.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
requirements:
  - requests
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.tls_options
  - day0.network._options.manifests_arguments
  - day0.network._options.manifests_options
options:
  network_type:
    description: The C(networkType) to put into the cluster's install-config, such as V(antrea).
    type: str
  url:
    description: >-
      The base URL of the Assisted Installer's service, such as V(https://assisted.example.com).
    type: str
    required: true
  cluster_id:
    description: The UUID that the Assisted Installer gave the cluster.
    type: str
    required: true
  token:
    description: >-
      An access token for the service, or the agent installer's user token. It is sent after
      C(Bearer), and if that is refused, bare. If it is given, no other credentials are used.
    type: str
  client_id:
    description: >-
      The client ID of a Red Hat service account. The module exchanges it and O(client_secret)
      for an access token at O(token_url), and does not use O(offline_token).
    type: str
    version_added: 0.3.0
  client_secret:
    description: The secret of the service account O(client_id).
    type: str
    version_added: 0.3.0
  offline_token:
    description: >-
      A long-lived offline token, which the module exchanges for an access token at O(token_url).
      Red Hat has deprecated these in favour of service accounts.
    type: str
  token_url:
    description: >-
      The URL of the single sign-on endpoint that gives an access token for O(client_id) or
      O(offline_token).
    type: str
    default: https://sso.redhat.com/auth/realms/redhat-external/protocol/openid-connect/token
"""

EXAMPLES = r"""
- name: Keep manifests and the network type in the Assisted Installer
  day0.network.assisted_cluster:
    cluster: okd.example.com
    url: "{{ assisted_url }}"
    cluster_id: "{{ assisted_cluster_id }}"
    token: "{{ assisted_token }}"
    network_type: antrea
    manifests:
      99-day0-example.yaml: |
        {apiVersion: v1, kind: Namespace, metadata: {name: example}}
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
from ..module_utils._providers.assisted.provider import AssistedProvider

PROVIDER = AssistedProvider


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

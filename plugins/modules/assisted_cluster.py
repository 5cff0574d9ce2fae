#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: assisted_cluster
short_description: Keep manifests and the network type in the Assisted Installer
description:
  - Uploads manifests to an existing cluster, and overrides its C(networkType). Other overrides are kept.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.manifests
  - day0.network._options.tls
options:
  url:
    description: The service's base URL.
    type: str
    required: true
  cluster_id:
    description: The cluster's id there.
    type: str
    required: true
  token:
    description: An access token.
    type: str
  offline_token:
    description: An offline token, to exchange for one.
    type: str
  token_url:
    description: Where to exchange it.
    type: str
    default: https://sso.redhat.com/auth/realms/redhat-external/protocol/openid-connect/token
  network_type:
    description: The C(networkType) to set.
    type: str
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

from ..module_utils.installer.assisted import Assisted
from ..module_utils.module import run_module

PROVIDER = Assisted


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

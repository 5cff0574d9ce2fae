#!/usr/bin/python
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: installer_manifests
short_description: Keep manifests in the OpenShift installer's folder
description:
  - Run it after C(openshift-install create manifests).
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
extends_documentation_fragment:
  - day0.network._options
  - day0.network._options.manifests
options:
  path:
    description: The installer's folder.
    type: path
    required: true
"""

EXAMPLES = r"""
- name: Keep manifests in the OpenShift installer's folder
  day0.network.installer_manifests:
    cluster: okd.example.com
    path: "{{ installer_folder }}"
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

from ..module_utils.installer.folder import InstallerFolder
from ..module_utils.module import run_module

PROVIDER = InstallerFolder


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()

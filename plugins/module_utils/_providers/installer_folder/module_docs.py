"""Documents the module installer_manifests. Run `make docs` after a change."""

from __future__ import annotations

from ..._core.module_docs import ModuleDoc
from .provider import InstallerFolderProvider

MODULES = [
    ModuleDoc(
        name="installer_manifests",
        provider=InstallerFolderProvider,
        short_description="Keep manifests in the OpenShift installer's folder",
        description=[
            "Writes manifests into the OpenShift installer's folder, each with a comment that marks it as this "
            "cluster's.",
            "Run it after C(openshift-install create manifests), and before the installer makes the Ignition configs.",
        ],
        version_added="0.1.0",
        examples="""
            - name: Keep manifests in the OpenShift installer's folder
              day0.network.installer_manifests:
                cluster: okd.example.com
                path: "{{ installer_folder }}"
                manifests:
                  99-day0-example.yaml: |
                    {apiVersion: v1, kind: Namespace, metadata: {name: example}}
        """,
    ),
]

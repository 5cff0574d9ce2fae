"""Documents the module assisted_cluster. Run `make docs` after a change."""

from __future__ import annotations

from ..._core.module_docs import ModuleDoc
from .provider import AssistedProvider

MODULES = [
    ModuleDoc(
        name="assisted_cluster",
        provider=AssistedProvider,
        short_description="Keep manifests and the network type in the Assisted Installer",
        description=[
            "Uploads manifests to a cluster that exists in the Assisted Installer, and overrides the C(networkType) "
            "of its install-config. Other manifests and overrides are kept.",
            "Run it before the installation starts.",
        ],
        version_added="0.1.0",
        requirements=["requests"],
        examples="""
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
        """,
    ),
]

"""Documents the module bind_records. Run `make docs` after a change."""

from __future__ import annotations

from ..._core.module_docs import DAEMON_PARAGRAPH, ModuleDoc
from .provider import BindDns

MODULES = [
    ModuleDoc(
        name="bind_records",
        provider=BindDns,
        short_description="Keep a cluster's DNS zones in BIND",
        description=[
            "Serves the cluster's forward and reverse zones from BIND on the managed host, and installs BIND if it "
            "is missing.",
            "A BIND that is already running gains one include. Otherwise BIND runs as the service C(day0-named).",
            DAEMON_PARAGRAPH,
        ],
        version_added="0.1.0",
        examples="""
            - name: Keep a cluster's DNS zones in BIND
              become: true
              day0.network.bind_records:
                cluster: okd.example.com
                networks: [10.0.0.0/24]
                records:
                  - {name: api.okd.example.com, type: A, value: 10.0.0.2}
                  - {name: "*.apps.okd.example.com", type: A, value: 10.0.0.2}
        """,
    ),
]

"""Documents the module host_sysctls. Run `make docs` after a change."""

from __future__ import annotations

from ..._core.module_docs import ModuleDoc
from .provider import SysctlsProvider

MODULES = [
    ModuleDoc(
        name="host_sysctls",
        provider=SysctlsProvider,
        short_description="Keep a node's kernel settings",
        description=[
            "Sets kernel settings on the managed node, both live and in C(/etc/sysctl.d) for the next boot. It "
            "refuses if another file would undo one of them at boot.",
            "When a setting is removed it gets its earlier value back, unless someone else has changed it since or "
            "relies on it.",
            "The module needs root.",
        ],
        version_added="0.1.0",
        examples="""
            - name: Keep a node's kernel settings
              become: true
              day0.network.host_sysctls:
                cluster: okd.example.com
                sysctls: {net.ipv4.ip_forward: "1"}
        """,
    ),
]

"""Documents the module haproxy_listeners. Run `make docs` after a change."""

from __future__ import annotations

from ..._core.module_docs import DAEMON_PARAGRAPH, ModuleDoc
from .provider import HaproxyProvider

MODULES = [
    ModuleDoc(
        name="haproxy_listeners",
        provider=HaproxyProvider,
        short_description="Keep a cluster's load balancer in HAProxy",
        description=[
            "Runs an HAProxy for this cluster alone on the managed host, beside any other HAProxy. When several "
            "hosts share the addresses, keepalived moves them to a host that works. Missing packages are installed.",
            DAEMON_PARAGRAPH,
        ],
        version_added="0.1.0",
        examples="""
            - name: Keep a cluster's load balancer in HAProxy
              become: true
              day0.network.haproxy_listeners:
                cluster: okd.example.com
                networks: [10.0.0.0/24]
                listeners:
                  - name: api
                    port: 6443
                    addresses: [10.0.0.2]
                    health_path: /readyz
                    sources: [10.0.0.0/24]
                    members: [{name: master0, address: 10.0.0.10}]
        """,
    ),
]

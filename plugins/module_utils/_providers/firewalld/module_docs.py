"""Documents the module firewalld_rules. Run `make docs` after a change."""

from __future__ import annotations

from ..._core.module_docs import ModuleDoc
from .provider import FirewalldProvider

MODULES = [
    ModuleDoc(
        name="firewalld_rules",
        provider=FirewalldProvider,
        short_description="Keep a node's firewall in firewalld",
        description=[
            "Filters the managed node with one firewalld zone for the machine network, one for the pods, and a "
            "policy for other sources. An nftables table beside them filters SSH, etcd, the kubelet, and forwarded "
            "and routed traffic. If the module starts firewalld, other interfaces stay open.",
            "A change to O(rules), or to the addresses in O(members), needs no reload. The module refuses to reload "
            "firewalld while that has settings which are not permanent.",
            "Listening ports and open connections that it closes are named in a warning, in check mode too.",
            "If O(rules) does not allow the SSH session that runs the module, the module refuses. With O(force), it "
            "adds a rule for that session.",
            "The module needs root and systemd.",
        ],
        version_added="0.1.0",
        examples="""
            - name: Keep a node's firewall in firewalld
              become: true
              day0.network.firewalld_rules:
                cluster: okd.example.com
                rules:
                  - {protocol: tcp, ports: [10250], sources: [control_plane], destinations: [control_plane, worker]}
                  - {protocol: tcp, ports: [22], sources: [10.0.0.1/32], destinations: [control_plane, worker]}
                role: worker
                members: {control_plane: [10.0.0.10], worker: [10.0.0.20]}
                networks: [10.0.0.0/24]
                admin_is_known: true
        """,
    ),
]

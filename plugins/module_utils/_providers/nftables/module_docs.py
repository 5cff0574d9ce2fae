"""Documents the module nftables_rules. Run `make docs` after a change."""

from __future__ import annotations

from ..._core.module_docs import ModuleDoc
from .provider import NftablesProvider

MODULES = [
    ModuleDoc(
        name="nftables_rules",
        provider=NftablesProvider,
        short_description="Keep a node's firewall in nftables",
        description=[
            "Filters the managed node with an nftables table of its own, which a systemd service loads now and at "
            "each boot. What arrives on the machine network's interface and matches no rule is dropped, forwarded "
            "and routed traffic too.",
            "Listening ports and open connections that it closes are named in a warning, in check mode too.",
            "If O(rules) does not allow the SSH session that runs the module, the module refuses. With O(force), it "
            "adds a rule for that session.",
            "The module needs root and systemd.",
        ],
        version_added="0.1.0",
        examples="""
            - name: Keep a node's firewall in nftables
              become: true
              day0.network.nftables_rules:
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

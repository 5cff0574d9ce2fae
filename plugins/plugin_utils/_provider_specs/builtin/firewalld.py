"""Describes firewalld on each node."""

from __future__ import annotations

from ..spec import ModuleSpec, ProviderSpec
from . import nftables

PROVIDERS = (
    ProviderSpec(
        "security_groups",
        "firewalld",
        ModuleSpec("firewalld_rules", nftables.node_firewall, runs_on="nodes"),
        summary="Zones and a policy on each node, and an nftables table for forwarded traffic and SSH",
        takes=nftables.KEYS,
        filters_by_address=True,
    ),
)

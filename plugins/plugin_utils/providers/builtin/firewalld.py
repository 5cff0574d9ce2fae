"""firewalld on each node."""

from __future__ import annotations

from ..descriptor import Descriptor, Module
from . import nftables

PROVIDERS = (
    Descriptor(
        "security_groups",
        "firewalld",
        Module("firewalld_rules", nftables.node_firewall, runs_on="nodes"),
        takes=nftables.KEYS,
        filters_by_address=True,
    ),
)

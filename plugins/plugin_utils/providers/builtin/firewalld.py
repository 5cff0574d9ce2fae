"""firewalld on each node."""

from __future__ import annotations

from .. import arguments
from ..descriptor import Descriptor, Module

RULES = Module("firewalld_rules", arguments.node_firewall, runs_on="nodes")
PROVIDERS = (Descriptor("security_groups", "firewalld", RULES, takes=("delivery",)),)

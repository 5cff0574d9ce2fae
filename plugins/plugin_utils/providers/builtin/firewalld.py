"""firewalld on each node."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import arguments
from ..descriptor import Descriptor, Module

if TYPE_CHECKING:
    pass

RULES = Module("firewalld_rules", arguments.node_firewall, runs_on="nodes")
PROVIDERS = (Descriptor("security_groups", "firewalld", RULES, takes=("delivery",)),)

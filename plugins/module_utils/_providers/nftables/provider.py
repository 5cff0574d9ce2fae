"""A node's firewall in nftables.

The node gets a table of its own, and a service that loads it. Other tables are not touched. The rules are rendered by
`_host/firewall`, which the firewalld provider uses too.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import cached_property

from ..._core.checks import node_firewall
from ..._host import commands, nft
from ..._host.files import Edits
from ..._host.firewall import chains
from ..._host.firewall.node import NodeFirewallProvider
from ..._host.firewall.state import FirewallState
from ..._host.firewall.table import NftTableFiles


def _other_filtering_tables() -> set[str]:
    """Return the tables that drop incoming traffic by default."""
    listing = commands.attempt("nft", "--json", "list", "chains")
    if not listing.ok:
        return set()
    tables = set()
    for listed_object in json.loads(listing.output)["nftables"]:
        chain = listed_object.get("chain", {})
        if chain.get("hook") == "input" and (chain["policy"] == "drop" or chain["table"] == "firewalld"):
            tables.add(chain["table"])
    return tables


class NftablesProvider(NodeFirewallProvider):
    tool = "nftables"
    restart_verb = "reload-or-restart"

    @cached_property
    def table(self) -> NftTableFiles:
        return NftTableFiles(self.cluster, self.tool)

    def units(self) -> Sequence[str]:
        return (self.table.unit,)

    def required_packages(self) -> Mapping[str, str]:
        return {"nft": "nftables"}

    def file_patterns(self) -> Sequence[str]:
        return self.table.paths

    def desired_state(self) -> FirewallState:
        tables = _other_filtering_tables()
        if tables:
            self.report(node_firewall.OTHER_FIREWALL.about(self.host, tables=sorted(tables)))
        return super().desired_state()

    def render(self) -> Mapping[str, str]:
        if not self.wanted:
            return {}
        return self.table.render(chains.node_filter(self.wanted, chains.all_input(self.wanted)))

    def check_files(self, edits: Edits) -> None:
        ruleset = edits.get(self.table.path)
        if ruleset:
            self.require_accepted(nft.check(ruleset))

    def drift(self) -> str | None:
        return self.table.drift() or super().drift()

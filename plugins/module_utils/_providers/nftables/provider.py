"""A node's firewall in nftables."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import cached_property

from ..._core.findings import format_list
from ..._host import system
from ..._host.files import Edits
from ..._host.firewall import chains
from ..._host.firewall.entry import FirewallEntry
from ..._host.firewall.node import NodeFirewall
from ..._host.firewall.table import TableOnHost


def _other_filtering_tables() -> set[str]:
    listing = system.attempt("nft", "--json", "list", "chains")
    if not listing.ok:
        return set()
    tables = set()
    for listed_object in json.loads(listing.output)["nftables"]:
        chain = listed_object.get("chain", {})
        if chain.get("hook") == "input" and (chain["policy"] == "drop" or chain["table"] == "firewalld"):
            tables.add(chain["table"])
    return tables


class Nftables(NodeFirewall):
    tool = "nftables"
    restart_verb = "reload-or-restart"

    @cached_property
    def table(self) -> TableOnHost:
        return TableOnHost(self.cluster, self.tool)

    def units(self) -> Sequence[str]:
        return (self.table.unit,)

    def packages(self) -> Mapping[str, str]:
        return {"nft": "nftables"}

    def patterns(self) -> Sequence[str]:
        return self.table.paths

    def request(self) -> FirewallEntry:
        if tables := _other_filtering_tables():
            message = (
                f"another firewall (table {format_list(sorted(tables))}) filters too, and can drop what ours accepts"
            )
            self.warn("other_firewall", self.host, message, "open the ports there, or use the firewalld provider")
        return super().request()

    def render(self) -> Mapping[str, str]:
        if not self.entry:
            return {}
        return self.table.render(chains.node_filter(self.entry, chains.all_input(self.entry)))

    def check(self, edits: Edits) -> None:
        if text := edits.get(self.table.path):
            self.require_accepted(self.table.check(text))

    def shortfall(self) -> str | None:
        return self.table.shortfall() or super().shortfall()

"""A node's firewall, as an nftables table of our own with a service that loads it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ... import files, system
from ...addresses import of_family
from ...files import Edits
from ...findings import listed
from ...marks import short_hash
from ...protocols import protocol_number
from ..daemon import UNITS, unit_lines
from ..entries import FirewallEntry, FirewallRule
from .node import NodeFirewall, span

FAMILIES = {4: "ip", 6: "ip6"}
ALWAYS = (
    "ct state established,related accept",
    "icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert, nd-router-advert, packet-too-big } accept",
    "udp sport 67 udp dport 68 accept",
    "udp sport 547 udp dport 546 accept",
)


def table_name(cluster: str) -> str:
    return f"day0_{short_hash(cluster)}"


def ruleset(cluster: str, networks: Sequence[str], sets: Iterable[str], rules: Iterable[str]) -> list[str]:
    """Loading it replaces the table in one step.

    Only what arrives for a machine-network address on the interface that holds that address is filtered. Pods reach
    the host through another interface, and forwarded traffic never comes here. No interface is named, because
    OVN moves the address to a bridge.
    """
    table = f"table inet {table_name(cluster)}"
    hook = ["type filter hook input priority filter; policy accept;", 'iif "lo" accept']
    for version, family in FAMILIES.items():
        if cidrs := of_family(networks, version):
            hook.append(f"{family} daddr {{ {', '.join(cidrs)} }} fib daddr . iif type local jump machine_network")
    body = [*sets, *_block("chain input", hook), *_block("chain machine_network", rules)]
    return [table, f"delete {table}", *_block(table, body)]


def loader_unit(cluster: str, path: str) -> list[str]:
    return unit_lines(
        f"Node firewall of {cluster}",
        "Type=oneshot",
        "RemainAfterExit=yes",
        f"ExecStart=/usr/sbin/nft -f {path}",
        f"ExecReload=/usr/sbin/nft -f {path}",
        f"ExecStop=-/usr/sbin/nft delete table inet {table_name(cluster)}",
        ordering=["Wants=network-pre.target", "Before=network-pre.target", "After=nftables.service"],
    )


def _block(head: str, lines: Iterable[str]) -> list[str]:
    return [head + " {", *("  " + line for line in lines), "}"]


def _sets(members: Mapping[str, list[str]]) -> Iterator[str]:
    for role, addresses in members.items():
        for version in FAMILIES:
            if own := of_family(addresses, version):
                elements = _block("elements =", [f"{ip}," for ip in own])
                yield from _block(f"set {role}_{version}", [f"type ipv{version}_addr", *elements])


def _rules(entry: FirewallEntry) -> Iterator[str]:
    yield from ALWAYS
    for rule in entry["rules"]:
        comment = files.as_comment(rule["reason"])
        for version, family in FAMILIES.items():
            traffic = _traffic(rule, version)
            for source in _sources(rule, entry["members"], version):
                yield f'{family} saddr {source} {traffic}accept comment "{comment}"'
    yield "drop"


def _sources(rule: FirewallRule, members: Mapping[str, list[str]], version: int) -> list[str]:
    """The sets of the roles that have addresses of this family, and then the ranges."""
    roles = [source for source in rule["sources"] if source in members]
    ranges = [source for source in rule["sources"] if source not in members]
    sets = [f"@{role}_{version}" for role in roles if of_family(members[role], version)]
    return sets + of_family(ranges, version)


def _traffic(rule: FirewallRule, version: int) -> str:
    if rule["ports"]:
        return f"{rule['protocol']} dport {span(rule['ports'])} "
    if rule["protocol"] == "any":
        return ""
    return f"meta l4proto {protocol_number(rule['protocol'], version)} "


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

    @property
    def path(self) -> str:
        if system.is_debian():
            return f"/etc/day0/{self.mark.owner}.nft"
        return f"/etc/nftables/day0-{self.mark.owner}.nft"

    def units(self) -> Sequence[str]:
        return (f"day0-nftables-{self.mark.owner}",)

    def packages(self) -> Mapping[str, str]:
        return {"nft": "nftables"}

    def patterns(self) -> Sequence[str]:
        return (
            self.path,
            f"{UNITS}/{self.units()[0]}.service",
            f"{UNITS}/nftables.service.d/day0-{self.mark.owner}.conf",
        )

    def request(self) -> FirewallEntry:
        if tables := _other_filtering_tables():
            message = f"another firewall (table {listed(sorted(tables))}) filters too, and can drop what ours accepts"
            self.warn("other_firewall", self.host, message, "open the ports there, or use the firewalld provider")
        return super().request()

    def _ruleset(self, entry: FirewallEntry) -> str:
        return files.marked(self.mark, ruleset(self.cluster, entry["networks"], _sets(entry["members"]), _rules(entry)))

    def render(self) -> Mapping[str, str]:
        if not self.entry:
            return {}
        rules, unit, drop_in = self.patterns()
        # The distribution's own service flushes every table as it starts, reloads and stops.
        reloads = [f"{moment}=-/usr/sbin/nft -f {rules}" for moment in ("ExecStartPost", "ExecReload", "ExecStopPost")]
        return {
            rules: self._ruleset(self.entry),
            unit: files.marked(self.mark, loader_unit(self.cluster, rules)),
            drop_in: files.marked(self.mark, ["[Service]", *reloads]),
        }

    def check(self, edits: Edits) -> None:
        if text := edits.get(self.path):
            self.require_accepted(system.attempt("nft", "--check", "--file", "-", feed=text))

    def shortfall(self) -> str | None:
        if not self._live_table_matches_file():
            return "the live table differs from its file"
        return super().shortfall()

    def _live_table_matches_file(self) -> bool:
        """Compares the live table with how nft lists the file, loaded into a namespace made for the purpose."""
        list_table = f"nft list table inet {table_name(self.cluster)}"
        live = system.attempt(*list_table.split())
        if not live.ok:
            return False
        stored = files.read(self.path) or ""
        expected = system.attempt("unshare", "--net", "sh", "-c", f"nft -f - && exec {list_table}", feed=stored)
        return not expected.ok or live.output == expected.output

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
from ..ledger import Entry
from .node import NodeFirewall, span

FAMILIES = {4: ("ip", "ipv4_addr"), 6: ("ip6", "ipv6_addr")}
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
    jumps = [
        f"{word} daddr {{ {', '.join(cidrs)} }} fib daddr . iif type local jump machine_network"
        for version, (word, __) in FAMILIES.items()
        if (cidrs := of_family(networks, version))
    ]
    hook = ["type filter hook input priority filter; policy accept;", 'iif "lo" accept', *jumps]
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
        for version, (__, kind) in FAMILIES.items():
            if own := of_family(addresses, version):
                yield from _block(
                    f"set {role}_{version}", [f"type {kind}", *_block("elements =", (f"{ip}," for ip in own))]
                )


def _rules(entry: Entry) -> Iterator[str]:
    yield from ALWAYS
    for rule in entry["rules"]:
        for version, (word, __) in FAMILIES.items():
            roles = [source for source in rule["sources"] if of_family(entry["members"].get(source, ()), version)]
            ranges = of_family((source for source in rule["sources"] if source not in entry["members"]), version)
            if rule["ports"]:
                traffic = f"{rule['protocol']} dport {span(rule['ports'])} "
            else:
                traffic = (
                    "" if rule["protocol"] == "any" else f"meta l4proto {protocol_number(rule['protocol'], version)} "
                )
            for source in (*(f"@{role}_{version}" for role in roles), *ranges):
                yield f'{word} saddr {source} {traffic}accept comment "{files.as_comment(rule["reason"])}"'
    yield "drop"


class Nftables(NodeFirewall):
    tool = "nftables"
    restart_verb = "reload-or-restart"

    @property
    def path(self) -> str:
        return f"/etc/day0/{self.mark.owner}.nft" if system.is_debian() else f"/etc/nftables/day0-{self.mark.owner}.nft"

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

    def request(self) -> Entry:
        listing = system.attempt("nft", "--json", "list", "chains")
        chains = (
            [entry["chain"] for entry in json.loads(listing.output)["nftables"] if "chain" in entry]
            if listing.ok
            else []
        )
        strict = {
            c["table"]
            for c in chains
            if c.get("hook") == "input" and (c["policy"] == "drop" or c["table"] == "firewalld")
        }
        if strict:
            message = f"another firewall (table {listed(sorted(strict))}) filters too, and can drop what ours accepts"
            self.warn("other_firewall", self.host, message, "open the ports there, or use the firewalld provider")
        return super().request()

    def _ruleset(self, entry: Entry) -> str:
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
        """Compares the live table with how nft lists the file, loaded into a namespace made for the purpose."""
        listing = f"nft list table inet {table_name(self.cluster)}"
        live = system.attempt(*listing.split())
        expected = system.attempt(
            "unshare", "--net", "sh", "-c", f"nft -f - && {listing}", feed=files.read(self.path) or ""
        )
        differs = not live.ok or (expected.ok and live.output != expected.output)
        return "the live table differs from its file" if differs else super().shortfall()

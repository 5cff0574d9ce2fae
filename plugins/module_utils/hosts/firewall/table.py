"""An nftables table of our own, with a service that loads it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ... import files, system
from ...addresses import of_family
from ...marks import Mark, short_hash
from ...protocols import protocol_number
from ..daemon import UNITS, unit_lines
from .entry import FirewallEntry, FirewallRule
from .node import span

FAMILIES = {4: "ip", 6: "ip6"}
OVN_BRIDGE = "br-ex"  # it takes over the node's address
ESTABLISHED = "ct state established,related accept"
ALWAYS = (
    ESTABLISHED,
    "icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert, nd-router-advert, packet-too-big } accept",
    "udp sport 67 udp dport 68 accept",
    "udp sport 547 udp dport 546 accept",
)


def table_name(cluster: str) -> str:
    return f"day0_{short_hash(cluster)}"


def table(cluster: str, body: Iterable[str]) -> list[str]:
    """Loading it replaces the table in one step."""
    head = f"table inet {table_name(cluster)}"
    return [head, f"delete {head}", *_block(head, body)]


def input_chains(networks: Sequence[str], further: Iterable[str], rules: Iterable[str]) -> list[str]:
    """They filter what arrives for a machine-network address, or matches one of the `further` conditions.

    Only an address of the very interface that the packet came in by counts. Pods reach the host through another.
    """
    conditions = [
        f"{family} daddr {{ {', '.join(cidrs)} }}"
        for version, family in FAMILIES.items()
        if (cidrs := of_family(networks, version))
    ]
    jumps = [f"{condition} fib daddr . iif type local jump machine_network" for condition in (*conditions, *further)]
    hook = ["type filter hook input priority filter; policy accept;", 'iif "lo" accept', *jumps]
    return [*_block("chain input", hook), *_block("chain machine_network", rules)]


def filter_for_input(entry: FirewallEntry) -> list[str]:
    rules = [*ALWAYS, *_accepting(entry, "{protocol} dport {ports}"), "drop"]
    return input_chains(entry["networks"], [_on_the_machine_side(entry)], rules)


def filter_for_forwarded(entry: FirewallEntry) -> list[str]:
    """NodePorts and hostPorts have been translated by then, so the rules look at the port that was asked for."""
    if not entry.get("filters_forwarded"):
        return []
    hook = ["type filter hook forward priority filter; policy accept;"]
    rules = [ESTABLISHED]
    for version, family in FAMILIES.items():
        for nodes in _role_sets(entry["members"], entry["members"], version):
            hook.append(
                f"{_on_the_machine_side(entry)} ct status dnat ct original {family} daddr {nodes} jump forwarded"
            )
        rules += [f"{family} saddr {pods} accept" for pods in of_family(entry["pod_networks"], version)]
    rules += [*_accepting(entry, "meta l4proto {protocol} ct original proto-dst {ports}"), "drop"]
    return [*_block("chain forward", hook), *_block("chain forwarded", rules)]


def _on_the_machine_side(entry: FirewallEntry) -> str:
    names = dict.fromkeys([*entry.get("interfaces", ()), OVN_BRIDGE])
    return "iifname { " + ", ".join(f'"{name}"' for name in names) + " }"


def _block(head: str, lines: Iterable[str]) -> list[str]:
    return [head + " {", *("  " + line for line in lines), "}"]


def sets(members: Mapping[str, list[str]]) -> Iterator[str]:
    for role, addresses in members.items():
        for version in FAMILIES:
            if own := of_family(addresses, version):
                elements = _block("elements =", [f"{ip}," for ip in own])
                yield from _block(f"set {role}_{version}", [f"type ipv{version}_addr", *elements])


def _role_sets(roles: Iterable[str], members: Mapping[str, list[str]], version: int) -> list[str]:
    return [f"@{role}_{version}" for role in roles if of_family(members.get(role, ()), version)]


def _accepting(entry: FirewallEntry, port_match: str) -> Iterator[str]:
    members = entry["members"]
    for rule in entry["rules"]:
        comment = files.as_comment(rule["reason"])
        ranges = [source for source in rule["sources"] if source not in members]
        for version, family in FAMILIES.items():
            for source in _role_sets(rule["sources"], members, version) + of_family(ranges, version):
                yield f'{family} saddr {source} {_traffic(rule, version, port_match)}accept comment "{comment}"'


def _traffic(rule: FirewallRule, version: int, port_match: str) -> str:
    if rule["ports"]:
        return port_match.format(protocol=rule["protocol"], ports=span(rule["ports"])) + " "
    if rule["protocol"] == "any":
        return ""
    return f"meta l4proto {protocol_number(rule['protocol'], version)} "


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


class TableOnHost:
    def __init__(self, cluster: str) -> None:
        self.cluster, self.mark = cluster, Mark(cluster)
        owner = self.mark.owner
        self.unit = f"day0-nftables-{owner}"
        self.path = f"/etc/day0/{owner}.nft" if system.is_debian() else f"/etc/nftables/day0-{owner}.nft"
        self.paths = (self.path, f"{UNITS}/{self.unit}.service", f"{UNITS}/nftables.service.d/day0-{owner}.conf")

    def render(self, body: Iterable[str]) -> dict[str, str]:
        rules, unit, drop_in = self.paths
        # The distribution's own service flushes every table as it starts, reloads and stops.
        reloads = [f"{moment}=-/usr/sbin/nft -f {rules}" for moment in ("ExecStartPost", "ExecReload", "ExecStopPost")]
        return {
            rules: files.marked(self.mark, table(self.cluster, body)),
            unit: files.marked(self.mark, loader_unit(self.cluster, rules)),
            drop_in: files.marked(self.mark, ["[Service]", *reloads]),
        }

    def check(self, text: str) -> system.Outcome:
        return system.attempt("nft", "--check", "--file", "-", feed=text)

    def shortfall(self) -> str | None:
        """Compares the live table with how nft lists the file, loaded into a namespace made for the purpose."""
        list_table = f"nft list table inet {table_name(self.cluster)}"
        live = system.attempt(*list_table.split())
        if live.ok:
            stored = files.read(self.path) or ""
            expected = system.attempt("unshare", "--net", "sh", "-c", f"nft -f - && exec {list_table}", feed=stored)
            if not expected.ok or live.output == expected.output:
                return None
        return "the live table differs from its file"

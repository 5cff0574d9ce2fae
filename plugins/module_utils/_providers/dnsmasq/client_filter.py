"""An nftables table that limits who may query dnsmasq.

dnsmasq has no list of clients. Its `local-service` ends as soon as an address is named, and would also shut out
clients on routed networks. The table covers only port 53, and only where we made dnsmasq listen.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..._core.addresses import of_family
from ..._core.ownership import SHARED
from ..._host import files, system
from ..._host.daemon import UNITS, unit_lines

UNIT = "day0-dnsmasq-filter"
UNIT_FILE = f"{UNITS}/{UNIT}.service"
NFTABLES_DROP_IN = f"{UNITS}/nftables.service.d/{UNIT}.conf"
TABLE = "table inet day0_dnsmasq"
FAMILIES = {4: "ip", 6: "ip6"}
QUERIES = "meta l4proto { tcp, udp } th dport 53"


class QueryFilter(NamedTuple):
    addresses: Sequence[str]  # queries to these are filtered
    interfaces: Sequence[str]  # and those that arrive on these
    exempt_addresses: Sequence[str]  # except to these, on which the administrator has dnsmasq listen
    clients: Sequence[str]


def rules_path() -> str:
    """Return a path that nft may read, under SELinux too."""
    return f"/etc/day0/{UNIT}.nft" if system.is_debian() else f"/etc/nftables/{UNIT}.nft"


def paths() -> tuple[str, ...]:
    return rules_path(), UNIT_FILE, NFTABLES_DROP_IN


def render(wanted: QueryFilter) -> dict[str, str]:
    load = f"/usr/sbin/nft -f {rules_path()}"
    unit = unit_lines(
        "Limits who may query dnsmasq",
        "Type=oneshot",
        "RemainAfterExit=yes",
        f"ExecStart={load}",
        f"ExecReload={load}",
        f"ExecStop=-/usr/sbin/nft delete {TABLE}",
        ordering=["Before=dnsmasq.service", "After=nftables.service"],
    )
    # The distribution's own service flushes every table as it starts, reloads and stops.
    reloads = [f"{moment}=-{load}" for moment in ("ExecStartPost", "ExecReload", "ExecStopPost")]
    return {
        rules_path(): files.marked(SHARED, list(_rules(wanted))),
        UNIT_FILE: files.marked(SHARED, unit),
        NFTABLES_DROP_IN: files.marked(SHARED, ["[Service]", *reloads]),
    }


def _rules(wanted: QueryFilter) -> Iterator[str]:
    """Yield a script that replaces the table in one step."""
    yield from (TABLE, f"delete {TABLE}", f"{TABLE} {{", "  chain input {")
    yield "    type filter hook input priority filter; policy accept;"
    yield '    iif "lo" accept'
    yield from _matching("daddr", wanted.exempt_addresses, "accept")
    yield from _matching("daddr", wanted.addresses, f"{QUERIES} jump queries")
    for interface in wanted.interfaces:
        yield f'    iifname "{interface}" {QUERIES} jump queries'
    yield from ("  }", "  chain queries {")
    yield from _matching("saddr", wanted.clients, "accept")
    yield from ("    drop", "  }", "}")


def _matching(field: str, addresses: Sequence[str], action: str) -> Iterator[str]:
    for version, family in FAMILIES.items():
        for address in of_family(addresses, version):
            yield f"    {family} {field} {address} {action}"


def stored_clients() -> list[str] | None:
    """Return the ranges that the rules on this host allow, or None if there are no rules."""
    text = files.read(rules_path())
    return None if text is None else re.findall(r"saddr (\S+) accept", text)


def is_loaded() -> bool:
    listing = system.attempt("nft", "list", *TABLE.split())
    return listing.ok and "drop" in listing.output

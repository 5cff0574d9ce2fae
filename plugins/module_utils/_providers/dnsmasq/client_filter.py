"""An nftables table that limits who may query dnsmasq.

dnsmasq has no list of clients. Its `local-service` ends as soon as an address is named, and would also shut out
clients on routed networks. The table covers only port 53, and only where we made dnsmasq listen.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..._core.addresses import of_family
from ..._core.ownership import SHARED
from ..._host import commands, files, nft, packages
from ..._host.systemd import UNITS, unit_lines

UNIT = "day0-dnsmasq-filter"
UNIT_FILE = f"{UNITS}/{UNIT}.service"
NFTABLES_DROP_IN = f"{UNITS}/nftables.service.d/{UNIT}.conf"
TABLE = "day0_dnsmasq"
QUERIES = "meta l4proto { tcp, udp } th dport 53"


class QueryFilter(NamedTuple):
    addresses: Sequence[str]  # queries to these are filtered
    interfaces: Sequence[str]  # and so are those that arrive on these
    exempt_addresses: Sequence[str]  # except to these, on which the administrator has dnsmasq listen
    clients: Sequence[str]


def rules_path() -> str:
    """Return a path that nft may read, under SELinux too."""
    return f"/etc/day0/{UNIT}.nft" if packages.is_debian() else f"/etc/nftables/{UNIT}.nft"


def paths() -> tuple[str, ...]:
    return rules_path(), UNIT_FILE, NFTABLES_DROP_IN


def render(wanted: QueryFilter) -> dict[str, str]:
    """Return the text of the rules, and of the units that load them, by path."""
    load = f"/usr/sbin/nft -f {rules_path()}"
    unit = unit_lines(
        "Limits who may query dnsmasq",
        "Type=oneshot",
        "RemainAfterExit=yes",
        f"ExecStart={load}",
        f"ExecReload={load}",
        f"ExecStop=-/usr/sbin/nft delete table inet {TABLE}",
        ordering=["Before=dnsmasq.service", "After=nftables.service"],
    )
    return {
        rules_path(): files.marked(SHARED, _ruleset(wanted)),
        UNIT_FILE: files.marked(SHARED, unit),
        NFTABLES_DROP_IN: files.marked(SHARED, nft.reloading_drop_in(rules_path())),
    }


def is_loaded() -> bool:
    listing = commands.attempt("nft", "list", "table", "inet", TABLE)
    return listing.ok and "drop" in listing.output


def _ruleset(wanted: QueryFilter) -> list[str]:
    incoming = [
        'iif "lo" accept',
        *_rules_for("daddr", wanted.exempt_addresses, "accept"),
        *_rules_for("daddr", wanted.addresses, f"{QUERIES} jump queries"),
        *(f'iifname "{interface}" {QUERIES} jump queries' for interface in wanted.interfaces),
    ]
    queries = [*_rules_for("saddr", wanted.clients, "accept"), "drop"]
    return nft.table(TABLE, [*nft.hook("input", incoming), *nft.block("chain queries", queries)])


def _rules_for(field: str, addresses: Sequence[str], action: str) -> Iterator[str]:
    for version, keyword in nft.FAMILIES.items():
        for address in of_family(addresses, version):
            yield f"{keyword} {field} {address} {action}"

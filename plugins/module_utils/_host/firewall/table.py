"""An nftables table of our own, with a service that loads it."""

from __future__ import annotations

from collections.abc import Iterable

from ..._core.ownership import OwnershipMarker, short_hash
from .. import files, system
from ..daemon import UNITS, unit_lines
from .chains import block


def table_name(cluster: str, tool: str = "nftables") -> str:
    """Return a name that differs by provider, so that one can be torn down after the other has taken over."""
    name = f"day0_{short_hash(cluster)}"
    return name if tool == "nftables" else f"{name}_{tool}"


def table(name: str, body: Iterable[str]) -> list[str]:
    """Return a ruleset that replaces the table in one step when it is loaded."""
    head = f"table inet {name}"
    return [head, f"delete {head}", *block(head, body)]


def loader_unit(cluster: str, name: str, path: str) -> list[str]:
    return unit_lines(
        f"Node firewall of {cluster}",
        "Type=oneshot",
        "RemainAfterExit=yes",
        f"ExecStart=/usr/sbin/nft -f {path}",
        f"ExecReload=/usr/sbin/nft -f {path}",
        f"ExecStop=-/usr/sbin/nft delete table inet {name}",
        ordering=["Wants=network-pre.target", "Before=network-pre.target", "After=nftables.service"],
    )


class TableOnHost:
    """The files that keep one provider's table loaded on a node."""

    def __init__(self, cluster: str, tool: str) -> None:
        self.cluster, self.marker, self.name = cluster, OwnershipMarker(cluster), table_name(cluster, tool)
        stem = self.marker.owner if tool == "nftables" else f"{self.marker.owner}_{tool}"
        self.unit = f"day0-nftables-{stem}"
        self.path = f"/etc/day0/{stem}.nft" if system.is_debian() else f"/etc/nftables/day0-{stem}.nft"
        self.paths = (self.path, f"{UNITS}/{self.unit}.service", f"{UNITS}/nftables.service.d/day0-{stem}.conf")

    def render(self, body: Iterable[str]) -> dict[str, str]:
        rules, unit, drop_in = self.paths
        # The distribution's own service flushes every table as it starts, reloads and stops.
        reloads = [f"{moment}=-/usr/sbin/nft -f {rules}" for moment in ("ExecStartPost", "ExecReload", "ExecStopPost")]
        return {
            rules: files.marked(self.marker, table(self.name, body)),
            unit: files.marked(self.marker, loader_unit(self.cluster, self.name, rules)),
            drop_in: files.marked(self.marker, ["[Service]", *reloads]),
        }

    def check(self, text: str) -> system.Outcome:
        return system.attempt("nft", "--check", "--file", "-", feed=text)

    def shortfall(self) -> str | None:
        """Compare the live table with how nft lists the file, loaded into a namespace made for the purpose."""
        list_table = f"nft list table inet {self.name}"
        live = system.attempt(*list_table.split())
        if live.ok:
            stored = files.read(self.path) or ""
            expected = system.attempt("unshare", "--net", "sh", "-c", f"nft -f - && exec {list_table}", feed=stored)
            if not expected.ok or live.output == expected.output:
                return None
        return "the live table differs from its file"

"""An nftables table of our own, with a service that loads it."""

from __future__ import annotations

from collections.abc import Iterable

from ..._core.ownership import OwnershipMarker, short_hash
from .. import commands, files, nft, packages
from ..systemd import UNITS, unit_lines


def table_name(cluster: str, tool: str = "nftables") -> str:
    """Return a name that differs by provider, so that one can be torn down after the other has taken over."""
    name = f"day0_{short_hash(cluster)}"
    return name if tool == "nftables" else f"{name}_{tool}"


def loader_unit(cluster: str, name: str, path: str) -> list[str]:
    """Return a unit that loads the table of this name from `path`, before the network comes up."""
    return unit_lines(
        f"Node firewall of {cluster}",
        "Type=oneshot",
        "RemainAfterExit=yes",
        f"ExecStart=/usr/sbin/nft -f {path}",
        f"ExecReload=/usr/sbin/nft -f {path}",
        f"ExecStop=-/usr/sbin/nft delete table inet {name}",
        ordering=["Wants=network-pre.target", "Before=network-pre.target", "After=nftables.service"],
    )


class NftTableFiles:
    """The files that keep one provider's table loaded on a node."""

    def __init__(self, cluster: str, tool: str) -> None:
        self.cluster = cluster
        self.marker = OwnershipMarker(cluster)
        self.name = table_name(cluster, tool)
        stem = self.marker.owner if tool == "nftables" else f"{self.marker.owner}_{tool}"
        self.unit = f"day0-nftables-{stem}"
        self.path = f"/etc/day0/{stem}.nft" if packages.is_debian() else f"/etc/nftables/day0-{stem}.nft"
        self.paths = (self.path, f"{UNITS}/{self.unit}.service", f"{UNITS}/nftables.service.d/day0-{stem}.conf")

    def render(self, body: Iterable[str]) -> dict[str, str]:
        """Return the text of each file by its path, for a table with this body."""
        rules, unit, drop_in = self.paths
        return {
            rules: files.marked(self.marker, nft.table(self.name, body)),
            unit: files.marked(self.marker, loader_unit(self.cluster, self.name, rules)),
            drop_in: files.marked(self.marker, nft.reloading_drop_in(rules)),
        }

    def drift(self) -> str | None:
        """Compare the live table with how nft lists the file, loaded into a namespace made for the purpose."""
        list_table = f"nft list table inet {self.name}"
        live = commands.attempt(*list_table.split())
        if live.ok:
            stored = files.read(self.path) or ""
            expected = commands.attempt("unshare", "--net", "sh", "-c", f"nft -f - && exec {list_table}", feed=stored)
            if not expected.ok or live.output == expected.output:
                return None
        return "the live table differs from its file"

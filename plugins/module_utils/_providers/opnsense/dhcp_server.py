"""What OPNsense's two DHCP servers have in common."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar

from ..._core.addresses import as_mac
from ..._core.arguments import DhcpServerArguments
from ..._core.changes import AnyItem, Changes
from .._router.reservations import Lease
from .provider import Server


class DhcpServer(Server):
    params: DhcpServerArguments
    title: ClassVar[str]
    serving_fix: ClassVar[str]
    is_on: bool
    leases: list[Lease]  # everyone's reservations

    def serves(self, address: str) -> bool:
        raise NotImplementedError

    def pools(self) -> Iterator[tuple[str, str]]:
        raise NotImplementedError

    def desired_items(self, nodes: list[tuple[str, str, str]]) -> Iterator[AnyItem]:
        """For each name, MAC and address."""
        raise NotImplementedError

    def review(self, changes: Changes) -> None:
        raise NotImplementedError

    def name_parts(self, node: str) -> tuple[str, str]:
        host, __, domain = node.partition(".")
        return host, domain or self.router.cluster


def mac_in(field: str) -> str:
    """It is stored as it was typed: with colons, dashes or dots."""
    return as_mac(field.replace(".", "")) or ""

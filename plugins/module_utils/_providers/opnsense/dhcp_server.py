"""The base class of OPNsense's two DHCP servers."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from ..._core.addresses import as_mac
from ..._core.changes import AnyItem, Changes
from ..._core.findings import Check
from ..._dhcp.options import DhcpServerArguments
from ..._dhcp.policy import AddressPool, ExistingReservation
from .._router.reservations import NodeReservation
from .provider import OpnSenseService


class OpnSenseDhcpServer(OpnSenseService):
    """Kea or dnsmasq. The provider decides which reservations to make, and the server turns them into its rows."""

    params: DhcpServerArguments
    address_not_served: ClassVar[Check]
    is_on: bool  # it serves DHCPv4 on at least one interface
    reservations: list[ExistingReservation]  # ours and the unmanaged ones

    @abstractmethod
    def serves(self, address: str) -> bool:
        """Return True if the server has a subnet or a range for this address's network."""

    @abstractmethod
    def pools(self) -> Iterator[AddressPool]:
        """Yield the ranges that the server gives to any client."""

    @abstractmethod
    def desired_items(self, nodes: list[NodeReservation]) -> Iterator[AnyItem]:
        """Yield the rows for these reservations and their options, and report what the server cannot give."""

    @abstractmethod
    def review(self, changes: Changes) -> None:
        """Report each reason that is special to this server why the changes must not start."""

    def host_and_domain(self, node: str) -> tuple[str, str]:
        host, __, domain = node.partition(".")
        return host, domain or self.router.cluster


def mac_in(field: str) -> str:
    """Return a MAC in our spelling. The router stores it as it was typed: with colons, dashes or dots."""
    return as_mac(field.replace(".", "")) or ""

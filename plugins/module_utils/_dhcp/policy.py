"""The rules for DHCP reservations that every provider follows, on a host, on a router or on NSX.

A provider reads its server's unmanaged reservations and pools, and gives them to the functions here. They decide what
is a conflict, and report it with the checks in `_core/checks/dhcp.py`:

- An unmanaged reservation that gives a node's address to the node's MAC is equal to ours, whatever its other settings.
  It is left as it is. Any other one with the node's MAC or address is a conflict.
- A reserved address must not lie in a pool from which the server would give it to another client.
- A node whose MAC is not known in this run keeps the reservation that it has.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from ipaddress import ip_network
from typing import NamedTuple

from .._core.addresses import between
from .._core.checks import dhcp
from .._core.ownership import owner_in
from .._core.provider import Provider
from .._core.roles import split_role
from .options import ReservationArgument


class ExistingReservation(NamedTuple):
    """A reservation as the server has it."""

    mac: str  # as `as_mac` spells it; empty if the reservation identifies its client in another way
    address: str  # empty if the client gets an address from a pool
    source: str  # where to find it: a file, a router's URL, or the id of an object
    description: str = ""  # this may hold an ownership marker
    more_addresses: tuple[str, ...] = ()

    @property
    def addresses(self) -> list[str]:
        return [address for address in (self.address, *self.more_addresses) if address]

    @property
    def is_for_control_plane(self) -> bool:
        """Return True if a cluster made this for a node with a stored role. No such node is in two clusters."""
        return bool(owner_in(self.description) and split_role(self.description)[1])


class AddressPool(NamedTuple):
    """A range of addresses that the server gives to any client."""

    first: str
    last: str

    @classmethod
    def parse(cls, text: str) -> AddressPool:
        """Read `first - last` or a network in CIDR notation, which are the two forms that Kea takes."""
        first, __, last = "".join(text.split()).partition("-")
        if last:
            return cls(first, last)
        network = ip_network(first, strict=False)
        return cls(str(network[0]), str(network[-1]))

    def __str__(self) -> str:
        return f"{self.first}-{self.last}"


class UnmanagedReservations:
    """The reservations on one server that this cluster does not own."""

    def __init__(self, provider: Provider, existing: Iterable[ExistingReservation]) -> None:
        self._provider = provider
        self._by_mac_or_address: dict[str, list[ExistingReservation]] = {}
        for reservation in existing:
            if provider.marker.owns(reservation.description):
                continue
            for key in filter(None, (reservation.mac, *reservation.addresses)):
                self._by_mac_or_address.setdefault(key, []).append(reservation)

    def has_mac(self, mac: str | None) -> bool:
        return mac in self._by_mac_or_address

    def overlapping(self, mac: str | None, addresses: Sequence[str]) -> list[ExistingReservation]:
        """Return the reservations that have this MAC or one of these addresses."""
        found: list[ExistingReservation] = []
        for key in filter(None, (mac, *addresses)):
            found += self._by_mac_or_address.get(key, ())
        return list(dict.fromkeys(found))

    def require_no_conflict(self, node: str, mac: str | None, addresses: Sequence[str]) -> None:
        """Report each reservation that has the node's MAC or one of its addresses, and is not equal to ours."""
        for existing in self.overlapping(mac, addresses):
            self._provider.remember_owner(existing.description)
            is_equal = existing.mac == mac and any(address in addresses for address in existing.addresses)
            if not is_equal or existing.is_for_control_plane:
                self._report_conflict(node, existing)

    def addresses_to_reserve(self, mac: str, addresses: Sequence[str]) -> list[str]:
        """Return those of a node's addresses for which the server has no unmanaged reservation."""
        reserved: set[str] = set()
        for existing in self.overlapping(mac, addresses):
            reserved.update(existing.addresses)
        return [address for address in addresses if address not in reserved]

    def _report_conflict(self, node: str, existing: ExistingReservation) -> None:
        source, mac, addresses = existing.source, existing.mac, existing.addresses
        description = existing.description
        if not mac and description:
            finding = dhcp.DESCRIBED_ADDRESS_RESERVED.about(
                node, source=source, addresses=addresses, description=description
            )
        elif not mac:
            finding = dhcp.ADDRESS_RESERVED.about(node, source=source, addresses=addresses)
        elif not addresses:
            finding = dhcp.MAC_RESERVED.about(node, source=source, mac=mac)
        elif description:
            finding = dhcp.DESCRIBED_RESERVATION_CONFLICT.about(
                node, source=source, mac=mac, addresses=addresses, description=description
            )
        else:
            finding = dhcp.RESERVATION_CONFLICT.about(node, source=source, mac=mac, addresses=addresses)
        self._provider.report(finding)


def with_stored_macs(
    reservations: Sequence[ReservationArgument], stored_macs: Mapping[str, str]
) -> list[ReservationArgument]:
    """Give each node without a MAC the one that is stored under its name, unless another node now has that MAC."""
    stated_macs = {reservation["mac"] for reservation in reservations}
    completed = []
    for reservation in reservations:
        mac = reservation["mac"]
        stored_mac = stored_macs.get(reservation["name"])
        if not mac and stored_mac not in stated_macs:
            mac = stored_mac
        completed.append(ReservationArgument(name=reservation["name"], mac=mac, addresses=reservation["addresses"]))
    return completed


def require_outside_pools(
    provider: Provider, nodes_by_address: Mapping[str, str], pools: Iterable[AddressPool], source: str
) -> None:
    """Report the nodes whose addresses lie in a pool. `source` is the file or the router that has the pools."""
    for pool in pools:
        inside = {address: node for address, node in nodes_by_address.items() if between(address, *pool)}
        if inside:
            provider.report(
                dhcp.ADDRESS_IN_POOL.about(inside.values(), addresses=list(inside), pool=str(pool), source=source)
            )

"""Applies the DHCP policy to a router, which reserves one IPv4 address for each MAC."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..._core import dependencies
from ..._core.addresses import of_family, within
from ..._core.checks import dhcp, routers
from ..._core.dependencies import Dependency
from ..._core.findings import FindingError
from ..._core.options import SubnetArgument
from ..._dhcp import policy
from ..._dhcp.options import ReservationArgument
from ..._dhcp.policy import AddressPool, ExistingReservation, UnmanagedReservations
from .provider import RouterProvider

DAY = 24 * 3600  # in seconds


class NodeReservation(NamedTuple):
    name: str
    mac: str
    address: str


def stored_macs(router: RouterProvider, existing: Iterable[ExistingReservation]) -> dict[str, str]:
    """Return the MAC of each of our reservations, by the node's name."""
    macs = {}
    for reservation in existing:
        name = router.note_in(reservation.description)
        if name is not None:
            macs[name] = reservation.mac
    return macs


def reservations_to_make(
    router: RouterProvider,
    existing: Sequence[ExistingReservation],
    pools: Iterable[AddressPool],
    macs_by_node: dict[str, str],
) -> list[NodeReservation]:
    """Return the reservations that this cluster should have on the router, and report what is in their way."""
    wanted: list[ReservationArgument] = router.params["reservations"]
    unmanaged = UnmanagedReservations(router, existing)
    for node in wanted:
        unmanaged.require_no_conflict(node["name"], node["mac"], node["addresses"])
    if any(of_family(node["addresses"], 6) for node in wanted):
        router.report(dhcp.IPV4_ONLY.about(router.url))
    served_by_others = [node["name"] for node in wanted if unmanaged.has_mac(node["mac"])]
    if served_by_others:
        router.report(routers.UNMANAGED_RESERVATION_KEPT.about(served_by_others))

    ours = []
    for node in policy.with_stored_macs(wanted, macs_by_node):
        mac = node["mac"]
        if mac and not unmanaged.has_mac(mac):
            ours += [NodeReservation(node["name"], mac, address) for address in of_family(node["addresses"], 4)]
    policy.require_outside_pools(router, {node.address: node.name for node in ours}, pools, router.url)
    return ours


def dependencies_of(node: NodeReservation, gateway: str | None) -> Iterator[Dependency]:
    """Yield what a node gets from one reservation, which may hand out a gateway of its own."""
    yield from dependencies.of_reservation(node.name, node.mac, [node.address])
    if gateway:
        yield Dependency(dependencies.GATEWAY, dependencies.ALL_NODES, gateway)


def subnet_for(subnets: Iterable[SubnetArgument], address: str) -> SubnetArgument:
    """Return the description's subnet that has this address, or raise an error."""
    for subnet in subnets:
        if within(address, subnet["cidr"]):
            return subnet
    raise FindingError(routers.ADDRESS_OUTSIDE_SUBNETS.about(address))


def report_unused(router: RouterProvider, *options: str) -> None:
    """Warn of each option that is set, although the module has it only because other DHCP modules do."""
    for option in options:
        if router.params[option]:
            router.report(routers.OPTION_IS_ROUTERS_SETTING.about(option))


def report_short_lease(router: RouterProvider, subnet_or_interface: str, seconds: int) -> None:
    """Warn if Kea, which takes no lease time from a reservation, gives leases that may end during an install."""
    if seconds < DAY:
        router.report(routers.SHORT_LEASE_TIME.about(subnet_or_interface, seconds=seconds, minimum=DAY))

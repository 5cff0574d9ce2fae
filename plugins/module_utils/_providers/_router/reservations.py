"""What the routers' DHCP servers have in common."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..._core import dependencies
from ..._core.addresses import between, of_family, within
from ..._core.arguments import ReservationArgument, SubnetArgument
from ..._core.dependencies import Dependency
from ..._core.findings import format_list
from ..._core.ownership import owner_in
from ..._core.provider import Provider
from ..._core.rest import Json
from ..._core.roles import split_role

RESERVATION = "reservation"
DAY = 24 * 3600


class Lease(NamedTuple):
    """A reservation on the router."""

    mac: str  # as `as_mac` spells it; empty if the machine is named in another way
    address: str
    description: str
    entry: Json  # as the router has it


def _is_of_a_member(lease: Lease) -> bool:
    """Return True for another cluster's reservation of a master. No machine is a master of two clusters."""
    return bool(owner_in(lease.description) and split_role(lease.description)[1])


def require_no_conflict(provider: Provider, reservations: list[ReservationArgument], leases: Iterable[Lease]) -> None:
    """A foreign one is equal when its MAC and address are, whatever its other settings."""
    by_mac = {entry["mac"]: entry for entry in reservations if entry["mac"]}
    by_address = {address: entry for entry in reservations for address in entry["addresses"]}
    for lease in leases:
        mac = lease.mac
        entry = by_mac.get(mac) or by_address.get(lease.address)
        if not entry or provider.marker.owns(lease.description):
            continue
        provider.remember_owner(lease.description)
        if mac != entry["mac"] or lease.address not in entry["addresses"] or _is_of_a_member(lease):
            message = f"someone else's reservation gives {lease.address or 'a pool address'} to {mac or 'a client'}"
            message += f", and is described as: {lease.description}" if lease.description else ""
            provider.fault("conflict", entry["name"], message, "remove that reservation, or change the node")


def wanted(
    provider: Provider,
    reservations: list[ReservationArgument],
    leases: Iterable[Lease],
    pools: Iterable[tuple[str, str]],
) -> Iterator[tuple[str, str, str]]:
    """Name, MAC and address of each reservation to keep. An unknown MAC never removes one."""
    leases, pools = list(leases), list(pools)
    before = {provider.note_in(lease.description): lease.mac for lease in leases}
    theirs = {lease.mac for lease in leases if not provider.marker.owns(lease.description)}
    if not provider.present:
        return
    if any(of_family(entry["addresses"], 6) for entry in reservations):
        provider.warn(
            "ipv6", provider.params["url"], "only IPv4 is reserved on this router", "use dnsmasq or kea for DHCPv6"
        )
    if kept := [entry["name"] for entry in reservations if entry["mac"] in theirs]:
        message = "someone else's reservation serves it, and may give other options than the description's"
        provider.warn("reservation", format_list(kept), message, "compare them, or remove that reservation")
    for entry in reservations:
        mac = entry["mac"] or before.get(entry["name"])
        if not mac or mac in theirs:
            continue
        for address in of_family(entry["addresses"], 4):
            if inside := [f"{first}-{last}" for first, last in pools if between(address, first, last)]:
                provider.fault(
                    "pool",
                    entry["name"],
                    f"{address} lies in the router's pool {format_list(inside)}",
                    "move one of the two",
                )
            yield entry["name"], mac, address


def dependencies_of(name: str, mac: str, address: str, gateway: str | None) -> Iterator[Dependency]:
    """Describe one reservation, which may hand out a gateway of its own."""
    yield from dependencies.of_reservation(name, mac, [address])
    if gateway:
        yield Dependency(dependencies.GATEWAY, dependencies.ALL_NODES, gateway)


def subnet_for(provider: Provider, address: str) -> SubnetArgument:
    subnets: list[SubnetArgument] = provider.params["subnets"]
    for subnet in subnets:
        if within(address, subnet["cidr"]):
            return subnet
    raise provider.refusal("subnet", address, "it lies in none of the subnets", "correct the address")


def not_sent(provider: Provider, key: str, why: str, fix: str) -> None:
    provider.warn("option", key, f"the nodes may not get this: {why}", fix)


def report_unused(provider: Provider, *options: str) -> None:
    """Options that the module shares with other DHCP modules, and that this router has no place for."""
    for option in options:
        if provider.params[option]:
            not_sent(provider, option, "it is the router's own setting", "set it there, and remove it here")


def report_short_lease(provider: Provider, subject: str, seconds: int) -> None:
    if seconds < DAY:
        message = (
            f"Kea gives the nodes this network's lease time, {seconds} s, "
            "so one that waits longer for its Ignition file can lose its address"
        )
        provider.warn("lease_time", subject, message, f"raise it to {DAY} s or more on the router")

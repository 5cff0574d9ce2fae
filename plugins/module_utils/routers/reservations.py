"""What the routers' DHCP servers have in common."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ..addresses import between, of_family
from ..arguments import ReservationArgument
from ..changes import Item
from ..findings import listed
from ..provider import Provider
from ..rest import Json

RESERVATION = "reservation"


class Lease(NamedTuple):
    """A reservation on the router."""

    mac: str  # as `as_mac` spells it; empty if the machine is named in another way
    address: str
    description: str
    settings: Mapping[str, Json]  # what we compare beside the address
    handle: Json


def observed(provider: Provider, reservations: list[ReservationArgument], leases: Iterable[Lease]) -> Iterator[Item]:
    """A foreign one is equal when its MAC and address are, whatever its other settings."""
    wanted = {entry["mac"]: entry for entry in reservations if entry["mac"]}
    by_address = {address: entry for entry in reservations for address in entry["addresses"]}
    for lease in leases:
        mac = lease.mac
        entry = wanted.get(mac) or by_address.get(lease.address)
        if (name := provider.note_in(lease.description)) is not None:
            provider.remember_served([name])
            yield Item(RESERVATION, mac, {"address": lease.address, **lease.settings}, (name, lease.handle))
        elif entry and (mac != entry["mac"] or lease.address not in entry["addresses"]):
            message = f"someone else's reservation gives {lease.address or 'a pool address'} to {mac or 'a client'}"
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
    theirs = {lease.mac for lease in leases if not provider.mark.owns(lease.description)}
    if not provider.present:
        return
    if any(of_family(entry["addresses"], 6) for entry in reservations):
        provider.warn(
            "ipv6", provider.params["url"], "only IPv4 is reserved on this router", "use dnsmasq or kea for DHCPv6"
        )
    for entry in reservations:
        mac = entry["mac"] or before.get(entry["name"])
        if not mac or mac in theirs:
            continue
        for address in of_family(entry["addresses"], 4):
            if inside := [f"{first}-{last}" for first, last in pools if between(address, first, last)]:
                provider.fault(
                    "pool",
                    entry["name"],
                    f"{address} lies in the router's pool {listed(inside)}",
                    "move one of the two",
                )
            yield entry["name"], mac, address

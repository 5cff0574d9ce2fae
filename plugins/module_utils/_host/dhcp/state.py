"""What a host stores about one cluster's DHCP. Every later release must read each key as it is here."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypedDict, cast

from ..._core.addresses import within
from ..._core.options import SubnetArgument
from ..state import ClusterState


class StoredReservation(TypedDict):
    name: str
    mac: str
    addresses: list[str]


class _OptionalDhcpState(TypedDict, total=False):
    boot_files: dict[str, str]  # by firmware, in place of `boot_file`
    file: str  # ISC: the cluster's own file, which the shared one includes
    nameless: list[str]  # dnsmasq: the MACs whose leases get no DNS name, because another client has that name
    former_macs: dict[str, str]  # dnsmasq: by IPv6 address, the machine that had it, until its lease is released


class DhcpState(ClusterState, _OptionalDhcpState):
    subnets: list[SubnetArgument]
    interfaces: list[str]
    reservations: list[StoredReservation]
    nameservers: list[str]
    search: list[str]
    ntp: list[str]
    mtu: int | None
    pool: list[str]  # the first and the last address, or nothing
    next_server: str | None
    boot_file: str | None


def dhcp_states(states: Iterable[ClusterState | None]) -> list[DhcpState]:
    """Return those of the states that belong to the section `dhcp`."""
    return [cast(DhcpState, state) for state in states if state and state["section"] == "dhcp"]


def reservations_of(states: Iterable[DhcpState]) -> list[StoredReservation]:
    return [reservation for state in states for reservation in state["reservations"]]


def nodes_by_address(state: DhcpState) -> dict[str, str]:
    """Return the name of the node for which each address is reserved."""
    return {address: node["name"] for node in state["reservations"] for address in node["addresses"]}


def interfaces_of(states: Iterable[DhcpState]) -> list[str]:
    return sorted({interface for state in states for interface in state["interfaces"]})


def pools_by_subnet(states: Iterable[DhcpState]) -> dict[str, list[str]]:
    """Return each subnet once, however many clusters use it, with its pool or an empty list."""
    pools: dict[str, list[str]] = {}
    for state in states:
        pool = state["pool"]
        for subnet in state["subnets"]:
            cidr = subnet["cidr"]
            pools.setdefault(cidr, [])
            if pool and not pools[cidr] and within(pool[0], cidr):
                pools[cidr] = pool
    return pools


def gateway_for(state: DhcpState, address: str) -> str | None:
    for subnet in state["subnets"]:
        if within(address, subnet["cidr"]):
            return subnet["gateway"]
    return None

"""TEMPORARY: the whole file. Each section's state moves to the folder of its providers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypedDict, TypeVar, cast

from .._core.arguments import SubnetArgument
from .state import ClusterState

Entry = ClusterState  # TEMPORARY
EntryT = TypeVar("EntryT", bound=ClusterState)  # TEMPORARY


class Reservation(TypedDict):
    name: str
    mac: str
    addresses: list[str]


class _DhcpServerNotes(TypedDict, total=False):
    boot_files: dict[str, str]  # by firmware, in place of `boot_file`
    file: str  # where the reservations are, for a shared file that includes each cluster's
    nameless: list[str]  # the MACs whose dnsmasq leases have no DNS name, because another client has it
    former_macs: dict[str, str]  # by IPv6 address, until the lease of the machine that had it is released


class DhcpEntry(ClusterState, _DhcpServerNotes):
    subnets: list[SubnetArgument]
    interfaces: list[str]
    reservations: list[Reservation]
    nameservers: list[str]
    search: list[str]
    ntp: list[str]
    mtu: int | None
    pool: list[str]  # the first and last address, or nothing
    next_server: str | None
    boot_file: str | None


class _DnsServerNotes(TypedDict, total=False):
    view: str  # of a BIND that has views
    copied: list[list[str]]  # those of the records that repeat another server's answer, which ours would displace
    limits_clients: bool  # whether a server that we start answers `clients` alone


class DnsEntry(ClusterState, _DnsServerNotes):
    addresses: list[str]  # to listen on
    clients: list[str]
    forwarders: list[str]
    ttl: int
    records: list[list[str]]  # each a name, a type and a value


def bare_dhcp_entry(cluster: str, interfaces: list[str]) -> DhcpEntry:
    return DhcpEntry(
        cluster=cluster,
        section="dhcp",
        roles={},
        subnets=[],
        interfaces=interfaces,
        reservations=[],
        nameservers=[],
        search=[],
        ntp=[],
        mtu=None,
        pool=[],
        next_server=None,
        boot_file=None,
    )


def bare_dns_entry(cluster: str, addresses: list[str], clients: list[str], forwarders: list[str]) -> DnsEntry:
    return DnsEntry(
        cluster=cluster,
        section="dns",
        roles={},
        addresses=addresses,
        clients=clients,
        forwarders=forwarders,
        ttl=300,
        records=[],
    )


def dhcp_entries(entries: Iterable[Entry]) -> list[DhcpEntry]:
    return [cast(DhcpEntry, entry) for entry in entries if entry["section"] == "dhcp"]


def dns_entries(entries: Iterable[Entry]) -> list[DnsEntry]:
    return [cast(DnsEntry, entry) for entry in entries if entry["section"] == "dns"]

"""What a host stores about one cluster's DNS. Every later release must read each key as it is here."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypedDict, cast

from ..._dns.rrsets import Key
from ..state import ClusterState

StoredRecord = list[str]  # its name, its type and its value


class _OptionalDnsState(TypedDict, total=False):
    view: str  # of a BIND that has views
    copied: list[StoredRecord]  # those of the records that repeat an upstream answer, which ours would hide
    limits_clients: bool  # a server that we start answers only `clients`. Earlier releases left it open


class DnsState(ClusterState, _OptionalDnsState):
    addresses: list[str]  # to listen on
    clients: list[str]
    forwarders: list[str]
    ttl: int
    records: list[StoredRecord]


def dns_states(states: Iterable[ClusterState | None]) -> list[DnsState]:
    """Return those of the states that belong to the section `dns`."""
    return [cast(DnsState, state) for state in states if state and state["section"] == "dns"]


def key_of(record: StoredRecord) -> Key:
    return Key(record[0], record[1])


def keys_of(state: DnsState | None) -> set[Key]:
    return {key_of(record) for record in state["records"]} if state else set()


def names_of(state: DnsState) -> list[str]:
    return list(dict.fromkeys(name for name, __, __ in state["records"]))


def merged(lists: Iterable[list[str]]) -> list[str]:
    """Join several clusters' lists into one that has each value once, in order."""
    return list(dict.fromkeys(value for values in lists for value in values))

"""What a platform knows of the machines that exist, for a first description."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase


@dataclass(frozen=True)
class Card:
    name: str  # as a node's `nic` or `port` has it
    mac: str  # empty until the platform gives it one
    network: str  # as `platform` names it
    addresses: Sequence[str] = ()  # each with its prefix length
    gateways: Sequence[str] = ()
    vlan: int | None = None
    has_fixed_addresses: bool = False  # so it needs no DHCP server


@dataclass(frozen=True)
class Machine:
    name: str
    id: str
    cards: Sequence[Card]
    nameservers: Sequence[str] = ()
    search: Sequence[str] = ()
    has_namesake: bool = False
    place: Mapping[str, str] = field(default_factory=dict)  # keys of `platform`, such as its datacenter


@dataclass(frozen=True)
class Survey:
    machines: Sequence[Machine]  # that match
    all_names: Sequence[str]
    settings: Mapping[str, tuple[object, str]] = field(default_factory=dict)  # keys that suit this site, and why


def matches(name: str, glob: str) -> bool:
    return fnmatchcase(name.lower(), glob.lower())

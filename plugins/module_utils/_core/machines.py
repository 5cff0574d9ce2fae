"""What a platform knows about its existing VMs, from which `init` drafts a first description."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase


@dataclass(frozen=True)
class SurveyedNic:
    """One network interface of a VM."""

    name: str  # as a node's `nic` or `port` has it
    mac: str  # empty until the platform assigns one
    network: str  # as `platform` names it
    addresses: Sequence[str] = ()  # each with its prefix length
    gateways: Sequence[str] = ()
    vlan: int | None = None
    has_fixed_addresses: bool = False  # so it needs no DHCP server


@dataclass(frozen=True)
class SurveyedVm:
    """One VM, container or server."""

    name: str
    id: str
    nics: Sequence[SurveyedNic]
    nameservers: Sequence[str] = ()
    search: Sequence[str] = ()
    has_duplicate_name: bool = False  # another VM has the same name
    place: Mapping[str, str] = field(default_factory=dict)  # keys of `platform`, such as its datacenter


@dataclass(frozen=True)
class Survey:
    """The result of a provider's `survey` function."""

    machines: Sequence[SurveyedVm]  # those whose names match the glob
    all_names: Sequence[str]
    settings: Mapping[str, tuple[object, str]] = field(default_factory=dict)  # by key: a value for this site, and why
    platform: Mapping[str, str] = field(default_factory=dict)  # keys of `platform` that came from the environment


def matches(name: str, glob: str) -> bool:
    """Return True if a VM's name matches a glob, in any letter case."""
    return fnmatchcase(name.lower(), glob.lower())

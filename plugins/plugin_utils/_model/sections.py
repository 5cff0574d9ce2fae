"""What the description chose: a platform, and a provider for each section."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .addresses import Address
from .capabilities import UNMANAGED_PROVIDERS, PlatformCapabilities, ProviderCapabilities


@dataclass(frozen=True)
class FailureDomain:
    """One of the places where the VMs are: a vCenter, a datacenter, a folder and port groups."""

    name: str
    address: str | None
    port: int | None
    datacenter: str | None
    folder: str | None
    networks: tuple[str, ...]


@dataclass(frozen=True)
class PlatformChoice:
    """The description's section `platform`."""

    provider: str  # the value of `platform.type`
    options: Mapping[str, Any]
    capabilities: PlatformCapabilities
    failure_domains: tuple[FailureDomain, ...] = ()


@dataclass(frozen=True)
class Section:
    """One part of the work, such as `dns`, with the provider that does it."""

    name: str
    provider: str
    options: Mapping[str, Any]
    hosts: tuple[str, ...]  # the inventory's hosts for the key `host`
    addresses: tuple[Address, ...]  # the IP addresses of those hosts, where known
    as_files: bool  # the work is written to files for an installer, and not done by the provider's own module
    is_stated: bool  # the description names the provider, which is otherwise a default
    capabilities: ProviderCapabilities

    @property
    def runs_on_nodes(self) -> bool:
        """Return True if the provider's module connects to the nodes themselves."""
        return self.capabilities.runs_on_nodes and not self.as_files

    @property
    def delivery_is_inferred(self) -> bool:
        """Return True if the inventory decides between the provider's module and its files."""
        return self.capabilities.has_module_and_files and "delivery" not in self.options

    @property
    def is_ours(self) -> bool:
        """Return True if this collection does the work, so the provider is neither `external` nor `none`."""
        return self.provider not in UNMANAGED_PROVIDERS

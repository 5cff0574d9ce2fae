"""The settings that come only from an installer's own files."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from .addresses import Address, Network, Server


@dataclass(frozen=True)
class InstallerSettings:
    """What an imported file says, and the description has no key for."""

    platform: str | None  # as the install-config names it
    machine: tuple[Network, ...]  # the machine networks as the installer sees them
    replicas: Mapping[str, int]  # by role
    names_floating_addresses: bool  # on OpenStack, where the installer refuses one that is attached
    provisioning_network: Network | None
    closed_pool: tuple[Address, ...]  # the first and last address of a DHCP range that refuses unknown machines
    image_server: Server | None
    trust_bundle: str | None
    bmcs: tuple[str, ...]

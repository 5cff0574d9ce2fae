"""What a `Cluster` records about its providers and its platform.

A provider's spec holds functions of the cluster and the plan, so it lies above both. The few of its properties that
the cluster itself needs are copied into these plain values when the description is read. Code above the specs
should use `registry.provider_spec` and `registry.platform_spec`, which have everything.
"""

from __future__ import annotations

from dataclasses import dataclass

UNMANAGED_PROVIDERS = ("external", "none")  # someone else does the section's work, or nobody does


@dataclass(frozen=True)
class ProviderCapabilities:
    """The properties of one section's provider. `ProviderSpec` explains those that have the same name there."""

    runs_on_nodes: bool
    has_module_and_files: bool  # so the key `delivery`, or else the inventory, chooses between them
    gives_leases: bool
    needs_vms: bool
    usual_view: str
    platform_takes: tuple[str, ...]


@dataclass(frozen=True)
class PlatformCapabilities:
    """The properties of the platform. `PlatformSpec` explains those that have the same name there."""

    api_port: int | None
    has_failure_domains: bool
    reads_vms: bool  # it has a module that reads the NICs of VMs
    tells_addresses: bool
    boots_fixed_addresses: bool

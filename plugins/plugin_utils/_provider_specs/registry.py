"""Finds every descriptor. A file in builtin/ declares any of PROVIDERS, PLATFORM and OTHER_MODULES."""

from __future__ import annotations

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from .._model.capabilities import UNMANAGED_PROVIDERS
from .spec import Module, Platform, ProviderSpec

if TYPE_CHECKING:
    from .._description.model import Cluster, Section

SECTIONS = ("security_groups", "dhcp", "dns", "load_balancer", "sysctls")  # in the order of applying
HANDS_OFF = UNMANAGED_PROVIDERS  # TEMPORARY
# What the plan, the requests and verification use, whoever does the work.
_USED_WITHOUT_A_PROVIDER = {
    ("dhcp", "external"): ("pool", "next_server", "boot_file"),
    ("dns", "external"): ("forwarders", "ttl"),
    ("load_balancer", "external"): ("host", "sources"),
    ("load_balancer", "none"): ("host", "sources"),
    ("sysctls", "external"): ("extra",),
}

_FILES = [
    importlib.import_module(f".builtin.{path.stem}", __package__)
    for path in sorted(Path(__file__).with_name("builtin").glob("*.py"))
]
PROVIDERS: list[ProviderSpec] = [descriptor for file in _FILES for descriptor in getattr(file, "PROVIDERS", ())]
PLATFORMS: dict[str, Platform] = {
    "none": Platform("none", network_takes=()),
    **{file.PLATFORM.name: file.PLATFORM for file in _FILES if hasattr(file, "PLATFORM")},
}
MODULES: dict[str, Module] = {
    module.name: module
    for module in (
        *(module for descriptor in PROVIDERS for module in (descriptor.module, descriptor.rules_reader)),
        *(module for platform in PLATFORMS.values() for module in (platform.nics, platform.rules_reader)),
        *(module for file in _FILES for module in getattr(file, "OTHER_MODULES", ())),
    )
    if module
}
_BY_NAME = {(descriptor.section, descriptor.name): descriptor for descriptor in PROVIDERS}


def providers_of(section: str) -> list[ProviderSpec]:
    return [descriptor for descriptor in PROVIDERS if descriptor.section == section]


def spec_of(section: str, name: str) -> ProviderSpec:
    if name in HANDS_OFF:
        takes = _USED_WITHOUT_A_PROVIDER.get((section, name), ())
        return ProviderSpec(section, name, takes=takes, gives_leases=name != "none")
    return _BY_NAME[section, name]


def provider_spec(section: Section) -> ProviderSpec:
    """Return the spec of the provider that a cluster uses for this section."""
    return spec_of(section.name, section.provider)


def platform_spec(cluster: Cluster) -> Platform:
    """Return the spec of the platform that the cluster's machines run on."""
    return PLATFORMS[cluster.platform.provider]

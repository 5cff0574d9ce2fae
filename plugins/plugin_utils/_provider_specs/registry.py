"""Finds every spec. A file in builtin/ declares any of PROVIDERS, PLATFORM and OTHER_MODULES."""

from __future__ import annotations

import importlib
from pathlib import Path

from .._model.capabilities import UNMANAGED_PROVIDERS
from .._model.cluster import Cluster
from .._model.sections import Section
from .spec import ModuleSpec, PlatformSpec, ProviderSpec

SECTIONS = ("security_groups", "dhcp", "dns", "load_balancer", "sysctls")  # in the order of applying
# The keys that the plan, the requests and verification use, even if no provider of ours does the work.
_KEYS_USED_WITHOUT_A_PROVIDER = {
    ("dhcp", "external"): ("pool", "next_server", "boot_file"),
    ("dns", "external"): ("forwarders", "ttl"),
    ("load_balancer", "external"): ("host", "sources"),
    ("load_balancer", "none"): ("host", "sources"),
    ("sysctls", "external"): ("extra",),
}


def _load_specs() -> tuple[list[ProviderSpec], dict[str, PlatformSpec], dict[str, ModuleSpec]]:
    """Import each file in builtin/, and return the providers, the platforms and all the modules that they name."""
    providers: list[ProviderSpec] = []
    platforms = {"none": PlatformSpec("none", network_takes=())}
    other_modules: list[ModuleSpec] = []
    for path in sorted(Path(__file__).with_name("builtin").glob("*.py")):
        file = importlib.import_module(f".builtin.{path.stem}", __package__)
        providers += getattr(file, "PROVIDERS", ())
        other_modules += getattr(file, "OTHER_MODULES", ())
        if hasattr(file, "PLATFORM"):
            platforms[file.PLATFORM.name] = file.PLATFORM

    modules: list[ModuleSpec | None] = []
    for provider in providers:
        modules += [provider.module, provider.rules_reader]
    for platform in platforms.values():
        modules += [platform.nics, platform.rules_reader]
    modules += other_modules
    return providers, platforms, {module.name: module for module in modules if module}


PROVIDERS, PLATFORMS, MODULES = _load_specs()
_PROVIDERS_BY_NAME = {(provider.section, provider.name): provider for provider in PROVIDERS}


def providers_of(section: str) -> list[ProviderSpec]:
    """Return the providers that can do a section's work, without `external` and `none`."""
    return [provider for provider in PROVIDERS if provider.section == section]


def spec_of(section: str, name: str) -> ProviderSpec:
    """Return the spec of a section's provider by its name, which may also be `external` or `none`."""
    if name in UNMANAGED_PROVIDERS:
        takes = _KEYS_USED_WITHOUT_A_PROVIDER.get((section, name), ())
        return ProviderSpec(section, name, takes=takes, gives_leases=name != "none")
    return _PROVIDERS_BY_NAME[section, name]


def provider_spec(section: Section) -> ProviderSpec:
    """Return the spec of the provider that a cluster uses for this section."""
    return spec_of(section.name, section.provider)


def platform_spec(cluster: Cluster) -> PlatformSpec:
    """Return the spec of the platform that the cluster's machines run on."""
    return PLATFORMS[cluster.platform.provider]

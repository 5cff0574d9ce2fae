"""Chooses each section's provider, and finds its hosts in the inventory."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ....module_utils._core.checks import input_choices
from ....module_utils._core.findings import Finding
from ..._catalog.distributions import AS_MACHINE_CONFIG
from ..._model.addresses import Address
from ..._model.cluster import Cluster
from ..._model.sections import Section
from ..._provider_specs.registry import SECTIONS, platform_spec, spec_of
from ..._provider_specs.spec import ProviderSpec
from ..readers.inventory import Inventory
from ..settings import MergedSettings


def section_options(settings: MergedSettings, name: str, folder: Path) -> dict[str, Any]:
    """Return the keys of a section, with a relative `ca_path` resolved from the description's folder."""
    options = settings.under(name)
    if "ca_path" in options:
        options["ca_path"] = str(folder / os.path.expanduser(options["ca_path"]))
    return options


def assemble_sections(
    cluster: Cluster, settings: MergedSettings, inventory: Inventory, folder: Path, findings: list[Finding]
) -> dict[str, Section]:
    """Return every section by its name, for a cluster that is complete but for its sections."""
    default_providers = {
        **dict.fromkeys(SECTIONS, "external"),
        "load_balancer": "external" if cluster.has_load_balancer else "none",
        "sysctls": cluster.facts.sysctls_provider,
        **platform_spec(cluster).usual(cluster),
    }
    sections = {}
    for name in SECTIONS:
        options = section_options(settings, name, folder)
        is_stated = "provider" in options
        spec = spec_of(name, options.pop("provider", default_providers[name]))
        if spec.platform and not spec.serves_any_machines and cluster.install_method == "ipi":
            if is_stated:
                findings.append(input_choices.LEFT_TO_THE_INSTALLER.about(name, section=name))
            spec = spec_of(name, "none")
        sections[name] = Section(
            name=name,
            provider=spec.name,
            options=options,
            hosts=inventory.hosts(options.get("host", "")),
            addresses=_addresses_of_hosts(options.get("host"), cluster, inventory),
            as_files=_comes_as_files(spec, options.get("delivery"), cluster, inventory),
            is_stated=is_stated,
            capabilities=spec.capabilities,
        )
    return sections


def _addresses_of_hosts(name: str | None, cluster: Cluster, inventory: Inventory) -> tuple[Address, ...]:
    """Return the IP addresses of a host or group: as described, or else the inventory's on the machine network."""
    if not name:
        return ()
    found: list[Address] = []
    for host in inventory.hosts(name) or (name,):
        described: list[Address] = []
        for node in cluster.nodes:
            if node.host == host:
                described += node.ips
        in_inventory = inventory.parsed_addresses(host) if inventory.hosts(host) else []
        found += described or [address for address in in_inventory if cluster.networks.holding(address)]
    return tuple(found)


def _comes_as_files(spec: ProviderSpec, delivery: str | None, cluster: Cluster, inventory: Inventory) -> bool:
    """Return True if the provider writes files for the installer, and does not connect to the nodes."""
    if spec.module is None or spec.files is None:
        return spec.files is not None
    if delivery:
        return delivery == AS_MACHINE_CONFIG
    return cluster.is_openshift and inventory.names.isdisjoint(node.host for node in cluster.members)

"""Fills in the defaults of the platform and its failure domains."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from ....module_utils._core.checks import input_keys
from ....module_utils._core.findings import Finding
from ..._model.networks import Networks
from ..._model.sections import FailureDomain, PlatformChoice
from ..._provider_specs.registry import PLATFORMS
from ..settings import MergedSettings
from ..values import ApiAddress
from .sections import section_options

INHERITED_KEYS = ("address", "port", "datacenter", "folder", "network")


def assemble_platform(
    settings: MergedSettings, networks: Networks, folder: Path, findings: list[Finding]
) -> PlatformChoice:
    """Return the platform, with its stated keys as the defaults of each failure domain."""
    take_port_from_address(settings, findings)
    options = section_options(settings, "platform", folder)
    name = options.pop("type", "none")
    inherited = {
        key: settings.stated[f"platform.{key}"] for key in INHERITED_KEYS if f"platform.{key}" in settings.stated
    }
    domains = [{**inherited, **domain} for domain in options.pop("failure_domains", ())]
    for key, value in inherited.items():
        if domains and not any(value in _as_tuple(domain[key]) for domain in domains):
            findings.append(input_keys.UNUSED_BY_FAILURE_DOMAINS.about(settings.places[f"platform.{key}"], key=key))
    return PlatformChoice(name, options, PLATFORMS[name].capabilities(networks), tuple(map(_failure_domain, domains)))


def take_port_from_address(settings: MergedSettings, findings: list[Finding]) -> None:
    """Set `platform.port` if `platform.address` was written with a port or as a URL, and leave only the host there."""
    address = settings.stated.get("platform.address")
    for values in (settings.stated, settings.implied):
        if "platform.address" in values:
            values["platform.address"] = str(values["platform.address"])
    if not isinstance(address, ApiAddress) or not (address.port or address.is_url):
        return
    port = settings.stated.setdefault("platform.port", address.port or 443)
    settings.places.setdefault("platform.port", settings.places["platform.address"])
    if address.port not in (None, port):
        finding = input_keys.CONFLICT_ON_API_PORT.about("platform.port", port=port, address_port=address.port)
        findings.append(replace(finding, key="platform.port"))


def _failure_domain(keys: dict[str, Any]) -> FailureDomain:
    return FailureDomain(
        name=keys["name"],
        address=keys.get("address"),
        port=keys.get("port"),
        datacenter=keys.get("datacenter"),
        folder=keys.get("folder"),
        networks=_as_tuple(keys.get("network", ())),
    )


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)

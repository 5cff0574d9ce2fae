"""Fills in the failure domains' defaults."""

from __future__ import annotations

from typing import Any

from ...module_utils._core.findings import Finding, warning
from .._provider_specs.registry import PLATFORMS
from .model import FailureDomain, Networks, PlatformChoice
from .settings import Settings

INHERITED = ("address", "port", "datacenter", "folder", "network")


def assemble_platform(
    options: dict[str, Any], networks: Networks, settings: Settings, findings: list[Finding]
) -> PlatformChoice:
    """Return the platform, with its stated keys as the defaults of each failure domain."""
    kind, entries = options.pop("type", "none"), options.pop("failure_domains", ())
    usual = {key: settings.stated[f"platform.{key}"] for key in INHERITED if f"platform.{key}" in settings.stated}
    filled = [{**usual, **entry} for entry in entries]
    domains = tuple(
        FailureDomain(
            name=entry["name"],
            address=entry.get("address"),
            port=entry.get("port"),
            datacenter=entry.get("datacenter"),
            folder=entry.get("folder"),
            networks=_as_tuple(entry.get("network", ())),
        )
        for entry in filled
    )
    for key, value in usual.items() if domains else ():
        if not any(value in _as_tuple(entry[key]) for entry in filled):
            message = f"every failure domain has its own `{key}`, so this one is not used"
            findings.append(warning("input.unused_key", settings.places[f"platform.{key}"], message, "remove it"))
    return PlatformChoice(kind, options, PLATFORMS[kind].capabilities(networks), domains)


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)

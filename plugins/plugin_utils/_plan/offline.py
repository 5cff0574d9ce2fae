"""Reads a description and plans it in one step, without any connection."""

from __future__ import annotations

from pathlib import Path

from ...module_utils._core.findings import Finding, error_text
from .._description.files import Vault
from .._description.loading import read_cluster
from .._description.readers.inventory import Inventory
from .._model.plan import Plan
from .planner import make_plan


class InvalidDescriptionError(Exception):
    """Raised when a description has errors. Its text lists them."""


def read_plan(source: object, folder: Path, inventory: Inventory, vault: Vault) -> tuple[Plan | None, list[Finding]]:
    """Return the plan and all findings. There is no plan if the description could not be read."""
    reading = read_cluster(source, folder, inventory, vault)
    if not reading.cluster:
        return None, list(reading.findings)
    plan = make_plan(reading.cluster)
    return plan, [*reading.findings, *plan.findings]


def read_valid_plan(source: object, folder: Path, inventory: Inventory, vault: Vault) -> Plan:
    """Return the plan, or raise `InvalidDescriptionError` if the description has any error."""
    plan, findings = read_plan(source, folder, inventory, vault)
    errors = error_text(findings)
    if errors or plan is None:
        raise InvalidDescriptionError(errors)
    return plan

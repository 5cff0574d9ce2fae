"""Reads and plans in one step."""

from __future__ import annotations

from pathlib import Path

from ...module_utils._core.findings import Finding, error_text
from .._description.files import Vault
from .._description.folding import folded
from .._description.loading import read_cluster
from .._description.readers.inventory import Inventory
from .model import Plan
from .planner import make_plan


class Unsound(Exception):
    """The description has faults."""


def read_plan(source: object, folder: Path, inventory: Inventory, vault: Vault) -> tuple[Plan | None, list[Finding]]:
    reading = read_cluster(source, folder, inventory, vault)
    plan = make_plan(reading.cluster) if reading.cluster else None
    return plan, list(folded([*reading.findings, *(plan.findings if plan else ())]))


def sound_plan(source: object, folder: Path, inventory: Inventory, vault: Vault) -> Plan:
    plan, findings = read_plan(source, folder, inventory, vault)
    if (faults := error_text(findings)) or plan is None:
        raise Unsound(faults)
    return plan

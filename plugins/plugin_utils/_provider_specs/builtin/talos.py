"""Kernel settings for Talos, as a patch for its machine configuration."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..spec import Files, ProviderSpec
from . import installer

if TYPE_CHECKING:
    from ..._plan.model import Plan


def patch(plan: Plan) -> dict[str, str]:
    # Talos's kernel has bridge filtering and connection tracking built in, so no module is listed.
    machine: dict[str, object] = {"sysctls": dict(plan.sysctls)}
    if plan.cluster.networks.ntp:
        machine["time"] = {"servers": list(plan.cluster.networks.ntp)}
    return {"talos-patch.yaml": installer.as_yaml({"machine": machine})}


PROVIDERS = (ProviderSpec("sysctls", "talos", files=Files(patch, installer.undelivered), takes=("extra",)),)

"""Describes the provider that writes kernel settings for Talos as a patch for its machine configuration."""

from __future__ import annotations

from ..._model.plan import Plan
from ..spec import FilesSpec, ProviderSpec
from . import installer


def patch(plan: Plan) -> dict[str, str]:
    """Return the patch with the sysctls and the time servers, by its file name."""
    # Talos's kernel has bridge filtering and connection tracking built in, so no module is listed.
    machine: dict[str, object] = {"sysctls": dict(plan.sysctls)}
    if plan.cluster.networks.ntp:
        machine["time"] = {"servers": list(plan.cluster.networks.ntp)}
    return {"talos-patch.yaml": installer.as_yaml({"machine": machine})}


PROVIDERS = (
    ProviderSpec(
        "sysctls",
        "talos",
        summary="A patch for the machine configuration, in `manifests/` of the output folder",
        files=FilesSpec(patch, installer.undelivered),
        takes=("extra",),
    ),
)

"""Describes the provider that sets the sysctls on each running node."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._jobs.job import Job
from ..._model.plan import Plan
from .. import arguments
from ..spec import ModuleSpec, ProviderSpec

if TYPE_CHECKING:  # a run that does not use this provider need not load its options
    from ....module_utils._providers.sysctls.options import SysctlsArguments


def sysctls(plan: Plan, job: Job) -> SysctlsArguments:
    """Return the arguments of `host_sysctls` for one node."""
    cluster, node = plan.cluster, arguments.node_of(plan, job)
    settings = plan.sysctls_of(node)
    return {
        "sysctls": dict(settings),
        "modules": list(plan.kernel_modules) if settings else [],
        "networks": arguments.machine_ranges(cluster),
        "disable_tunnel_offload": cluster.platform.options.get("offload_workaround", False),
    }


MODULE = ModuleSpec("host_sysctls", sysctls, runs_on="nodes")
PROVIDERS = (
    ProviderSpec(
        "sysctls",
        "host",
        MODULE,
        summary="Live values, and files for each boot. With `platform.offload_workaround`, the tunnel offload is"
        " turned off too. Removal restores the earlier values",
        takes=("extra",),
        platform_takes=("offload_workaround",),
    ),
)

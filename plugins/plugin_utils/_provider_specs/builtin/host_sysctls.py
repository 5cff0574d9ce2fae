"""Kernel settings, made on each running node."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._jobs.job import Job
from .. import arguments
from ..spec import Module, ProviderSpec

if TYPE_CHECKING:
    from ....module_utils._providers.sysctls.offload import KernelArguments
    from ..._plan.model import Plan


def sysctls(plan: Plan, job: Job) -> KernelArguments:
    cluster, node = plan.cluster, arguments.visited_node(plan, job)
    settings = plan.sysctls_of(node)
    return {
        "sysctls": dict(settings),
        "modules": list(plan.kernel_modules) if settings else [],
        "networks": arguments.machine_ranges(cluster),
        "disable_tunnel_offload": cluster.platform.options.get("offload_workaround", False),
    }


MODULE = Module("host_sysctls", sysctls, runs_on="nodes")
PROVIDERS = (ProviderSpec("sysctls", "host", MODULE, takes=("extra",), platform_takes=("offload_workaround",)),)

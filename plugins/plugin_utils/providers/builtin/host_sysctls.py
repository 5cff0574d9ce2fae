"""Kernel settings, made on each running node."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...jobs import Job
from .. import arguments
from ..descriptor import Descriptor, Module

if TYPE_CHECKING:
    from ....module_utils.hosts.kernel.sysctls import SysctlsArguments
    from ...planning.model import Plan


def sysctls(plan: Plan, job: Job) -> SysctlsArguments:
    networks = arguments.machine_ranges(plan.cluster)
    return {"sysctls": dict(plan.sysctls), "modules": list(plan.kernel_modules), "networks": networks}


PROVIDERS = (Descriptor("sysctls", "host", Module("host_sysctls", sysctls, runs_on="nodes"), takes=("extra",)),)

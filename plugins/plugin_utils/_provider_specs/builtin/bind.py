"""Describes BIND on a services host."""

from __future__ import annotations

from ..._jobs.job import Arguments, Job
from ..._model.plan import Plan
from .. import arguments
from ..arguments import RESOLVER_KEYS
from ..spec import ModuleSpec, ProviderSpec


def zones(plan: Plan, job: Job) -> Arguments:
    """Return the arguments of `bind_records`."""
    view = plan.cluster.sections["dns"].options.get("bind_view")
    return {**arguments.resolver(plan, job), "view": arguments.text_or_none(view)}


PROVIDERS = (
    ProviderSpec(
        "dns",
        "bind",
        ModuleSpec("bind_records", zones, runs_on="service hosts"),
        summary="Records in BIND on a Linux host, which is installed if it is missing",
        takes=(*RESOLVER_KEYS, "bind_view"),
        needs=("host",),
        view_key="bind_view",
    ),
)

"""BIND on a services host."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._jobs.job import Arguments, Job
from .. import arguments
from ..arguments import RESOLVER_KEYS
from ..spec import Module, ProviderSpec

if TYPE_CHECKING:
    from ..._description.model import Cluster
    from ..._plan.model import Plan


def zones(plan: Plan, job: Job) -> Arguments:
    view = plan.cluster.sections["dns"].options.get("bind_view")
    return {**arguments.resolver(plan, job), "view": arguments.text_or_none(view)}


def _wrong_view(cluster: Cluster) -> str:
    view = cluster.sections["dns"].options.get("bind_view")
    return f"that the view {view}, from `dns.bind_view`, is the one that matches this client" if view else ""


PROVIDERS = (
    ProviderSpec(
        "dns",
        "bind",
        Module("bind_records", zones, runs_on="service hosts"),
        takes=(*RESOLVER_KEYS, "bind_view"),
        needs=("host",),
        hides_records=_wrong_view,
    ),
)

"""BIND on a services host."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...jobs import Arguments, Job
from .. import arguments
from ..arguments import RESOLVER_KEYS
from ..descriptor import Descriptor, Module

if TYPE_CHECKING:
    from ...planning.model import Plan


def zones(plan: Plan, job: Job) -> Arguments:
    view = plan.cluster.sections["dns"].options.get("bind_view")
    return {**arguments.resolver(plan, job), "view": arguments.text_or_none(view)}


PROVIDERS = (
    Descriptor(
        "dns",
        "bind",
        Module("bind_records", zones, runs_on="service hosts"),
        takes=(*RESOLVER_KEYS, "bind_view"),
        needs=("host",),
    ),
)

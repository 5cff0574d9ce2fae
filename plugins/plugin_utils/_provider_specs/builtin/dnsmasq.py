"""dnsmasq on a services host, for DHCP and for DNS."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....module_utils._core.arguments import ResolverArguments
from ..._jobs.job import Job
from .. import arguments
from ..arguments import DHCP_SERVER_KEYS, RESOLVER_KEYS
from ..spec import Module, ProviderSpec

if TYPE_CHECKING:
    from ..._plan.model import Plan


def records(plan: Plan, job: Job) -> ResolverArguments:
    """It cannot leave a PTR out. Where they are someone else's, ours are at least right, and give way."""
    wanted = arguments.all_records(plan)
    for record in wanted:
        record["optional"] |= record["type"] == "PTR" and plan.cluster.requests_pointers
    return {**arguments.resolver(plan, job), "records": wanted}


PROVIDERS = (
    ProviderSpec(
        "dhcp",
        "dnsmasq",
        Module("dnsmasq_reservations", arguments.dhcp_server, runs_on="service hosts"),
        takes=DHCP_SERVER_KEYS,
        needs=("host",),
        hands_out_router=True,
    ),
    ProviderSpec(
        "dns",
        "dnsmasq",
        Module("dnsmasq_records", records, runs_on="service hosts"),
        takes=RESOLVER_KEYS,
        adds_pointers="dnsmasq answers in reverse for every name that it has, unless it already gives another PTR",
        needs=("host",),
    ),
)

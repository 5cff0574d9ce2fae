"""Describes dnsmasq on a services host, for DHCP and for DNS."""

from __future__ import annotations

from ....module_utils._dns.options import ResolverArguments
from ..._jobs.job import Job
from ..._model.plan import Plan
from .. import arguments
from ..arguments import DHCP_SERVER_KEYS, RESOLVER_KEYS
from ..spec import ModuleSpec, ProviderSpec


def records(plan: Plan, job: Job) -> ResolverArguments:
    """Return the arguments of `dnsmasq_records`, which always include the PTRs.

    dnsmasq serves a PTR for every name that it has, unless it already has another one. So where the PTRs are requested
    from another team, ours are written too: they are at least right, and they give way to an existing record.
    """
    wanted = arguments.all_records(plan)
    if plan.cluster.requests_ptr_records:
        for record in wanted:
            if record["type"] == "PTR":
                record["optional"] = True
    return {**arguments.resolver(plan, job), "records": wanted}


PROVIDERS = (
    ProviderSpec(
        "dhcp",
        "dnsmasq",
        ModuleSpec("dnsmasq_reservations", arguments.dhcp_server, runs_on="service hosts"),
        summary="Reservations in dnsmasq on a Linux host, which is installed if it is missing",
        takes=DHCP_SERVER_KEYS,
        needs=("host",),
        hands_out_router=True,
    ),
    ProviderSpec(
        "dns",
        "dnsmasq",
        ModuleSpec("dnsmasq_records", records, runs_on="service hosts"),
        summary="Records in dnsmasq on a Linux host, which is installed if it is missing",
        takes=RESOLVER_KEYS,
        adds_pointers=True,
        needs=("host",),
    ),
)

"""HAProxy on one services host, or on several with keepalived."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....module_utils._providers.haproxy.config import configuration
from ..._jobs.job import Job
from .. import arguments
from ..arguments import texts
from ..spec import Module, ProviderSpec

if TYPE_CHECKING:
    from ....module_utils._providers.haproxy.provider import HaproxyArguments
    from ..._description.model import Node
    from ..._plan.model import Plan


def listeners(plan: Plan, job: Job) -> HaproxyArguments:
    cluster = plan.cluster

    def reached_at(node: Node) -> str:
        """Its address of the cluster's first family, if it has one."""
        return str(next((ip for ip in node.ips if ip.version == cluster.families[0]), node.ips[0]))

    is_a_pair = len(cluster.sections["load_balancer"].hosts) > 1
    return {
        "listeners": [
            {
                "name": listener.name,
                "port": listener.port,
                "addresses": texts(listener.addresses),
                "members": [{"name": node.name, "address": reached_at(node)} for node in listener.members if node.ips],
                "health_path": listener.health_path,
                "sticky": listener.sticky,
                "inside_only": listener.inside_only,
                "sources": texts(listener.sources),
            }
            for listener in plan.listeners
        ],
        "networks": arguments.machine_ranges(cluster),
        "peers": texts(cluster.balancer_addresses) if is_a_pair else [],
    }


def snippet(plan: Plan) -> list[str]:
    wanted = listeners(plan, Job("compare", "load_balancer", ""))
    own_addresses = [*texts(plan.cluster.balancer_addresses), *texts(plan.cluster.endpoints.held_by("load_balancer"))]
    return [
        f"# The load balancer of {plan.cluster.domain}. This is a whole configuration: for an HAProxy that is in use,",
        "# copy `defaults` and the `listen` sections to the end of its own.",
        *(f"# Left out: {node.name}, whose address is not known yet." for node in plan.cluster.members if not node.ips),
        *configuration(wanted["listeners"], wanted["networks"], own_addresses, is_one_of_a_pair=bool(wanted["peers"])),
    ]


LISTENERS = Module("haproxy_listeners", listeners, runs_on="service hosts")
PROVIDERS = (
    ProviderSpec(
        "load_balancer",
        "haproxy",
        LISTENERS,
        takes=("host", "sources"),
        needs=("host",),
        snippets={"load_balancer.haproxy.cfg": snippet},
    ),
)

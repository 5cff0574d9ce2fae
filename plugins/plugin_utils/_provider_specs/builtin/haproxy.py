"""Describes HAProxy on one services host, or on several with keepalived."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....module_utils._providers.haproxy.config import as_stored, configuration
from ..._jobs.job import Job
from ..._model.cluster import Cluster
from ..._model.node import Node
from ..._model.plan import Plan, PlannedListener
from .. import arguments
from ..arguments import texts
from ..spec import ModuleSpec, ProviderSpec

if TYPE_CHECKING:  # a run that does not use this provider need not load its options
    from ....module_utils._providers.haproxy.options import HaproxyArguments, HaproxyListenerArgument


def listeners(plan: Plan, job: Job) -> HaproxyArguments:
    """Return the arguments of `haproxy_listeners`."""
    cluster = plan.cluster
    has_several_hosts = len(cluster.sections["load_balancer"].hosts) > 1
    return {
        "listeners": [_listener(listener, cluster) for listener in plan.listeners],
        "networks": arguments.machine_ranges(cluster),
        "peers": texts(cluster.load_balancer_addresses) if has_several_hosts else [],
    }


def _listener(listener: PlannedListener, cluster: Cluster) -> HaproxyListenerArgument:
    members = [node for node in listener.members if node.ips]
    return {
        "name": listener.name,
        "port": listener.port,
        "addresses": texts(listener.addresses),
        "members": [{"name": node.name, "address": _member_address(node, cluster)} for node in members],
        "health_path": listener.health_path,
        "sticky": listener.sticky,
        "inside_only": listener.inside_only,
        "sources": texts(listener.sources),
    }


def _member_address(node: Node, cluster: Cluster) -> str:
    """Return the node's IP address of the cluster's first family, or else its first one."""
    return str(next((ip for ip in node.ips if ip.version == cluster.families[0]), node.ips[0]))


def snippet(plan: Plan) -> list[str]:
    """Return the lines of a configuration for a team that runs its own HAProxy."""
    wanted = listeners(plan, Job("compare", "load_balancer", ""))
    own_addresses = [
        *texts(plan.cluster.load_balancer_addresses),
        *texts(plan.cluster.endpoints.held_by("load_balancer")),
    ]
    return [
        f"# The load balancer of {plan.cluster.domain}. This is a whole configuration: for an HAProxy that is in use,",
        "# copy `defaults` and the `listen` sections to the end of its own.",
        *(f"# Left out: {node.name}, whose address is not known yet." for node in plan.cluster.members if not node.ips),
        *configuration(
            as_stored(wanted["listeners"]), wanted["networks"], own_addresses, is_one_of_a_pair=bool(wanted["peers"])
        ),
    ]


LISTENERS = ModuleSpec("haproxy_listeners", listeners, runs_on="service hosts")
PROVIDERS = (
    ProviderSpec(
        "load_balancer",
        "haproxy",
        LISTENERS,
        summary="An HAProxy for this cluster alone, beside any other on the host. It is installed if it is missing",
        takes=("host", "sources"),
        needs=("host",),
        snippets={"load_balancer.haproxy.cfg": snippet},
    ),
)

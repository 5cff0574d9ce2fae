"""Checks of the list of nodes that need what the providers have found."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...module_utils._core.addresses import within
from ...module_utils._core.findings import Finding, fault, format_list
from .._jobs.job import facts_of

if TYPE_CHECKING:
    from .state import State


def findings(state: State) -> Iterator[Finding]:
    if state.differing and state.run.present and not state.run.request.force:
        yield from _emptied_list(state)
        yield from _wrong_addresses(state)


def _emptied_list(state: State) -> Iterator[Finding]:
    """Refuse to remove nodes' objects when their list is empty, as a dynamic inventory's can be by mistake."""
    cluster, losses = state.plan.cluster, state.losses
    if cluster.members and not cluster.empty_groups:
        return
    own_jobs = [job for job in state.differing if not job.removes]
    dropped = [name for name in losses.nodes_that_lose_objects(own_jobs) if not losses.is_bootstrap(name)]
    if not dropped:
        return
    cause = "no nodes are listed"
    if cluster.empty_groups:
        cause = f"the inventory group {format_list(cluster.empty_groups)} is empty"
    message = f"{cause}, and this run would remove what was made for {format_list(dropped)}"
    yield fault("node.empty", "nodes", message, "bring the nodes back; if they are gone for good, set day0_force=true")


def _wrong_addresses(state: State) -> Iterator[Finding]:
    """Refuse to write an IP address for a node, when the run has logged in there and found another one."""
    cluster = state.plan.cluster
    real_addresses = {}
    for job in state.run.comparisons:
        host = facts_of(state.answers, job).get("host")
        if host:
            real_addresses[job.host] = host["addresses"]
    for node in cluster.members:
        for address in node.ips:
            network = cluster.networks.holding(address)
            real = [own for own in real_addresses.get(node.host, ()) if network and within(own, str(network.cidr))]
            if real and str(address) not in real:
                message = (
                    f"the description gives {node.name} the IP address {address}, but that host has {format_list(real)}"
                )
                fix = "correct the node's `ip` or `host`; if the node is about to move there, set day0_force=true"
                yield fault("node.address", node.name, message, fix)

"""Checks the list of nodes against what the providers have found."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._core.addresses import within
from ...module_utils._core.checks import running
from ...module_utils._core.findings import Finding
from .._jobs.job import facts_of
from .comparisons import RunComparisons


def findings(state: RunComparisons) -> Iterator[Finding]:
    """Yield the errors that stop a provision which has something to write, unless `day0_force` is set."""
    if state.differing and state.run.present and not state.run.request.force:
        yield from _emptied_list(state)
        yield from _wrong_addresses(state)


def _emptied_list(state: RunComparisons) -> Iterator[Finding]:
    """Refuse to remove nodes' objects when their list is empty, as a dynamic inventory's can be by mistake."""
    cluster, losses = state.plan.cluster, state.losses
    if cluster.members and not cluster.empty_groups:
        return
    described_jobs = [job for job in state.differing if not job.removes]
    dropped = [name for name in losses.nodes_that_lose_objects(described_jobs) if not losses.is_bootstrap(name)]
    if dropped and cluster.empty_groups:
        yield running.NODE_GROUP_IS_EMPTY.about(dropped, groups=cluster.empty_groups)
    elif dropped:
        yield running.NO_NODES_LISTED.about(dropped)


def _wrong_addresses(state: RunComparisons) -> Iterator[Finding]:
    """Refuse to write an IP address for a node, when the run has logged in there and found another one."""
    cluster = state.plan.cluster
    addresses_by_host = {}
    for job in state.run.comparisons:
        host = facts_of(state.results, job).get("host")
        if host:
            addresses_by_host[job.host] = host["addresses"]
    for node in cluster.members:
        for address in node.ips:
            network = cluster.networks.holding(address)
            if network is None:
                continue
            found = [own for own in addresses_by_host.get(node.host, ()) if within(own, str(network.cidr))]
            if found and str(address) not in found:
                yield running.NODE_HAS_OTHER_ADDRESS.about(node.name, address=address, found=found)

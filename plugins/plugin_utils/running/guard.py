"""Keeps a run from pulling anything from under a cluster that is up, or whose list of nodes came back empty."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...module_utils.findings import Finding, fault_if, listed, warning
from ...module_utils.probes.questions import AskApi
from ..description.model import Cluster
from ..jobs import CONTROLLER, Job, Wave, facts_of, findings_in

if TYPE_CHECKING:
    from .state import State

TIMEOUT = 2


def harm_in(state: State) -> str | None:
    """How the run would hurt a running cluster, judged by the roles that providers stored with their marks."""
    if not state.differing or state.run.request.force:
        return None
    if not state.run.present:
        return "tear down its network"
    if _disruptions(state):
        return "cut off its users"
    cluster = state.plan.cluster
    nodes = [node for node in cluster.nodes if node.role == "control_plane"]
    masters = {str(name) for node in nodes for name in (node.name, node.fqdn, *node.ips)}
    masters.update(map(str, (*cluster.vips, *cluster.networks.service_pool_ranges)))
    for roles in (facts_of(state.answers, job).get("roles", {}) for job in state.run.comparisons):
        if dropped := sorted(name for name, role in roles.items() if role == "control_plane" and name not in masters):
            return f"drop the master {listed(dropped)}"
        if dropped := sorted(name for name, role in roles.items() if role == "etcd" and _is_gone(name, cluster)):
            return f"drop the etcd member {listed(dropped)}"
        if "control_plane" in roles.values() and "bootstrap" not in roles.values() and "bootstrap" in cluster.roles:
            return "bring the bootstrap node back"
    return None


def _disruptions(state: State) -> list[Finding]:
    reported = (facts_of(state.answers, job).get("disruptions", []) for job in state.differing)
    return list(dict.fromkeys(Finding(**finding) for findings in reported for finding in findings))


def _is_gone(name: str, cluster: Cluster) -> bool:
    return not any(node.etcd and name in (node.name, node.fqdn) for node in cluster.nodes)


def lookouts(state: State) -> Wave:
    """Who asks whether the API is up. Behind a jump host, the controller cannot tell."""
    cluster = state.described.cluster
    hosts = [cluster.probe_host or "", *(host for section in cluster.sections.values() for host in section.hosts)]
    visited = [job.host for job in state.differing if job.host and job.host not in hosts]
    hosts = [host for host in (*hosts, *visited[:1]) if host in state.run.hosts]
    return [Job("guard", "platform", "api", host) for host in dict.fromkeys([CONTROLLER, *hosts])]


def question(cluster: Cluster) -> AskApi:
    ends = cluster.endpoints
    known = [str(address) for address in (ends.api_public, *ends.api, *ends.api_int) if address not in (None, "auto")]
    if not cluster.is_openshift:  # the nodes need no balancer, and any master may be the one that is still up
        masters = (str(ip) for node in cluster.members if node.role == "control_plane" for ip in node.ips)
        known = list(dict.fromkeys([*known, *masters]))
    return AskApi(addresses=known or [f"api.{cluster.domain}"], port=ends.api_port, seconds=TIMEOUT)


def findings(state: State) -> Iterator[Finding]:
    yield from _if_emptied(state)
    if any(job.step == "guard" for job in state.answers):
        yield from _if_running(state)


def _if_running(state: State) -> Iterator[Finding]:
    cluster, asked = state.described.cluster, [job for job in lookouts(state) if job in state.answers]
    for job in asked:
        if address := facts_of(state.answers, job).get("api_answers_at"):
            place = f"{address}, asked from {job.host}" if job.host else address
            message = f"the cluster's API answers at {place}, and this run would {harm_in(state)}"
            fix = "stop the cluster first, or set day0_force=true"
            yield fault_if(not state.run.request.check_mode, "platform.running", cluster.domain, message, fix)
            yield from _disruptions(state)
            return
    for job in asked:
        for failure in findings_in(state.answers[job]):
            message = f"it could not be asked whether the cluster is up ({failure.message})"
            yield warning("platform.running", job.host or "the controller", message, failure.fix)


def _if_emptied(state: State) -> Iterator[Finding]:
    """A dynamic inventory or a generated file can come back empty by mistake."""
    if not state.differing or not state.run.present or state.run.request.force:
        return
    cluster = state.plan.cluster
    if cluster.members and not cluster.empty_groups:
        return
    if dropped := dict.fromkeys(_no_longer_described(state)):
        cause = f"the inventory group {listed(cluster.empty_groups)} is empty"
        if not cluster.empty_groups:
            cause = "no nodes are listed"
        message = f"{cause}, and this run would remove what was made for {listed(dropped)}"
        fix = "bring the nodes back; if they are gone for good, set day0_force=true"
        yield fault_if(not state.run.request.check_mode, "node.empty", "nodes", message, fix)


def _no_longer_described(state: State) -> Iterator[str]:
    cluster = state.plan.cluster
    known = {str(address) for address in (*cluster.endpoints.addresses, *cluster.networks.service_pool_ranges)}
    known.update(name for record in state.plan.records for name in (record.name, record.value or ""))
    for node in (*cluster.nodes, *cluster.retired):
        known.update(map(str, (node.name, node.fqdn, node.vm, *node.ips)))
    for facts in (facts_of(state.answers, job) for job in state.differing):
        spared = known | {name for name, role in facts.get("roles", {}).items() if role == "bootstrap"}
        # A node is told from any other name by its PTR. Without those, each name counts.
        served = [*facts.get("served", ()), *(facts.get("named", ()) if cluster.requests_pointers else ())]
        yield from (name for name in served if spared.isdisjoint([name, f"{name}.{cluster.domain}"]))

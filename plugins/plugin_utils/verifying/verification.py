"""`verify`, in waves: read the platform, probe the network, then visit the nodes that are up."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ...module_utils.findings import Finding, fault, listed, skipped
from ..description.model import Node
from ..jobs import CONTROLLER, Answers, Arguments, Job, Wave, facts_of, findings_in, probe
from ..planning.model import Plan
from . import platforms
from .expectations import MOST_PROBED, MOST_VISITED, expectations, sample
from .nodes import Visit

LOG_IN = "verify again once Ansible can log in there"


@dataclass(frozen=True)
class Verification:
    plan: Plan  # with all that has been learned
    hosts: frozenset[str]  # of the inventory
    answers: Answers

    def waves(self) -> Iterator[Wave]:
        """Each is made from the answers to those before it."""
        yield platforms.address_readers(self.plan.cluster)
        yield platforms.rule_readers(self.plan.cluster)
        yield self._surveys()
        # Ansible may know another way in, such as a jump host. Each try could cost a time-out, so one decides.
        yield [probe("listen", node.host) for node in self._up if node not in self._hidden[1:]]
        yield [probe("listen", node.host) for node in self._hidden if node not in self._untried]
        for name in ("dial", "stop"):
            yield [probe(name, node.host) for node in self._up if node.name in self._visit.described]

    def question(self, job: Job, token: str) -> Arguments:
        if job not in self._surveys():
            return self._visit.question(job, token)
        readers = platforms.address_readers(self.plan.cluster)
        esxi_hosts = [host for reader in readers for host in facts_of(self.answers, reader).get("esxi_hosts", ())]
        return expectations(self.plan, sample(self.plan.cluster.members, MOST_PROBED), self._visitable, esxi_hosts)

    def _surveys(self) -> Wave:
        cluster, jobs = self.plan.cluster, [probe("controller")]
        if not self._lacks_probe_host:
            jobs.append(probe("network", cluster.probe_host or CONTROLLER))
        if cluster.sections["load_balancer"].provider != "none":
            jobs += [probe("balancer", host) for host in cluster.sections["load_balancer"].hosts]
        return jobs

    @property
    def _lacks_probe_host(self) -> bool:
        return self.plan.cluster.probe_host not in (None, *self.hosts)

    @cached_property
    def _visitable(self) -> list[Node]:
        known = [node for node in self.plan.cluster.members if node.ips and node.host in self.hosts]
        return sample(known, MOST_VISITED)

    @cached_property
    def _up(self) -> list[Node]:
        surveys = [facts_of(self.answers, job) for job in self._surveys()]
        seen = {address for facts in surveys for address in (*facts.get("up", ()), *facts.get("reachable", ()))}
        return [node for node in self._visitable if str(node.ips[0]) in seen]

    @cached_property
    def _hidden(self) -> list[Node]:
        """They are up, and their SSH port does not answer the controller."""
        reachable = facts_of(self.answers, probe("controller")).get("reachable", ())
        return [node for node in self._up if str(node.ips[0]) not in reachable]

    @property
    def _untried(self) -> list[Node]:
        first_let_us_in = self._hidden and self._hidden[0].name in self._visit.described
        return [] if first_let_us_in else self._hidden[1:]

    @cached_property
    def _visit(self) -> Visit:
        return Visit(self.plan, self._up, self.answers)

    def findings(self) -> Iterator[Finding]:
        """Once every wave is answered."""
        cluster = self.plan.cluster
        for job in (*platforms.address_readers(cluster), *platforms.rule_readers(cluster)):
            yield from platforms.judge(self.plan, self.answers[job])
        yield from self._not_surveyed()
        for job in self._surveys():
            for finding in findings_in(self.answers[job]):
                yield replace(finding, measured_from=job.host or "controller")
        yield from self._not_visited()
        yield from (replace(finding, measured_from="the nodes") for finding in self._visit.findings())

    def pending_on_nodes(self) -> Iterator[Finding]:
        """What `provision` can only warn of, since it waits for a machine."""
        down = [node.host for node in self._visitable if node not in self._up]
        for section in self.plan.cluster.sections.values():
            if down and section.runs_on_nodes:
                message = "it does not answer, so this section may still be pending there"
                yield fault(f"{section.name}.host", listed(down), message, "start it, and run provision again")

    def _not_surveyed(self) -> Iterator[Finding]:
        cluster, balancer = self.plan.cluster, self.plan.cluster.sections["load_balancer"]
        if self._lacks_probe_host:
            yield fault(
                "input.inventory", "probe.host", "the inventory has no such host", "pass one that has it, with -i"
            )
        if balancer.provider == "external" and not balancer.hosts:
            message = "a balancer's pools cannot be seen from the wire before the install"
            yield skipped(
                "load_balancer.pool", "pools", message, "if it is HAProxy, name its host in `load_balancer.host`"
            )
        if len(cluster.members) > MOST_VISITED:
            message = f"at most {MOST_PROBED} were looked up and {MOST_VISITED} visited, spread evenly by role"
            yield skipped("node.sample", f"{len(cluster.members)} nodes", message)

    def _not_visited(self) -> Iterator[Finding]:
        if absent := [node.name for node in sample(self.plan.cluster.members, MOST_VISITED) if node not in self._up]:
            message = "not running, or not in the inventory, so its ports, MTU, clock and sysctls were not measured"
            yield skipped("node.visit", listed(absent), message, LOG_IN)
        for job in (probe(name, node.host) for name in ("listen", "dial", "stop") for node in self._up):
            if job in self.answers:
                for finding in findings_in(self.answers[job]):
                    yield replace(finding, check="node.visit", status="skipped", subject=job.host)
        if self._untried:
            message = "SSH does not answer the controller there, as at the node where logging in failed"
            yield skipped("node.visit", listed(node.name for node in self._untried), message, LOG_IN)

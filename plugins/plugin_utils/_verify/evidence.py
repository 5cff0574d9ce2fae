"""Gathers what every probe saw, once all waves are answered."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

from ...module_utils._core.findings import Finding, fault, format_list, passed, rewritten, skipped, warning
from ...module_utils._core.results import Observation
from ...module_utils._probes.balancer_files import CHECK as POOL
from ...module_utils._probes.questions import Endpoint
from ...module_utils._probes.vantage import BESIDE_THE_PATH, REHEARSE, WALKERS, at
from .._catalog.path import INSTALLER
from .._description.values import suggestion
from .._jobs.job import Job, facts_of, findings_in, probe
from . import between, nodes, platforms
from .pools import JudgedPool
from .severity import ON_THE_NODES
from .verification import Verification

LOG_IN = "verify again once Ansible can log in there"
LIST_NODES = "list `nodes`, each with its `ip`"
ON_STAND_INS = "stand-ins"
OF_RECORDS = ("dns.endpoints", "dns.forward", "dns.reverse", "dns.extra")


def _from(place: str, evidence: Iterable[Observation]) -> Iterator[Observation]:
    return ({**seen, "finding": {**seen["finding"], "measured_from": place}} for seen in evidence)


def _is(seen: Observation, *statuses: str) -> bool:
    return seen["finding"]["status"] in statuses


class Evidence:
    def __init__(self, verification: Verification) -> None:
        self.done, self.answers, self.cluster = verification, verification.answers, verification.plan.cluster
        self.stood_in = {peer["name"] for peer in verification.rehearsed.get("stand_ins", ())}
        self.visited = {node.name for node in verification.visited}
        left = facts_of(self.answers, verification.on_probe_host("leave"))
        self.stand_ins_stayed = not verification.staying_peers or left.get("stayed", False)
        stops = {node.name: facts_of(self.answers, probe("stop", node.host)) for node in verification.visited}
        self.heard = {name: facts["heard"] for name, facts in stops.items() if "heard" in facts}

    def all(self) -> list[Observation]:
        done, cluster = self.done, self.cluster
        found = [*self._hosts_that_failed(), *self._on_behalf(), *self._of(probe("controller"))]
        unvisited = [node["name"] for node in done.expected["nodes"] if node["name"] not in self.visited]
        for job in (*platforms.address_readers(cluster), *platforms.rule_readers(cluster)):
            found += platforms.judge(done.plan, job, self.answers[job], unvisited)
        found += _from(ON_STAND_INS, done.rehearsed.get("observations", ()))
        found += [*self._while_stand_ins_listened(), *self._of_the_nodes(), *self._not_visited(), *self._pools()]
        found += at("peers", self._unknown_flows())
        found = list(map(self._when_records_are_ours, found))
        return _without_needless_time_servers(list(map(self._after_a_rehearsal, found)) if done.rehearses else found)

    def _when_records_are_ours(self, seen: Observation) -> Observation:
        """Advice to publish a record is no help once provision has done that."""
        finding, section = seen["finding"], self.cluster.sections["dns"]
        is_ours = finding["check"] in OF_RECORDS and not (
            finding["check"] == "dns.reverse" and self.cluster.requests_pointers
        )
        if not section.is_ours or not is_ours or not _is(seen, "fail", "warn"):
            return seen
        causes = filter(None, ("that this resolver asks our server", section.descriptor.hides_records(self.cluster)))
        return {
            **seen,
            "finding": {**finding, "fix": f"{finding['fix']}; if provision has run, check {', and '.join(causes)}"},
        }

    def _after_a_rehearsal(self, seen: Observation) -> Observation:
        """Advice to rehearse would now lead in a circle."""
        knows_addresses = all(node["addresses"] for node in self.done.expected["nodes"])
        instead = "mend any faults and the other gaps, and rehearse again" if knows_addresses else LIST_NODES
        return {**seen, "finding": {**seen["finding"], "fix": seen["finding"]["fix"].replace(REHEARSE, instead)}}

    def _of(self, job: Job) -> Iterator[Observation]:
        return _from(job.host or "controller", facts_of(self.answers, job).get("observations", ()))

    def _hosts_that_failed(self) -> Iterator[Observation]:
        for key, host in (("probe.host", self.cluster.probe_host), ("probe.installer", self.cluster.installer_host)):
            if not self.done.has(host):
                close = suggestion(host or "", self.done.hosts)
                fix = "pass one that has it, with -i" + (f"; or did you mean `{close}`?" if close else "")
                yield from at(
                    BESIDE_THE_PATH, [fault("input.inventory", key, f"the inventory has no host `{host}`", fix)]
                )
        rehearsal = map(self.done.on_probe_host, ("sweep", "stand_in", "leave"))
        for job in (job for job in (*self.done.surveys, *self.done.installers, *rehearsal) if job in self.answers):
            yield from _from(job.host or "controller", at(BESIDE_THE_PATH, findings_in(self.answers[job])))

    def _on_behalf(self) -> Iterator[Observation]:
        """A stand-in's own walk replaces the probe host's. A running node's only fills in what that could not see."""
        for seen in self._of(self.done.on_probe_host("network")):
            replaced = self.stood_in | self.visited if _is(seen, "skipped") else self.stood_in
            who = [name for name in seen["who"] if name not in replaced]
            if who or not seen["who"]:
                yield {**seen, "who": who}

    def _while_stand_ins_listened(self) -> Iterator[Observation]:
        done = self.done
        walks = [facts_of(self.answers, probe("walk", node.host)) for node in done.visited]
        absent = [node["name"] for node in done.expected["nodes"] if node["name"] not in self.stood_in | self.visited]
        everyone = [*done.running_peers, *done.rehearsed.get("stand_ins", ())]
        judged = partial(between.without_overheard, peers=everyone, heard=self.heard)
        calls = [judged(dialled) for facts in walks for dialled in facts.get("dialled", ())]
        found = [seen for job in done.installers for seen in self._of(job)]
        found += _from(ON_THE_NODES, (seen for facts in walks for seen in facts.get("observations", ())))
        found += _from(ON_THE_NODES, between.judge(calls, everyone, absent if len(done.expected["nodes"]) > 1 else []))
        if self.visited and not self.stood_in and done.plan.cluster.facts.is_installed_over_ssh:
            found = [seen for seen in found if seen["step"] != "nodes"]
            found += at(
                "nodes", [passed("security_groups.installer", INSTALLER, "Ansible logs in to the nodes")], [INSTALLER]
            )
        for seen in found:
            if self.stand_ins_stayed or not _is(seen, "fail") or seen["step"] in ("names", "resolvers", "gateway"):
                yield seen
            else:
                message = "the stand-ins had gone before the last calls to them were made"
                yield from at(seen["step"], [skipped("node.stand_in", WALKERS, message, "rehearse again")], seen["who"])
        yield from _from(ON_STAND_INS, between.judge(list(map(judged, done.rehearsed.get("dialled", ()))), [], []))

    def _of_the_nodes(self) -> Iterator[Observation]:
        for node in self.done.visited:
            yield from _from(ON_THE_NODES, nodes.judge(self.done.plan, node, self.answers[probe("listen", node.host)]))
            if reader := self.done.firewall_reader(node):
                yield from _from(ON_THE_NODES, at("settings", nodes.rules_in_force(self.answers[reader]), [node.name]))
            elif self.cluster.sections["security_groups"].runs_on_nodes:
                unread = skipped(
                    nodes.IN_FORCE, WALKERS, "without Python there, its firewall was not read", "install it"
                )
                just_done = passed(nodes.IN_FORCE, WALKERS, "this run has compared its firewall")
                yield from at("settings", [unread if self.done.reads_firewalls else just_done], [node.name])

    def _not_visited(self) -> Iterator[Observation]:
        done, up = self.done, {node.name for node in self.done.up}
        if absent := [node.name for node in self.cluster.members if node.name not in up | self.stood_in]:
            message = "not running, or not in the inventory, so its ports, MTU, clock and sysctls were not measured"
            yield from at(
                BESIDE_THE_PATH, [skipped("node.visit", format_list(absent), message, f"{REHEARSE}, or {LOG_IN}")]
            )
        for node in done.up:
            for job in (job for name in ("listen", "walk", "stop") if (job := probe(name, node.host)) in self.answers):
                failures = findings_in(self.answers[job])
                unseen = (
                    rewritten(found, check="node.visit", status="skipped", subject=job.host) for found in failures
                )
                yield from at("peers", unseen, [node.name])
        if done.untried:
            message = "SSH does not answer the controller there, as at the node where logging in failed"
            yield from at(
                "peers", [skipped("node.visit", WALKERS, message, LOG_IN)], [node.name for node in done.untried]
            )

    def _unknown_flows(self) -> Iterator[Finding]:
        if not self.cluster.cni_facts and not self.cluster.extra_flows:
            message = "this CNI is not in the catalogue, so its ports were not tried"
            yield skipped("network.cni", self.cluster.cni, message, "list them in `extra_flows`")

    def _pools(self) -> Iterator[Observation]:
        """The wire has the last word. The balancer's files speak for the members that it says nothing of."""
        done = self.done
        judged = [JudgedPool(walk, self.heard, done.expected) for walk in done.rehearsed.get("pools", ())]
        is_walled_in = self.cluster.platform_facts.filters_ports and all(pool.heard_nothing for pool in judged)
        read = [seen for job in done.surveys if job.name == "balancer" for seen in self._of(job)]
        for endpoint in (endpoint for endpoint in done.expected["endpoints"] if endpoint["is_balanced"]):
            walks = [pool for pool in judged if pool.endpoint == endpoint]
            on_the_wire = [finding for pool in walks for finding in pool.findings()]
            if walks and is_walled_in:
                message = (
                    "nothing reached any stand-in from the balancer, and the platform may filter the probe host's port"
                )
                on_the_wire = [skipped(POOL, "pools", message, self.cluster.platform_facts.admit_stand_ins)]
            yield from _from(ON_STAND_INS, at(endpoint["step"], on_the_wire))
            if self._unproven_members(endpoint, walks):
                from_files = [seen for seen in read if seen["finding"]["subject"] == f"tcp/{endpoint['port']}"]
                yield from from_files or self._unseen_pool(endpoint)

    def _unproven_members(self, endpoint: Endpoint, walks: Iterable[JudgedPool]) -> list[str]:
        tried = {name for pool in walks for name in pool.walk["members"]}
        members = (node["name"] for node in self.done.expected["nodes"] if node["role"] in endpoint["roles"])
        return [name for name in members if name not in tried]

    def _unseen_pool(self, endpoint: Endpoint) -> list[Observation]:
        """A running cluster has shown that its pools work, and is judged by what they answer."""
        fix = f"{REHEARSE}; or, if it is HAProxy, name its host in `load_balancer.host`"
        if not all(node["addresses"] for node in self.done.expected["nodes"]):
            fix = LIST_NODES
        unseen = skipped(POOL, "pools", "it was not seen whether each holds every node that it needs", fix)
        return at(endpoint["step"] if self.cluster.phase == "install" else BESIDE_THE_PATH, [unseen])

    def pending_on_nodes(self) -> Iterator[Finding]:
        """Name the nodes that are switched off, and so may still lack their settings."""
        up = {node.name for node in self.done.up}
        down = [node.host for node in self.done.visitable if node.name not in up]
        for section in self.cluster.sections.values():
            if down and section.runs_on_nodes:
                message = "it does not answer, so this section may still be pending there"
                yield warning(f"{section.name}.host", format_list(down), message, "start it, and run provision again")


def _without_needless_time_servers(evidence: list[Observation]) -> list[Observation]:
    """A node whose clock was read, and is right, has its time from somewhere."""
    right = {
        name
        for seen in evidence
        if seen["finding"]["check"] == "time.nodes" and _is(seen, "pass")
        for name in seen["who"]
    }
    return [
        seen
        for seen in evidence
        if not (seen["step"] == "time" and _is(seen, "skipped") and right.issuperset(seen["who"]))
    ]

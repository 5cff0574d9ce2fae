"""What follows from a run and the answers so far. Nothing here reads or writes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ...module_utils._core.findings import Finding, fault, format_list, has_errors, rewritten, warning
from ...module_utils._core.placements import PlacementUpdate
from .._description import checks
from .._description.checks.nodes import UNREAD
from .._jobs.job import Answers, Job, facts_of, findings_in, learned_from
from .._plan.model import Plan
from .._plan.planner import make_plan, replanned
from .._provider_specs.registry import MODULES
from .._verify import platforms
from .._verify.verification import Verification
from . import leftover_findings, node_checks
from .guard import Guard
from .leftovers import Leftover, Leftovers
from .losses import Losses
from .placements import described_placements, label_of
from .run import Run
from .selection import MOST_NAMED


@dataclass(frozen=True)
class State:
    run: Run
    answers: Answers

    @cached_property
    def described(self) -> Plan:
        if self.run.cluster is None:
            raise ValueError("there is no cluster to plan")
        return make_plan(self.run.cluster)

    @cached_property
    def plan(self) -> Plan:
        """With the addresses, MACs and ids that platforms have assigned."""
        cluster = self.described.cluster
        own = [job for job in self.latest if not job.removes]
        jobs = [*own, *platforms.address_readers(cluster), *platforms.rule_readers(cluster)]
        return replanned(self.described, learned_from(self.answers[job] for job in jobs if job in self.answers))

    @cached_property
    def leftovers(self) -> Leftovers:
        return Leftovers(self.run, self.described.cluster, self.answers)

    def leftover_of(self, job: Job) -> Leftover:
        return self.leftovers.jobs[job._replace(step="compare") if job.step == "apply" else job]

    def label_of_leftover(self, job: Job) -> str:
        return label_of(self.leftover_of(job).placement)

    @cached_property
    def placement_update(self) -> PlacementUpdate:
        return PlacementUpdate(
            described=list(described_placements(self.described.cluster)),
            settled_sections=list(self.leftovers.settled_sections()),
        )

    @cached_property
    def comparisons(self) -> list[Job]:
        """Return the described comparisons, and those that remove a leftover which the run has been able to read."""
        jobs = list(self.run.comparisons)
        for job, leftover in self.leftovers.jobs.items() if self.run.cluster else ():
            is_readable = job in self.answers and not self.leftovers.is_unresolved(leftover)
            if job.step == "compare" and is_readable and not self.leftovers.is_renamed_host(job):
                jobs.append(job)
        return jobs

    @cached_property
    def losses(self) -> Losses:
        facts_by_job = {job: facts_of(self.answers, job) for job in self.differing}
        return Losses(self.plan, self.run.record, facts_by_job, present=self.run.present)

    @cached_property
    def guard(self) -> Guard:
        return Guard(self)

    @cached_property
    def latest(self) -> list[Job]:
        """For each comparison that has an answer: its write, if that has one too, or else itself."""
        answered = [job for job in self.comparisons if job in self.answers]
        return [job.applied() if job.step == "compare" and job.applied() in self.answers else job for job in answered]

    @cached_property
    def differing(self) -> list[Job]:
        compared = [job for job in self.comparisons if job.step == "compare" and job in self.answers]
        return [job for job in compared if self.answers[job]["result"]["changed"]]

    @cached_property
    def to_write(self) -> list[Job]:
        """What differs, and what may differ once that is written."""
        modules = [MODULES[job.name] for job in self.differing if not job.removes]
        stale = {name for module in modules for name in module.makes_stale}
        if self.run.present and self._will_assign and any(record.value is None for record in self.described.records):
            stale |= {name for name, module in MODULES.items() if not module.learns}
        # Two providers may reach one server, as PowerDNS and RFC 2136 do. Clearing the old one then clears the new one.
        cleared = {job.section for job in self.differing if job.removes and self.run.present}
        differing, jobs = set(self.differing), []
        for job in self.comparisons:
            is_stale = not job.removes and (job.name in stale or job.section in cleared)
            if job.step == "compare" and not self.is_put_off(job) and (job in differing or is_stale):
                jobs.append(job.applied())
        return jobs

    @property
    def _will_assign(self) -> bool:
        return any(MODULES[job.name].assigns_addresses for job in self.differing if not job.removes)

    def is_put_off(self, job: Job) -> bool:
        """A node that cannot be compared now, and must not hold up the rest: DHCP may be all that it waits for."""
        if job.step != "compare" or job not in self.answers or MODULES[job.name].runs_on != "nodes":
            return False
        contact = self.answers[job]["contact"]
        return contact == "silent" or (contact == "refused" and not self.run.present)

    @cached_property
    def verification(self) -> Verification:
        request = self.run.request
        rehearses = request.command == "rehearse" and not request.check_mode
        return Verification(self.plan, self.run.hosts, self.answers, rehearses, request.only_verifies)

    @cached_property
    def findings(self) -> list[Finding]:
        """Of planning, comparing and writing. A fault among them stops the run."""
        found = [*self._on_paper(), *self._reported()]
        if self.run.cluster:
            found += leftover_findings.before_any_write(self.leftovers)
            found += node_checks.findings(self)
            found += self.guard.findings()
        if not has_errors(found):
            found += self._unassigned()
        return found

    @property
    def is_stopped(self) -> bool:
        return has_errors(self.findings)

    def _on_paper(self) -> list[Finding]:
        """Addresses that were left to the VMs are checked like written ones, once the VMs have been read."""
        cluster = self.run.cluster
        if not cluster or not cluster.awaiting_addresses:
            return list(self.run.findings)
        readers = [
            job for job in (*self.run.comparisons, *platforms.address_readers(cluster)) if MODULES[job.name].learns
        ]
        if not self.run.present or not any(job in self.answers for job in readers):
            return list(self.run.findings)
        before = checks.run(cluster, complete=True)
        after = checks.run(replace(self.plan.cluster, vms_were_read=True), complete=True)
        kept = [finding for finding in self.run.findings if finding.code != UNREAD]
        return kept + [finding for finding in after if finding not in before]

    def _reported(self) -> Iterator[Finding]:
        """What several hosts say alike is said once."""
        hosts_by_finding: dict[Finding, dict[str, None]] = {}
        for job in (job for job in self.latest if not self.is_put_off(job)):
            for finding in findings_in(self.answers[job]):
                if job.step != "look" or finding.code.startswith("platform."):
                    hosts = hosts_by_finding.setdefault(finding, {})
                    if job.host:
                        hosts[job.host] = None
        for finding, hosts in hosts_by_finding.items():
            yield rewritten(finding, measured_from=format_list(hosts) or None)

    def _unassigned(self) -> Iterator[Finding]:
        needs_addresses = self.run.present and any(
            job.section != "security_groups" and not job.removes for job in self.differing
        )
        if not needs_addresses or self._will_assign:
            return
        if names := dict.fromkeys(record.name for record in self.plan.records if record.value is None):
            message = "the cloud has not assigned these addresses yet"
            yield fault("dns.address", format_list(names), message, "run the dhcp role first")

    def put_off_nodes(self) -> Iterator[Finding]:
        groups: dict[tuple[str, str], list[Job]] = {}
        for job in filter(self.is_put_off, self.run.comparisons):
            groups.setdefault((job.section, self.answers[job]["contact"]), []).append(job)
        for (section, contact), jobs in groups.items():
            check, names = f"{section}.host", format_list(sorted(job.host for job in jobs), MOST_NAMED)
            cause = findings_in(self.answers[jobs[0]])[0]
            if self.run.present:
                message = f"it does not answer, so its {section} settings are pending ({cause.message})"
                yield warning(check, names, message, "run provision again once it is up")
            elif contact == "silent":
                message = f"it does not answer, so our {section} settings stay on it ({cause.message})"
                yield fault(
                    check, names, message, "start it and run teardown again; if it is gone, take it out of `nodes`"
                )
            else:
                yield fault(check, names, f"our {section} settings stay on it ({cause.message})", cause.fix)

"""Works out what a run's comparisons have found, and what it must write. Nothing here reads or writes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from ...module_utils._core.placements import PlacementUpdate
from ...module_utils._core.results import has_failed
from .._jobs.job import Job, Results, facts_of, learned_from
from .._model.plan import Plan
from .._plan.planner import make_plan, replanned
from .._provider_specs.registry import MODULES
from .._verify import platforms
from .leftovers import Leftover, Leftovers
from .losses import Losses
from .placements import described_placements
from .run import Run


@dataclass(frozen=True)
class RunComparisons:
    """A run with its results so far. The checks that may stop a run read this, and `RunState` adds their findings."""

    run: Run
    results: Results

    @cached_property
    def described(self) -> Plan:
        """Return the plan as it follows from the description alone."""
        if self.run.cluster is None:
            raise ValueError("there is no cluster to plan")
        return make_plan(self.run.cluster)

    @cached_property
    def plan(self) -> Plan:
        """Return the plan with the addresses, MACs and ids that platforms have assigned."""
        cluster = self.described.cluster
        jobs = [job for job in self.latest if not job.removes]
        jobs += [*platforms.address_readers(cluster), *platforms.rule_readers(cluster)]
        plan = replanned(self.described, learned_from(self.results[job] for job in jobs if job in self.results))
        return replace(plan, refused_records=frozenset(map(tuple, self._refused_records())))

    def _refused_records(self) -> list[list[str]]:
        """Return the DNS records that the provider cannot write. A run that has not asked it trusts the last one."""
        for job in self.latest:
            if job.section == "dns" and job.step != "look" and not job.removes and not has_failed(self.results[job]):
                return facts_of(self.results, job).get("requested_records", [])
        return self.run.record["requested_records"]

    @cached_property
    def leftovers(self) -> Leftovers:
        return Leftovers(self.run, self.described.cluster, self.results)

    def leftover_of(self, job: Job) -> Leftover:
        """Return the leftover that a job compares or removes."""
        return self.leftovers.jobs[job.compared() if job.step == "apply" else job]

    @cached_property
    def placement_update(self) -> PlacementUpdate:
        """Return what each host is to store about where the cluster has objects."""
        return PlacementUpdate(
            described=list(described_placements(self.described.cluster)),
            settled_sections=list(self.leftovers.settled_sections()),
        )

    @cached_property
    def comparisons(self) -> list[Job]:
        """Return the described comparisons, and those that remove a leftover which the run has been able to read."""
        jobs = list(self.run.comparisons)
        if self.run.cluster is None:
            return jobs
        for job, leftover in self.leftovers.jobs.items():
            is_readable = job in self.results and not self.leftovers.is_unresolved(leftover)
            if job.step == "compare" and is_readable and not self.leftovers.is_renamed_host(job):
                jobs.append(job)
        return jobs

    @cached_property
    def latest(self) -> list[Job]:
        """Return, for each comparison that has a result, its write if that has one too, or else the comparison."""
        jobs = []
        for job in self.comparisons:
            if job in self.results:
                is_written = job.step == "compare" and job.applied() in self.results
                jobs.append(job.applied() if is_written else job)
        return jobs

    @cached_property
    def differing(self) -> list[Job]:
        """Return the comparisons that have found something to change."""
        compared = [job for job in self.comparisons if job.step == "compare" and job in self.results]
        return [job for job in compared if self.results[job]["changed"]]

    @cached_property
    def losses(self) -> Losses:
        facts_by_job = {job: facts_of(self.results, job) for job in self.differing}
        return Losses(self.plan, self.run.record, facts_by_job, present=self.run.present)

    @cached_property
    def to_write(self) -> list[Job]:
        """Return the writes for what differs, and for what may differ once that is written."""
        stale_modules = self._stale_modules()
        # Two providers may reach one server, as PowerDNS and RFC 2136 do. Clearing the old one then clears the new one.
        cleared_sections = {job.section for job in self.differing if job.removes and self.run.present}
        differing = set(self.differing)
        writes = []
        for job in self.comparisons:
            is_stale = not job.removes and (job.name in stale_modules or job.section in cleared_sections)
            if job.step == "compare" and not self.is_postponed(job) and (job in differing or is_stale):
                writes.append(job.applied())
        return writes

    def _stale_modules(self) -> set[str]:
        """Return the modules whose comparison will be out of date once the run's other changes are written."""
        stale: set[str] = set()
        for job in self.differing:
            if not job.removes:
                stale.update(MODULES[job.name].makes_stale)
        lacks_addresses = self.will_assign_addresses and any(record.value is None for record in self.described.records)
        if self.run.present and lacks_addresses:
            stale.update(name for name, module in MODULES.items() if not module.learns)
        return stale

    @property
    def will_assign_addresses(self) -> bool:
        return any(MODULES[job.name].assigns_addresses for job in self.differing if not job.removes)

    @property
    def has_begun_writing(self) -> bool:
        return any(job.step == "apply" for job in self.results)

    def is_postponed(self, job: Job) -> bool:
        """Return True for a node that cannot be compared now. The rest goes on, as it may only be waiting for DHCP."""
        if job.step != "compare" or job not in self.results or MODULES[job.name].runs_on != "nodes":
            return False
        contact = self.results[job]["contact"]
        return contact == "silent" or (contact == "refused" and not self.run.present)

    def is_settled(self, job: Job) -> bool:
        """Return True if a job's platform is as it should be: nothing differed, or the write has succeeded."""
        written = self.results.get(job.applied())
        if written:
            return not has_failed(written)
        compared = self.results.get(job)
        return compared is not None and not compared["changed"] and not has_failed(compared)

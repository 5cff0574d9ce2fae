"""Works out a run's findings so far, and whether it may go on. Nothing here reads or writes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from ...module_utils._core.checks import engine, input_nodes
from ...module_utils._core.findings import Finding, has_errors
from .._description.checks.cluster import check_cluster
from .._jobs.job import findings_in
from .._provider_specs.registry import MODULES
from .._verify import platforms
from .._verify.verification import Verification
from . import leftover_findings, node_checks
from .comparisons import RunComparisons
from .guard import RunningClusterGuard


class RunState(RunComparisons):
    """Everything that follows from a run and its results so far. Each new result needs a new instance."""

    @cached_property
    def guard(self) -> RunningClusterGuard:
        return RunningClusterGuard(self)

    @cached_property
    def verification(self) -> Verification:
        request = self.run.request
        rehearses = request.command == "rehearse" and not request.check_mode
        return Verification(self.plan, self.run.hosts, self.results, rehearses, request.only_verifies)

    @cached_property
    def findings(self) -> list[Finding]:
        """Return the findings of planning, comparing and writing. An error among them stops the run."""
        findings = [*self._offline_findings(), *self._findings_of_providers()]
        if self.run.cluster:
            findings += leftover_findings.before_any_write(self.leftovers)
            findings += node_checks.findings(self)
            findings += self.guard.findings()
        if not has_errors(findings):
            findings += self._unassigned_addresses()
        return findings

    @property
    def is_stopped(self) -> bool:
        return has_errors(self.findings)

    @property
    def verifies(self) -> bool:
        """Return True if the run ends with a verification. A preview of `provision` does not."""
        request = self.run.request
        is_preview = request.check_mode and not request.only_verifies
        return "verify" in request.parts and not is_preview and not self.is_stopped

    def _offline_findings(self) -> list[Finding]:
        """Return the offline checks' findings. Addresses that were read from the VMs are checked like written ones."""
        cluster = self.run.cluster
        if not cluster or not cluster.awaiting_addresses or not self.run.present:
            return list(self.run.findings)
        jobs = (*self.run.comparisons, *platforms.address_readers(cluster))
        if not any(MODULES[job.name].learns and job in self.results for job in jobs):
            return list(self.run.findings)
        before = check_cluster(cluster, complete=True)
        after = check_cluster(replace(self.plan.cluster, vms_were_read=True), complete=True)
        kept = [finding for finding in self.run.findings if finding.check != input_nodes.ADDRESS_NOT_READ_YET]
        return kept + [finding for finding in after if finding not in before]

    def _findings_of_providers(self) -> Iterator[Finding]:
        """Yield the findings in the latest results. Of a job that only looks, those about its section do not count."""
        for job in self.latest:
            if self.is_postponed(job):
                continue
            for finding in findings_in(self.results[job]):
                if job.step != "look" or finding.code.startswith("platform."):
                    yield finding.measured_on(job.host) if job.host else finding

    def _unassigned_addresses(self) -> Iterator[Finding]:
        """Refuse to write sections that need IP addresses which the cloud has yet to assign."""
        needs_addresses = any(job.section != "security_groups" and not job.removes for job in self.differing)
        if not self.run.present or not needs_addresses or self.will_assign_addresses:
            return
        names = [record.name for record in self.plan.records if record.value is None]
        if names:
            yield engine.ADDRESSES_NOT_ASSIGNED.about(names)

"""Defines a job and its result, which the engine, the provider specs and the verification share.

A job is one call of one provider or probe, on one host or on the controller. Its result is plain JSON.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from ...module_utils._core.checks.catalog import finding_from_json
from ...module_utils._core.findings import Finding
from ...module_utils._core.results import ProviderFacts, Result

JobStep = Literal[
    "look",  # compares a platform with the plan, but only to learn the addresses and ids that it has assigned
    "compare",  # works out what a provider would change
    "guard",  # checks whether the cluster is up
    "apply",  # writes the changes
    "read",  # reads a platform, for the verification
    "probe",  # measures the network
]
Contact = Literal[
    "made",  # the job ran
    "silent",  # the host did not respond, so it may be switched off
    "refused",  # the job could not start for another reason, such as a failed login
]
Arguments = Mapping[str, object]
CONTROLLER = ""  # as a job's host


class Job(NamedTuple):
    """One call of one provider or probe. It holds no arguments, so it can be the key of its result."""

    step: JobStep
    section: str
    name: str  # of the module, or of the probe
    host: str = CONTROLLER
    removes: bool = False  # it clears a place that the description no longer names

    def __str__(self) -> str:
        return f"{self.section}: {self.name}" + (f" on {self.host}" if self.host else "")

    @property
    def is_probe(self) -> bool:
        return self.step in ("probe", "guard")

    def applied(self) -> Job:
        """Return the job that writes what this comparison finds."""
        return self._replace(step="apply")

    def compared(self) -> Job:
        """Return the comparison that came before this write."""
        return self._replace(step="compare")


class JobResult(Result):
    """What a provider or probe returned, and how and when its host was reached."""

    contact: Contact
    started: float
    ended: float


Results = Mapping[Job, JobResult]
Wave = list[Job]  # jobs that may all run at once; those for one host run in this order


def job_result(result: Result, contact: Contact = "made", started: float = 0, ended: float = 0) -> JobResult:
    """Add to a provider's or a probe's result how and when its host was reached."""
    return {**result, "contact": contact, "started": started, "ended": ended}


def probe(name: str, host: str = CONTROLLER) -> Job:
    """Return the job that runs a probe of the verification."""
    return Job("probe", "verify", name, host)


def facts_of(results: Results, job: Job) -> ProviderFacts:
    """Return the facts in a job's result, which are empty if the job has not run."""
    return results[job]["facts"] if job in results else ProviderFacts()


def findings_in(result: Result) -> list[Finding]:
    """Return the findings in a result."""
    return [finding_from_json(finding) for finding in result["findings"]]


def learned_from(results: Iterable[Result]) -> ProviderFacts:
    """Collect the addresses and ids that platforms have assigned. A later result corrects an earlier one."""
    learned = ProviderFacts()
    for result in results:
        for name, known in result["facts"].get("nodes", {}).items():
            learned.setdefault("nodes", {}).setdefault(name, {}).update(known)
        for name, address in result["facts"].get("public", {}).items():
            learned.setdefault("public", {})[name] = address
    return learned

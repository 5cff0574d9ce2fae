"""A job is one call of one provider or probe, on one host. Its answer is plain JSON."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, TypedDict

from ...module_utils._core.checks.catalog import finding_from_json
from ...module_utils._core.findings import Finding
from ...module_utils._core.results import Facts, Result

Step = Literal[
    "look",  # a comparison made only for the addresses and ids that it learns
    "compare",
    "guard",  # asks whether the cluster is up
    "apply",
    "read",  # verification reads a platform
    "probe",
]
Contact = Literal["made", "silent", "refused"]  # how the attempt to run something on a host ended
Arguments = Mapping[str, object]
CONTROLLER = ""


class Job(NamedTuple):
    step: Step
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
        return self._replace(step="apply")


class Answer(TypedDict):
    result: Result
    contact: Contact
    started: float
    ended: float


Answers = Mapping[Job, Answer]
Wave = list[Job]  # may all run at once. Those for one host run in this order


def probe(name: str, host: str = CONTROLLER) -> Job:
    return Job("probe", "verify", name, host)


def facts_of(answers: Answers, job: Job) -> Facts:
    return answers[job]["result"]["facts"] if job in answers else Facts()


def findings_in(answer: Answer) -> list[Finding]:
    return [finding_from_json(finding) for finding in answer["result"]["findings"]]


def learned_from(answers: Iterable[Answer]) -> Facts:
    """The addresses and ids that platforms assigned. A later answer corrects an earlier one."""
    learned = Facts()
    for answer in answers:
        facts = answer["result"]["facts"]
        for name, known in facts.get("nodes", {}).items():
            learned.setdefault("nodes", {}).setdefault(name, {}).update(known)
        for name, address in facts.get("public", {}).items():
            learned.setdefault("public", {})[name] = address
    return learned

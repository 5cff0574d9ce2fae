"""Lays the findings along each install path, and gives the verdict.

Each node, the installer and the clients have a path: the steps that they take during an install. A step without any
finding is not checked, so a new step can never pass by default.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypedDict

from ...module_utils._core.checks import verify_nodes
from ...module_utils._core.findings import Finding, group_findings
from .._model.plan import Plan
from .._plan.path import steps_by_participant

StepState = Literal["working", "failed", "not_seen"]
Verdict = Literal["ready", "not_ready", "unproven"]
NO_STEP = ""  # the install does not depend on the finding
# A step is decided by its first finding with the first of these statuses. A warning decides nothing.
STATE_OF_STATUS: dict[str, StepState] = {"fail": "failed", "skipped": "not_seen", "pass": "working"}
SECTION_OF_STEP = {"names": "dns", "configuration": "load_balancer", "api": "load_balancer", "ingress": "load_balancer"}


class Step(TypedDict):
    step: str
    state: StepState
    check: str  # the code of the finding that decided it, whose message and fix follow
    reason: str
    fix: str


class CheckedPath(TypedDict):
    walker: str  # `node`, `installer` or `clients`
    name: str
    steps: list[Step]


class PathFinding(NamedTuple):
    """A finding, with the step that it decides and the paths on which it does."""

    finding: Finding
    step: str
    paths: tuple[str, ...]  # names of nodes, `installer` or `clients`. Empty for every path that has the step


def on_paths(findings: Iterable[Finding], paths: Iterable[str], step: str | None = None) -> list[PathFinding]:
    """Put findings on some paths, at the step of their check unless another is given."""
    names = tuple(paths)
    return [PathFinding(finding, finding.check.step if step is None else step, names) for finding in findings]


def on_every_path(findings: Iterable[Finding], step: str | None = None) -> list[PathFinding]:
    """Put findings on every path that has their step. There they can break that step, but never pass it."""
    return on_paths(findings, (), step)


def on_own_paths(findings: Iterable[Finding], step: str | None = None) -> list[PathFinding]:
    """Put each finding on the paths of the nodes that are its subjects."""
    return [placed for finding in findings for placed in on_paths([finding], finding.subjects, step)]


def measured_on(probe_source: str, findings: Iterable[PathFinding]) -> list[PathFinding]:
    """Name the machine from which these findings were measured."""
    return [placed._replace(finding=placed.finding.measured_on(probe_source)) for placed in findings]


def check_paths(plan: Plan, findings: Sequence[PathFinding]) -> tuple[list[CheckedPath], list[Finding]]:
    """Decide every step. Return the paths, and the distinct findings with one more for each step that has none."""
    own: dict[tuple[str, str], list[Finding]] = {}
    shared: dict[str, list[Finding]] = {}
    for finding, step, names in findings:
        for name in names:
            own.setdefault((step, name), []).append(finding)
        if not names and finding.status != "pass":
            shared.setdefault(step, []).append(finding)
    participants = steps_by_participant(plan)
    deciding = {}
    for __, name, steps in participants:
        for step in steps:
            candidates = [*own.get((step, name), ()), *shared.get(step, ())]
            deciding[name, step] = _deciding(candidates) or _not_measured(plan, step, name)
    distinct = list(dict.fromkeys(deciding.values()))
    reasons = _reasons(distinct)
    paths = []
    for kind, name, steps in participants:
        decided = []
        for step in steps:
            finding = deciding[name, step]
            state, (code, reason, fix) = STATE_OF_STATUS[finding.status], reasons[finding]
            decided.append(Step(step=step, state=state, check=code, reason=reason, fix=fix))
        paths.append(CheckedPath(walker=kind, name=name, steps=decided))
    return paths, list(dict.fromkeys([*(placed.finding for placed in findings), *distinct]))


def verdict_of(paths: Sequence[CheckedPath], findings: Iterable[Finding]) -> Verdict:
    """Return `ready` only if there is no error, and every step of every path works."""
    states = {step["state"] for path in paths for step in path["steps"]}
    if "failed" in states or any(finding.status == "fail" for finding in findings):
        return "not_ready"
    return "ready" if states == {"working"} else "unproven"


def _reasons(findings: Sequence[Finding]) -> dict[Finding, tuple[str, str, str]]:
    """Return the code, the message and the fix that a step shows for each finding.

    Steps that are unchecked for one reason get the same text, so that the summary can print it once.
    """
    unchecked = group_findings(finding for finding in findings if finding.status == "skipped")
    shared_texts = {(group.check, group.field_items): (group.code, group.message, group.fix) for group in unchecked}
    reasons = {}
    for finding in findings:
        shared_text = shared_texts.get((finding.check, finding.field_items))
        reasons[finding] = shared_text or (finding.code, finding.message, finding.fix)
    return reasons


def _deciding(findings: Sequence[Finding]) -> Finding | None:
    for status in STATE_OF_STATUS:
        for finding in findings:
            if finding.status == status:
                return finding
    return None


def _not_measured(plan: Plan, step: str, name: str) -> Finding:
    section = SECTION_OF_STEP.get(step)
    if section and plan.cluster.sections[section].provider == "none":
        return verify_nodes.SECTION_IS_NONE.about(name, step_name=step, section=section)
    if step == "provisioning":
        return verify_nodes.PROVISIONING_NOT_MEASURED.about(name)
    if step == "settings":
        return verify_nodes.SETTINGS_NOT_READ.about(name)
    return verify_nodes.STEP_NOT_MEASURED.about(name, step_name=step)

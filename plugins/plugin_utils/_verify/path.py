"""Lays the evidence along the path. A step without any is not seen, and only a path with all seen is ready."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, TypedDict

from ...module_utils._core.checks.catalog import finding_from_json
from ...module_utils._core.findings import Finding, format_list, rewritten, skipped
from ...module_utils._core.results import Observation
from ...module_utils._probes.vantage import WALKERS
from .._plan.model import Plan
from .._plan.path import steps_by_walker

State = Literal["working", "failed", "not_seen"]
Verdict = Literal["ready", "not_ready", "unproven"]
EVERYONE = ""
MOST_ALIKE = 6  # findings of one check and status
CHECK_OF_STEP = {"provisioning": "platform.provisioning", "settings": "sysctls.live"}
WHY_NO_EVIDENCE = {
    "provisioning": ("no probe follows Ironic to a BMC or onto the provisioning network", "try each BMC by hand"),
    "settings": ("they are on the node itself, which was not visited", "verify again once Ansible can log in there"),
}
SECTION_OF_STEP = {"names": "dns", **dict.fromkeys(("configuration", "api", "ingress"), "load_balancer")}


class Step(TypedDict):
    step: str
    state: State
    check: str  # of the finding that decided it, whose message and fix follow
    reason: str
    fix: str


class Walked(TypedDict):
    walker: str  # `node`, `installer` or `clients`
    name: str
    steps: list[Step]


def walked(plan: Plan, evidence: Sequence[Observation]) -> tuple[list[Walked], list[Finding]]:
    """The path, and the findings that it rests on."""
    by_place: dict[tuple[str, str], list[Finding]] = {}
    for seen in evidence:
        finding = finding_from_json(seen["finding"])
        for name in seen["who"] or [EVERYONE]:
            by_place.setdefault((seen["step"], name), []).append(finding)
    path, gaps = [], list[Observation]()
    for kind, name, steps in steps_by_walker(plan):
        found = []
        for step in steps:
            own, shared = by_place.get((step, name), []), by_place.get((step, EVERYONE), [])
            # What holds for everyone can break a step, but only a walker's own evidence can pass it.
            deciding = _deciding([*own, *(finding for finding in shared if finding.status != "pass")])
            if deciding is None:
                deciding = skipped(CHECK_OF_STEP.get(step, "network.path"), WALKERS, *_why_no_evidence(plan, step))
                gaps.append(Observation(step=step, who=[name], finding=deciding.as_json()))
            found.append(_step(step, deciding))
        path.append(Walked(walker=kind, name=name, steps=found))
    return path, list(_merged([*evidence, *gaps]))


def _why_no_evidence(plan: Plan, step: str) -> tuple[str, str]:
    """And how to get some."""
    if (section := SECTION_OF_STEP.get(step)) and plan.cluster.sections[section].provider == "none":
        return f"the section `{section}` is `none`", "set it to `external`"
    return WHY_NO_EVIDENCE.get(step, ("nothing was measured of it", "mend any fault above, and rehearse"))


def _deciding(findings: Sequence[Finding]) -> Finding | None:
    return next((found for status in ("fail", "skipped", "pass") for found in findings if found.status == status), None)


def _step(name: str, finding: Finding) -> Step:
    states: dict[str, State] = {"fail": "failed", "skipped": "not_seen", "pass": "working"}
    reason = f"{finding.subject}: {finding.message}" if finding.subject else finding.message
    return Step(step=name, state=states[finding.status], check=finding.code, reason=reason, fix=finding.fix)


def _merged(evidence: Iterable[Observation]) -> Iterator[Finding]:
    """What several walkers or hosts say alike is said once."""
    alike: dict[Finding, tuple[dict[str, None], dict[str, None]]] = {}
    for seen in evidence:
        finding = finding_from_json(seen["finding"])
        who, places = alike.setdefault(rewritten(finding, measured_from=None), ({}, {}))
        who.update(dict.fromkeys(seen["who"]))
        places.update(dict.fromkeys(filter(None, [finding.measured_from])))
    for finding, (who, places) in alike.items():
        yield rewritten(finding, subject=finding.subject or format_list(who), measured_from=format_list(places) or None)


def capped(findings: Iterable[Finding]) -> Iterator[Finding]:
    """The path still has each node's own reason."""
    by_kind: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        by_kind.setdefault((finding.code, finding.status), []).append(finding)
    for alike in by_kind.values():
        shown, rest = (alike, []) if len(alike) <= 2 * MOST_ALIKE else (alike[:MOST_ALIKE], alike[MOST_ALIKE:])
        yield from shown
        if rest:
            message = f"{rest[0].message} (and {len(rest) - 1} more like it)"
            yield rewritten(
                rest[0], subject=format_list(dict.fromkeys(finding.subject for finding in rest)), message=message
            )


def verdict_of(path: Sequence[Walked], findings: Iterable[Finding]) -> Verdict:
    states = {step["state"] for walker in path for step in walker["steps"]}
    if "failed" in states or any(finding.status == "fail" for finding in findings):
        return "not_ready"
    return "ready" if states == {"working"} else "unproven"


CheckedPath = Walked

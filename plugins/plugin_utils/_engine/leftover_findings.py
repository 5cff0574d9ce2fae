"""What a run says about leftovers, and about objects of our own that are in its way."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ...module_utils._core.findings import Finding, fault, format_list, warning
from ...module_utils._core.placements import Placement
from ...module_utils._core.roles import BOOTSTRAP
from .._jobs.job import Job, facts_of, findings_in
from . import placements
from .leftovers import Fate, Leftover, Leftovers
from .placements import label_of, module_call, teardown_command
from .selection import MOST_NAMED

USUAL_OPTIONS = "with your usual inventory, credentials and day0_output"


def before_any_write(leftovers: Leftovers) -> Iterator[Finding]:
    """Yield the errors that stop a run. A second provider must not start while the first needs a run of its own."""
    run = leftovers.run
    if run.present and not run.request.force:
        yield from _at_other_apis(leftovers)
    if run.present:
        yield from _in_the_way(leftovers)


def at_the_end(leftovers: Leftovers) -> Iterator[Finding]:
    """Yield the findings that do not keep the run from doing the rest of its work."""
    run = leftovers.run
    yield from _nodes_that_left(leftovers)
    unresolved = [leftover for leftover in leftovers.all if leftovers.is_unresolved(leftover)]
    if run.request.force:
        for group in _grouped(unresolved):
            message = f"our objects of {_labels(group)} may remain, and day0_force makes later runs forget them"
            fix = f"if that server still exists, call day0.network.{group[0]['module']} for it with `state: absent`"
            yield warning(f"{group[0]['section']}.leftover", _labels(group), message, fix)
    else:
        yield from _not_reached(leftovers, unresolved)
    if not run.present:
        if not run.request.force:
            yield from _at_other_apis(leftovers)
        yield from _not_ours_to_remove(leftovers)


def _grouped(leftovers: Iterable[Leftover]) -> Iterable[list[Placement]]:
    return _by_command(leftover.placement for leftover in leftovers)


def _by_command(found: Iterable[Placement]) -> Iterable[list[Placement]]:
    """Group placements by the command that removes them. One command serves all nodes, but only one service host."""
    groups: dict[tuple[str, ...], list[Placement]] = {}
    for placement in found:
        identity = placements.identity_of(placement)
        groups.setdefault(identity[:2] if placements.runs_on_nodes(placement) else identity, []).append(placement)
    return groups.values()


def _labels(group: list[Placement]) -> str:
    if len(group) == 1:
        return label_of(group[0])
    return f"{group[0]['provider']} on {format_list((placement['host'] for placement in group), MOST_NAMED)}"


def _command(leftovers: Leftovers, group: list[Placement]) -> str:
    return teardown_command(leftovers.cluster.domain, group)


def _at_other_apis(leftovers: Leftovers) -> Iterator[Finding]:
    for group in _grouped(leftover for leftover in leftovers.all if leftover.fate is Fate.NOT_CONTACTED):
        message = (
            f"an earlier run used {_labels(group)}, which the description no longer names; our objects remain there"
        )
        fix = f"set day0_force=true if that server is gone for good, or else run this {USUAL_OPTIONS}:"
        yield fault(f"{group[0]['section']}.leftover", _labels(group), message, f"{fix}\n{_command(leftovers, group)}")


def _not_reached(leftovers: Leftovers, unresolved: list[Leftover]) -> Iterator[Finding]:
    forget = "if it is gone for good, set day0_force=true to forget it"
    for group in _grouped(leftover for leftover in unresolved if leftover.fate is Fate.NOT_IN_INVENTORY):
        message = f"an earlier run set up {_labels(group)}, which remains, because the inventory has no such host"
        fix = f"put the host back in the inventory and run again; {forget}"
        yield fault(f"{group[0]['section']}.leftover", _labels(group), message, fix)
    for leftover in unresolved:
        if leftover.job:
            cause, *__ = (found for found in findings_in(leftovers.answers[leftover.job]) if found.status == "fail")
            label = label_of(leftover.placement)
            message = f"an earlier run set up {label}, which this run could not remove: {cause.message}"
            yield fault(f"{leftover.placement['section']}.leftover", label, message, f"{cause.fix}; {forget}")


def _not_ours_to_remove(leftovers: Leftovers) -> Iterator[Finding]:
    """Fail a teardown that leaves objects in place, because the description does not ask it to remove them."""
    remaining = []
    for leftover in leftovers.all:
        answer = leftovers.answers.get(leftover.job) if leftover.job else None
        has_objects = leftover.fate is Fate.CHECK and answer and answer["result"]["changed"]
        section = leftovers.cluster.sections[leftover.placement["section"]]
        lacks_nodes = leftover.fate is Fate.KEEP and placements.runs_on_nodes(leftover.placement)
        is_reported = section.runs_on_nodes and section.provider == leftover.placement["provider"]
        if has_objects or (lacks_nodes and not is_reported):
            remaining.append(leftover)
    for group in _grouped(remaining):
        section_name = group[0]["section"]
        message = f"our objects of {_labels(group)} remain, because this description does not name them"
        fix = f"to keep them, use --skip-tags {section_name}; to remove them, run this {USUAL_OPTIONS}:"
        yield fault(f"{section_name}.leftover", _labels(group), message, f"{fix}\n{_command(leftovers, group)}")


def _nodes_that_left(leftovers: Leftovers) -> Iterator[Finding]:
    bootstrap = {node["host"] for node in leftovers.run.record["nodes"] if node["role"] == BOOTSTRAP}
    left = [
        leftover
        for leftover in leftovers.all
        if leftover.fate is Fate.LEFT_THE_LIST and leftover.placement["host"] not in bootstrap
    ]
    for group in _grouped(left):
        hosts = format_list((placement["host"] for placement in group), MOST_NAMED)
        message = (
            f"{hosts} left the list of nodes and was not touched, so our {group[0]['provider']} settings stay there"
        )
        command = module_call(leftovers.cluster.domain, group)
        fix = f"nothing if the machine is deleted; otherwise run this with your usual inventory:\n{command}"
        yield warning(f"{group[0]['section']}.leftover", hosts, message, fix)


def _in_the_way(leftovers: Leftovers) -> Iterator[Finding]:
    """Explain a conflict whose other side is an earlier provider of this cluster, or another cluster of ours."""
    by_owner: dict[str, list[Placement]] = {}
    for job, placement in leftovers.by_job.items():
        answer = leftovers.answers.get(job)
        failures = [finding.code for finding in findings_in(answer) if finding.status == "fail"] if answer else []
        if not any(check.endswith(".conflict") for check in failures):
            continue
        for leftover in leftovers.all:
            if job.host and (leftover.placement["section"], leftover.placement["host"]) == (job.section, job.host):
                by_owner.setdefault(leftovers.cluster.domain, []).append(leftover.placement)
        for owner in dict.fromkeys(facts_of(leftovers.answers, job).get("other_owners", ())):
            by_owner.setdefault(owner, []).append(_placement_of_owner(leftovers, job, owner) or placement)
    for owner, found in by_owner.items():
        for group in _by_command(found):
            if owner == leftovers.cluster.domain:
                message = f"what is in the way is our own: an earlier run set up {_labels(group)} for this cluster"
                fix = (
                    "remove it first. The section is then down until the next provision, so a running cluster needs "
                    f"day0_force=true. Run this {USUAL_OPTIONS}:"
                )
            else:
                message = f"what is in the way is our own: this collection made it for the cluster {owner}"
                fix = (
                    f"if {owner} is an earlier name of this cluster, or is no longer in use, run this {USUAL_OPTIONS}:"
                )
            command = teardown_command(owner, group)
            yield fault(f"{group[0]['section']}.leftover", _labels(group), message, f"{fix}\n{command}")


def _placement_of_owner(leftovers: Leftovers, job: Job, owner: str) -> Placement | None:
    """Return the other cluster's placement on the job's host, where it may use another provider than we do."""
    host = facts_of(leftovers.answers, job).get("host")
    for stored_owner, section, tool in host["stored"] if host else ():
        if (stored_owner, section) == (owner, job.section):
            return placements.placement_of_tool(section, tool, job.host)
    return None

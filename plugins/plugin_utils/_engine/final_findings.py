"""Collects all findings of a run at its end, including those that did not stop it from writing."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._core.checks import engine
from ...module_utils._core.findings import Finding, has_errors
from .._jobs.job import Job, findings_in
from .._model.sections import Section
from .._report import output
from .._verify.severity import at_the_end
from . import late_manifests, leftover_findings
from .leftovers import LeftoverFate
from .state import RunState
from .waves import next_wave


def final_findings(state: RunState, verified: list[Finding]) -> Iterator[Finding]:
    """Yield every finding for the report. `verified` holds those of the verification."""
    run, request = state.run, state.run.request
    for finding in state.findings:
        yield at_the_end(finding, request.command)
    yield from run.left_behind
    yield from _postponed_nodes(state)
    if run.cluster and not state.is_stopped:
        yield from leftover_findings.at_the_end(state.leftovers)
        yield from late_manifests.findings(state)
    if next_wave(state):
        yield engine.TASK_FAILED.about(request.command)
    elif state.verifies:
        yield from verified
    elif "verify" in request.parts and not state.is_stopped:
        yield engine.PREVIEW_NOT_VERIFIED.about("verify")
    if request.command == "rehearse" and request.check_mode:
        yield engine.PREVIEW_NOT_REHEARSED.about("--check")
    if not run.present and run.input_is_sound:
        for section in state.described.cluster.sections.values():
            yield from _perhaps_left_on_nodes(state, section)
    yield from _passed_checks(state)


def _postponed_nodes(state: RunState) -> Iterator[Finding]:
    """Name the nodes that the run could not reach, and has therefore left out."""
    silent_by_section: dict[str, list[Job]] = {}
    for job in sorted(filter(state.is_postponed, state.run.comparisons), key=lambda job: job.host):
        if state.results[job]["contact"] == "silent":
            silent_by_section.setdefault(job.section, []).append(job)
        else:
            yield engine.SETTINGS_STAY_ON_REFUSING_NODE.about(job.host, section=job.section)
            yield from findings_in(state.results[job])
    check = engine.NODE_PENDING if state.run.present else engine.SETTINGS_STAY_ON_SILENT_NODE
    for section, jobs in silent_by_section.items():
        first_error = findings_in(state.results[jobs[0]])[0].fields["error"]
        yield check.about([job.host for job in jobs], section=section, error=first_error)


def _perhaps_left_on_nodes(state: RunState, section: Section) -> Iterator[Finding]:
    """Report a section that counts as manifests only because the inventory lacks nodes that provision may have had."""
    cluster, folder, name = state.described.cluster, state.run.folder, section.name
    if name not in state.run.request.parts or not (section.as_files and section.delivery_is_inferred):
        return
    fates = {leftover.fate for leftover in state.leftovers.all if leftover.placement["section"] == name}
    if fates - {LeftoverFate.LEFT_THE_LIST}:
        return  # the record has the nodes, so another error names them
    has_manifests = any(job.section == name for job in state.differing) or output.has_manifests(folder, cluster, name)
    is_only_manifests = has_manifests and not output.on_nodes_file(folder, name).exists()
    check = engine.SETTINGS_PROBABLY_MANIFESTS if is_only_manifests else engine.SETTINGS_MAY_STAY
    yield check.about([node.host for node in cluster.members] or cluster.domain, section=name)


def _passed_checks(state: RunState) -> Iterator[Finding]:
    run = state.run
    offline_findings = [at_the_end(finding, run.request.command) for finding in run.findings]
    if run.cluster and run.present and not has_errors(offline_findings):
        yield engine.DESCRIPTION_IS_SOUND.about(run.cluster.domain)
    for job in state.latest:
        if job.step == "look" or not state.is_settled(job):
            continue
        result, subject = state.results[job], job.host or job.name
        if result["changed"]:
            yield engine.CHANGES_MADE.about(subject, section=job.section, count=len(result["changes"]))
        else:
            yield engine.NOTHING_DIFFERS.about(subject, section=job.section)

"""Turns a run's last state into its report, and writes the output."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ...module_utils._core.findings import Finding, fault, format_list, has_errors, passed, rewritten, skipped, warning
from ...module_utils._core.results import ChangeJson, has_failed
from .._jobs.job import Job, facts_of
from .._report import output
from .._report.diffs import changes_file
from .._report.report import STRICT, Report, ReportedChange, make_report
from .._report.run_info import finished
from .._report.summary import counted
from .._verify.evidence import Evidence
from .._verify.path import Verdict, Walked, capped, verdict_of, walked
from .._verify.severity import at_the_end, leaves_unproven
from . import late_manifests, leftover_findings, recording
from .leftovers import Fate
from .record import write_record
from .selection import MOST_NAMED
from .state import State
from .waves import is_verified, next_wave


def finish(state: State, diff_of: Callable[[Job], str]) -> tuple[Report, list[str]]:
    """The report, and the files that were written."""
    run, plan = state.run, state.plan if state.run.cluster else None
    path, in_full = _verification(state)
    verified = list(capped(in_full))
    findings = list(_findings(state, verified))
    files = [str(run.folder / "plan.json")] if plan else []
    try:
        if plan and run.present and run.input_is_sound:
            files += output.write_deliverables(run.folder, plan)
            for job in (job for job in state.latest if job.section == "dhcp" and not run.request.check_mode):
                files += output.write_install_config(run.folder, plan, facts_of(state.answers, job))
        if plan and path:
            files += output.write_outstanding(run.folder, plan, in_full)
        if plan and not run.request.check_mode:
            if not run.present:
                _remove_notes_of_earlier_releases(state)
            if run.input_is_sound and run.request.command in ("provision", "teardown"):
                write_record(run.folder, state.described.cluster, recording.at_the_end(state))
        report = _report(state, findings, path)
        if run.request.command in ("provision", "teardown"):
            files += output.write_changes(run.folder, changes_file(report, map(diff_of, _changing(state))))
        return report, files + output.write_reports(run.folder, report, plan)
    except OSError as error:
        return _report(state, [*findings, output.unwritable(run.folder, error)], path), []


def _verification(state: State) -> tuple[list[Walked], list[Finding]]:
    if not is_verified(state) or next_wave(state):
        return [], []
    evidence = Evidence(state.verification)
    path, findings = walked(state.plan, evidence.all())
    # A rehearsal is for nodes that are not up, so there the step `settings` is only not seen.
    return path, [*findings, *(evidence.pending_on_nodes() if state.run.request.command == "verify" else ())]


def _report(state: State, findings: list[Finding], path: list[Walked]) -> Report:
    run, verdict = state.run, _verdict(state, findings, path)
    own_jobs = [job for job in state.latest if not job.removes]
    report = make_report(
        run.request.command,
        run.request.check_mode,
        finished(run.info),
        state.described if run.cluster else None,
        [*findings, *_when_strict(state, verdict, findings)],
        list(_changes(state)),
        list(_not_written(state)),
        [state.answers[job]["result"]["facts"] for job in own_jobs] if run.present else [],
        verdict=verdict,
        path=path,
    )
    if report["changes"]:
        comparisons = [job._replace(step="compare") for job in _changing(state) if _has_changed(job, state)]
        report["removed_nodes"] = state.losses.nodes_that_lose_objects(comparisons)
    return report


def _has_changed(job: Job, state: State) -> bool:
    return state.answers[job]["result"]["changed"]


def _verdict(state: State, findings: list[Finding], path: list[Walked]) -> Verdict | None:
    if not path and not (state.run.request.only_verifies and state.run.cluster):
        return None
    verdict = verdict_of(path, findings)
    return "unproven" if verdict == "ready" and any(map(leaves_unproven, findings)) else verdict


def _when_strict(state: State, verdict: Verdict | None, findings: list[Finding]) -> Iterator[Finding]:
    """Fail a run that has no other error, if it had to end `ready` and did not."""
    request = state.run.request
    if not request.strict or verdict == "ready" or has_errors(findings):
        return
    if verdict is None:
        message = "day0_strict asks for the verdict `ready`, and a preview verifies nothing"
        fix = "leave out day0_strict with --check"
    else:
        message = f"the verdict is `unproven`, and this {request.command} passes only with `ready`"
        fix = "deal with the warnings and the steps that were not seen, or set day0_strict=false to accept them"
    yield fault(STRICT, request.command, message, fix)


def _findings(state: State, verified: list[Finding]) -> Iterator[Finding]:
    run, request = state.run, state.run.request
    yield from (at_the_end(finding, request.command) for finding in state.findings)
    yield from (*run.left_behind, *state.put_off_nodes())
    if run.cluster and not state.is_stopped:
        yield from leftover_findings.at_the_end(state.leftovers)
        yield from late_manifests.findings(state)
    if next_wave(state):
        yield fault("platform.ansible", "the run", "a task failed before the end", "see its error above")
    elif is_verified(state):
        yield from verified
    elif "verify" in request.parts and not state.is_stopped:
        yield skipped("platform.verify", "verify", "a preview is not verified")
    if request.command == "rehearse" and request.check_mode:
        yield warning("node.stand_in", "--check", "a preview borrows nothing, so it only verifies", "leave out --check")
    if not run.present and run.input_is_sound:
        yield from _perhaps_on_nodes(state)
    yield from _passes(state)


def _passes(state: State) -> Iterator[Finding]:
    run = state.run
    on_paper = [at_the_end(finding, run.request.command) for finding in run.findings]
    if run.cluster and run.present and not any(finding.status == "fail" for finding in on_paper):
        yield passed("input.description", run.cluster.domain, "no mistake can be seen on paper")
    for job in state.latest:
        result = state.answers[job]["result"]
        if _is_settled(job, state):
            message = f"{counted(len(result['changes']), 'change')} made" if result["changed"] else "nothing differs"
            yield passed(f"{job.section}.reconciled", job.host or job.name, message)


def _is_settled(job: Job, state: State) -> bool:
    result = state.answers[job]["result"]
    return (job.step == "apply" or (job.step == "compare" and not result["changed"])) and not has_failed(result)


def _reported(job: Job, changes: list[ChangeJson], *, confirmed: bool = True) -> Iterator[ReportedChange]:
    for change in changes:
        reported = ReportedChange(
            section=job.section,
            host=job.host or None,
            action=change["action"],
            kind=change["kind"],
            name=change["name"],
        )
        if not confirmed:
            reported["unconfirmed"] = True
        yield reported


def _changing(state: State) -> list[Job]:
    """The jobs whose differences are the run's changes."""
    if state.run.request.check_mode:
        return [] if state.is_stopped else state.differing
    return [job for job in state.latest if job.step == "apply"]


def _changes(state: State) -> Iterator[ReportedChange]:
    for job in _changing(state):
        result = state.answers[job]["result"]
        if result["confirmed"] or job.step == "compare":
            yield from _reported(job, result["changes"])
        else:  # a host that was lost said nothing at all, so its comparison stands in
            changes = result["changes"] or state.answers[job._replace(step="compare")]["result"]["changes"]
            yield from _reported(job, changes, confirmed=False)


def _not_written(state: State) -> Iterator[ReportedChange]:
    """What a run that began to write has left undone."""
    if not any(job.step == "apply" for job in state.latest):
        return
    for job in state.differing:
        planned, written = state.answers[job]["result"]["changes"], state.answers.get(job.applied())
        if written is None or (has_failed(written["result"]) and not written["result"]["changed"]):
            yield from _reported(job, planned)
        else:
            yield from _reported(job, written["result"]["not_written"])


def _remove_notes_of_earlier_releases(state: State) -> None:
    """Remove the note `<section>.on-nodes` once a teardown has cleared the nodes. The record now has its role."""
    run = state.run
    for name in state.described.cluster.sections:
        jobs = [job for job in state.latest if job.section == name and job.host]
        if jobs and not run.left_behind and all(_is_settled(job, state) for job in jobs):
            output.remove_note_on_nodes(run.folder, name)


def _perhaps_on_nodes(state: State) -> Iterator[Finding]:
    """Without the nodes in the inventory, a section counts as manifests. Provision may have had them, though."""
    cluster, folder = state.described.cluster, state.run.folder
    for name, section in cluster.sections.items():
        if name not in state.run.request.parts or not (section.as_files and section.delivery_is_inferred):
            continue
        fates = {leftover.fate for leftover in state.leftovers.all if leftover.placement["section"] == name}
        if fates - {Fate.LEFT_THE_LIST}:
            continue  # the record has the nodes, so an error names them
        has_manifests = any(job.section == name for job in state.differing) or output.has_manifests(
            folder, cluster, name
        )
        subject = format_list((node.host for node in cluster.members), MOST_NAMED) or name
        message = f"no node is in the inventory, so any {name} settings that were made over SSH stay in force"
        fix = f"pass the nodes' inventory with -i; if only manifests were made, set `{name}.delivery` to say so"
        finding = warning(f"{name}.host", subject, message, fix)
        yield finding if has_manifests and not output.is_on_nodes(folder, name) else rewritten(finding, status="fail")

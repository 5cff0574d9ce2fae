"""Ends a run: it turns the last state into the report, and writes the output folder."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ...module_utils._core.checks import engine
from ...module_utils._core.findings import Finding, has_errors
from .._jobs.job import Job, facts_of
from .._report import output
from .._report.diffs import changes_file
from .._report.report import Report, make_report
from .._report.run_info import finished
from .._verify.judge import judge, pending_on_nodes
from .._verify.path import CheckedPath, Verdict, verdict_of
from .._verify.severity import leaves_unproven
from . import recording, reported_changes
from .final_findings import final_findings
from .record import write_record
from .state import RunState
from .waves import next_wave


def finish(state: RunState, diff_of: Callable[[Job], str]) -> tuple[Report, list[str]]:
    """Write the output, and return the report with the paths of the files that the summary lists."""
    run = state.run
    path, verified = _judge_verification(state)
    findings = list(final_findings(state, verified))
    try:
        files = []
        if run.cluster:
            files += _write_files_of_the_plan(state)
            if path:
                files += output.write_outstanding(run.folder, state.plan, verified)
            _update_record(state)
        report = _report(state, findings, path)
        if run.request.is_provision_or_teardown:
            diffs = map(diff_of, reported_changes.changing_jobs(state))
            files += output.write_changes(run.folder, changes_file(report, diffs))
        files += output.write_reports(run.folder, report, state.plan if run.cluster else None)
    except OSError as error:
        return _report(state, [*findings, output.not_writable(run.folder, error)], path), []
    return report, files


def _judge_verification(state: RunState) -> tuple[list[CheckedPath], list[Finding]]:
    """Return the install's path and its findings, which are empty unless a verification has run to its end."""
    if not state.verifies or next_wave(state):
        return [], []
    path, findings = judge(state.verification)
    # A rehearsal is for nodes that are not up, so there their sysctls only count as not checked.
    if state.run.request.command == "verify":
        findings = [*findings, *pending_on_nodes(state.verification)]
    return path, findings


def _write_files_of_the_plan(state: RunState) -> list[str]:
    run = state.run
    files = [str(run.folder / "plan.json")]  # the run wrote it when it began
    if not run.present or not run.input_is_sound:
        return files
    files += output.write_deliverables(run.folder, state.plan)
    for job in state.latest:
        if job.section == "dns" and not job.removes:
            files += output.write_static_records_script(run.folder, state.plan, facts_of(state.results, job))
        if job.section == "dhcp" and not run.request.check_mode:
            files += output.write_install_config(run.folder, state.plan, facts_of(state.results, job))
    return files


def _update_record(state: RunState) -> None:
    run = state.run
    if run.request.check_mode:
        return
    if not run.present:
        _remove_on_nodes_files(state)
    if run.input_is_sound and run.request.is_provision_or_teardown:
        write_record(run.folder, state.described.cluster, recording.at_the_end(state))


def _remove_on_nodes_files(state: RunState) -> None:
    """Remove `<section>.on-nodes` of release 0.2, once a teardown has cleared the nodes. The record replaces it."""
    if state.run.left_behind:
        return
    for section in state.described.cluster.sections:
        jobs = [job for job in state.latest if job.section == section and job.host]
        if jobs and all(state.is_settled(job) for job in jobs):
            output.on_nodes_file(state.run.folder, section).unlink(missing_ok=True)


def _report(state: RunState, findings: list[Finding], path: list[CheckedPath]) -> Report:
    run = state.run
    verdict = _verdict(state, findings, path)
    described_jobs = [job for job in state.latest if not job.removes]
    return make_report(
        run.request.command,
        finished(run.info),
        [*findings, *_strictness_errors(state, verdict, findings)],
        check_mode=run.request.check_mode,
        plan=state.described if run.cluster else None,
        changes=list(reported_changes.changes(state)),
        not_written=list(reported_changes.not_written(state)),
        removed_nodes=reported_changes.removed_nodes(state),
        facts=[facts_of(state.results, job) for job in described_jobs] if run.present else [],
        verdict=verdict,
        path=path,
    )


def _verdict(state: RunState, findings: list[Finding], path: list[CheckedPath]) -> Verdict | None:
    if not path and not (state.run.request.only_verifies and state.run.cluster):
        return None
    verdict = verdict_of(path, findings)
    if verdict == "ready" and any(map(leaves_unproven, findings)):
        return "unproven"
    return verdict


def _strictness_errors(state: RunState, verdict: Verdict | None, findings: list[Finding]) -> Iterator[Finding]:
    """Fail a run that has no other error, if it had to end `ready` and did not."""
    request = state.run.request
    if not request.strict or verdict == "ready" or has_errors(findings):
        return
    check = engine.STRICT_IN_PREVIEW if verdict is None else engine.STRICT_AND_UNPROVEN
    yield check.about(request.command)

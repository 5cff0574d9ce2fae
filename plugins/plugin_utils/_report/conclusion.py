"""Says how a run ended, and what the user should do next."""

from __future__ import annotations

from ...module_utils._core.checks import engine
from .drawing import unchecked_steps
from .report import Report, with_status

VERDICTS = {"ready": "Ready", "not_ready": "Not ready", "unproven": "Unproven"}


def verdict_in_words(report: Report) -> str:
    """Return the verdict as a heading. A run that verified nothing gets a word for how it ended."""
    if report["verdict"]:
        return VERDICTS[report["verdict"]]
    if _has_errors_to_fix(report):
        return "Failed" if report["command"] == "teardown" else "Not ready"
    if with_status(report, "fail"):
        return "Failed"
    if report["command"] == "plan":
        return "Sound on paper"
    if report["check_mode"]:
        return "Preview"
    return "Done, with warnings" if with_status(report, "warn") else "Done"


def next_step(report: Report) -> str:
    """Return what the user should do now, as the words that follow `Next:`."""
    command = report["command"]
    if _has_errors_to_fix(report):
        advice = f"fix the errors above, and run day0.network.{command} again."
        if report["verdict"] and _left_to_others(report):
            advice += " What other teams must do is in requests/."
        return advice
    if command == "plan":
        return "run day0.network.provision with --check --diff, to see what it would change."
    if report["check_mode"] and report["changes"]:
        return "run the same command without --check, to make these changes."
    if _has_warning(report, ".restart"):
        then = "" if command == "teardown" else ", and run day0.network.verify"
        return f"stop and start the VMs that the warnings above name{then}."
    if command == "teardown":
        return "nothing is left to run."
    return _pending_work(report) or _by_verdict(report)


def _has_errors_to_fix(report: Report) -> bool:
    """Return True if there is an error other than the lack of the verdict `ready`."""
    return any(finding["check"] != engine.STRICT_AND_UNPROVEN.code for finding in with_status(report, "fail"))


def _has_warning(report: Report, *code_endings: str) -> bool:
    return any(finding["check"].endswith(code_endings) for finding in with_status(report, "warn"))


def _left_to_others(report: Report) -> list[str]:
    """Return the sections that another team has to do."""
    sections = []
    for finding in report["findings"]:
        if finding["check"].endswith(".external"):
            sections += finding["subjects"]
    return sections


def _pending_work(report: Report) -> str | None:
    """Return the next step after a provision that waits for nodes, for a delivery or for another team."""
    if report["command"] != "provision" or report["check_mode"] or report["verdict"] == "ready":
        return None
    sections = _left_to_others(report)
    others = f" Pending with others, or by hand: {', '.join(sections)}." if sections else ""
    if _has_warning(report, ".host"):
        return f"start the nodes that do not answer, and run day0.network.provision again.{others}"
    if _has_warning(report, ".manifests", "dhcp.static"):
        return f"deliver the files in manifests/, as the warnings above say, and run day0.network.rehearse.{others}"
    if not sections:
        return None
    advice = f"our part is done.{others} See requests/, and run day0.network.rehearse once that is done."
    if report["verdict"] == "unproven":
        advice += f" For a verdict of ready, also {_how_to_check_more(report)}"
    return advice


def _by_verdict(report: Report) -> str:
    if report["verdict"] == "ready":
        return "the network is ready, so go on with the install."
    if report["verdict"] is None:
        return "run day0.network.verify, for a verdict."
    if report["command"] == "rehearse":
        return f"{_how_to_check_more(report)} Then rehearse again, or accept that those steps are unproven."
    return f"{_how_to_check_more(report)} Run day0.network.rehearse to prove the path of nodes that are not up."


def _how_to_check_more(report: Report) -> str:
    fixes = [fix for fix in unchecked_steps(report["path"]) if fix]
    if fixes:
        return f"follow each `To check it` above, starting with this one: {fixes[0]}"
    return "follow each `To check it` above."

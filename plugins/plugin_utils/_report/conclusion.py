"""How a run ended, and what to do now."""

from __future__ import annotations

from .drawing import not_seen
from .report import STRICT, Report, with_status

VERDICTS = {"ready": "Ready", "not_ready": "Not ready", "unproven": "Unproven"}
UNDELIVERED = (".manifests", "dhcp.static")  # the ends of those checks' names


def _has_errors(report: Report) -> bool:
    """Return True if there is something to fix, beyond the lack of the verdict `ready`."""
    return any(finding["check"] != STRICT for finding in with_status(report, "fail"))


def verdict_in_words(report: Report) -> str:
    """Also for a run that verified nothing."""
    if report["verdict"]:
        return VERDICTS[report["verdict"]]
    if _has_errors(report):
        return "Failed" if report["command"] == "teardown" else "Not ready"
    if with_status(report, "fail"):
        return "Failed"
    if report["command"] == "plan":
        return "Sound on paper"
    if report["check_mode"]:
        return "Preview"
    return "Done, with warnings" if with_status(report, "warn") else "Done"


def next_step(report: Report) -> str:
    command = report["command"]
    if _has_errors(report):
        is_requested = report["verdict"] and any(f["check"].endswith(".external") for f in report["findings"])
        others = " What other teams must do is in requests/." if is_requested else ""
        return f"fix the faults above, and run day0.network.{command} again.{others}"
    if command == "plan":
        return "run day0.network.provision with --check --diff, to see what it would change."
    if report["check_mode"] and report["changes"]:
        return "run the same command without --check, to make these changes."
    if any(finding["check"].endswith(".restart") for finding in with_status(report, "warn")):
        then = "" if command == "teardown" else ", and run day0.network.verify"
        return f"stop and start the VMs that the warnings above name{then}."
    if command == "teardown":
        return "nothing is left to run."
    if report["verdict"] == "ready":
        return "the network is ready, so go on with the install."
    if command == "provision" and not report["check_mode"] and (waiting := _what_is_pending(report)):
        return waiting
    if report["verdict"] is None:
        return "run day0.network.verify, for a verdict."
    if command == "rehearse":
        return f"{_to_see_more(report)}. Then rehearse again, or accept that those steps are unproven."
    return f"{_to_see_more(report)}. day0.network.rehearse proves the path of nodes that are not up."


def _to_see_more(report: Report) -> str:
    first = next(filter(None, not_seen(report["path"])), None)
    return "follow each `To see it` above" + (f", starting with: {first}" if first else "")


def _what_is_pending(report: Report) -> str | None:
    warned = [finding["check"] for finding in with_status(report, "warn")]
    theirs = [finding["subject"] for finding in report["findings"] if finding["check"].endswith(".external")]
    others = f" Pending with others, or by hand: {', '.join(theirs)}." if theirs else ""
    if any(check.endswith(".host") for check in warned):
        return f"start the nodes that do not answer, and run day0.network.provision again.{others}"
    if any(check.endswith(UNDELIVERED) for check in warned):
        return f"deliver the files in manifests/, as the warnings above say, and run day0.network.rehearse.{others}"
    if theirs:
        more = f" For a verdict of ready, also {_to_see_more(report)}." if report["verdict"] == "unproven" else ""
        return f"our part is done.{others} See requests/, and run day0.network.rehearse once that is done.{more}"
    return None

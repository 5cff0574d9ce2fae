"""Records the measurements of a verification in the lab, and judges them again without it.

To record them anew, after a change to what a probe returns:

    DAY0_RECORD=1 tests/lab/run pytest tests/integration/verification -k recorded
"""

import json
import os
from pathlib import Path

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.findings import group_findings
from ansible_collections.day0.network.plugins.module_utils._core.results import probe_result
from ansible_collections.day0.network.plugins.plugin_utils._jobs.job import job_result, probe
from ansible_collections.day0.network.plugins.plugin_utils._verify import judge
from ansible_collections.day0.network.plugins.plugin_utils._verify.path import verdict_of
from ansible_collections.day0.network.plugins.plugin_utils._verify.verification import Verification

from support.driver import DrivenRun
from support.paths import states
from support.planning import plan

FOLDER = Path(__file__).parents[1] / "unit/plugins/plugin_utils/_verify/recordings"


def run_and_record(name, run_command, description):
    """Run a verification, and check that the recording of this name is judged as the new measurements are."""
    verifications = []

    class CapturingJudge(judge.VerificationJudge):
        def __init__(self, verification):
            verifications.append(verification)
            super().__init__(verification)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(judge, "VerificationJudge", CapturingJudge)
        run = run_command(description)
    if os.environ.get("DAY0_RECORD"):
        _save(name, description, verifications[-1])
    recorded = Recording(name).judge()
    # Only the states must agree. A reason can depend on whether a health check came before or after a request.
    for path in run.report["path"]:
        assert states(recorded, path["name"]) == states(run, path["name"]), f"record {name} anew: see {__file__}"
    return run


def _save(name, description, verification):
    lines = [{"description": description, "hosts": sorted(verification.hosts), "rehearses": verification.rehearses}]
    for job, result in verification.results.items():
        if job.is_probe:
            kept = {key: result[key] for key in ("started", "ended", "measurements")}
            lines.append({"probe": job.name, "host": job.host, **kept})
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{name}.jsonl").write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))


class Recording:
    """A recorded verification. A test may change its `description` and its measurements before it calls `judge`."""

    def __init__(self, name):
        header, *jobs = map(json.loads, (FOLDER / f"{name}.jsonl").read_text().splitlines())
        self.description = header["description"]
        self.hosts = frozenset(header["hosts"])
        self.rehearses = header["rehearses"]
        self.results = {
            probe(job["probe"], job["host"]): job_result(
                probe_result(job["measurements"]), "made", job["started"], job["ended"]
            )
            for job in jobs
        }

    def measurements(self, probe_name, host=None):
        """Return what one probe has measured. The host may be left out if the probe ran on only one."""
        (job,) = (job for job in self.results if job.name == probe_name and host in (None, job.host))
        return self.results[job]["measurements"]

    def judge(self):
        """Return the findings, the path and the verdict, in the form of a driver's run."""
        path, findings = judge.judge(
            Verification(plan(self.description).model, self.hosts, self.results, self.rehearses)
        )
        reported = [finding.as_json() for finding in group_findings(findings)]
        return DrivenRun(report={"findings": reported, "path": path, "verdict": verdict_of(path, findings)})

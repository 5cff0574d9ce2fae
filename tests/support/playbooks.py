"""Runs the real ansible-playbook."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from lab.shell import run
from support.findings import ReportedFindings

PLAIN = {"ANSIBLE_FORCE_COLOR": "0"}  # Molecule turns it on


@dataclass
class Played(ReportedFindings):
    """What one run of ansible-playbook printed and reported."""

    status: int
    output: str
    folder: Path

    @property
    def changed(self):
        counts = re.findall(r" changed=(\d+)", self.output)
        assert counts
        return sum(map(int, counts))

    @property
    def report(self):
        return json.loads((self.folder / "report.json").read_text())

    @property
    def passed(self):
        return self.codes("pass")

    @property
    def errors(self):
        return ["{subject}: {message}; {fix}".format(**finding) for finding in self.find(status="fail")]


def play(playbook, folder, *options, description=None, environment=None, succeeds=True, program="ansible-playbook"):
    """Run one of the collection's playbooks by its short name, or a path. The output goes to `out` in the folder."""
    variables = {"day0_output": "out"}
    if description is not None:
        (folder / "cluster.yml").write_text(json.dumps(description))
        variables["day0_cluster"] = "cluster.yml"
    name = playbook if str(playbook).endswith(".yml") else f"day0.network.{playbook}"
    command = (program, name, "-e", json.dumps(variables), *options)
    done = run(*command, check=False, cwd=folder, env={**os.environ, **PLAIN, **(environment or {})})
    output = done.stdout + done.stderr
    assert (done.returncode == 0) == succeeds, output
    assert "Traceback" not in output or "-vvv" in options
    return Played(done.returncode, output, folder / "out")

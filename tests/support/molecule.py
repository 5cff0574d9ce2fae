"""Types Molecule's commands at the top of the checkout, with only the test requirements on PATH."""

import json
import os
import subprocess

from lab.shell import CHECKOUT

OURS = ("PYTHON", "ANSIBLE_COLLECTIONS")  # what tests/lab/env.sh sets


class Molecule:
    def __init__(self, scenario, folder, **variables):
        self.scenario = scenario
        plain = {name: value for name, value in os.environ.items() if not name.startswith(OURS)}
        own = {name: str(value) for name, value in variables.items()}
        self.environment = plain | own | {"MOLECULE_EPHEMERAL_DIRECTORY": str(folder / "molecule"), "NO_COLOR": "1"}

    def __call__(self, *words, typed=None, succeeds=True):
        """Run one Molecule command and return its output. With `typed`, it gets a terminal and that input."""
        command = ["molecule", *words, "--scenario-name", self.scenario]
        command = ["script", "-qec", " ".join(command), os.devnull] if typed else command
        streams = {"input": typed or "", "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(command, cwd=CHECKOUT, env=self.environment, text=True, check=False, **streams)
        assert (done.returncode == 0) == succeeds, done.stdout
        return done.stdout

    def report(self, playbook):
        return json.loads((CHECKOUT / "day0-out" / self.scenario / playbook / "report.json").read_text())

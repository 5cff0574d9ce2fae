"""Follows a guide as its reader would: saves its files and types its commands, in order."""

import os
import re

import yaml

from lab import hosts
from lab.shell import CACHE, CHECKOUT, STATE, run
from support.playbooks import PLAIN, Played

NEWEST = CACHE / "core2.22"  # what `pip install ansible-core` gives
# What a reader has in ~/.ssh.
SSH = {"ANSIBLE_PRIVATE_KEY_FILE": str(STATE / "key"), "ANSIBLE_SSH_COMMON_ARGS": hosts.SSH_ARGUMENTS}
PLATFORM_TOOLS = ("pveum", "qm", "openshift-install", "openstack")  # the lab has none of these


class Reader:
    """A reader who works in `folder`, with the Ansible in `venv`. `secret` goes where the guide has `...`."""

    def __init__(self, guide, folder, venv, secret=""):
        self.text, self.folder, self.secret = (CHECKOUT / "docs" / guide).read_text(), folder, secret
        self.environment = {**os.environ, **PLAIN, **SSH, "PATH": f"{venv}/bin:{os.environ['PATH']}"}

    def follow(self):
        """Follow the whole guide, and return each run of a playbook."""
        runs = []
        for language, block in re.findall(r"(?s)```(\w+)\n(.*?)```", self.text):
            if language == "yaml":
                (self.folder / block.splitlines()[0].removeprefix("# ")).write_text(block)
            else:
                runs += filter(None, map(self._type, block.splitlines()))
        return runs

    def finish_install(self, options=""):
        """Take a guide's last step: set `phase: running`, and type `provision` again."""
        path = self.folder / "cluster.yml"
        description = yaml.safe_load(path.read_text()) | {"phase": "running"}
        description.pop("manifests", None)
        path.write_text(yaml.safe_dump(description))
        return self._type(re.findall(r"(?m)^ansible-playbook day0.network.provision .*", self.text)[-1] + f" {options}")

    def _type(self, line):
        program, *words = line.replace("...", self.secret).split()
        if program == "export":
            self.environment |= dict(word.split("=", 1) for word in words)
        elif line.startswith("openshift-install create ignition-configs"):
            folder = self.folder / "install"
            folder.mkdir(exist_ok=True)
            (folder / "metadata.json").write_text('{"clusterName": "ocp", "infraID": "ocp-x7k2p"}')
        elif program not in PLATFORM_TOOLS:
            done = run("bash", "-ec", line, cwd=self.folder, env=self.environment)
            if program == "ansible-playbook":
                return Played(0, done.stdout + done.stderr, next(self.folder.glob("day0-out/*"), None))
        return None

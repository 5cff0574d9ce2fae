"""A sandbox that lives from `molecule create` to `molecule destroy`, and the steps that run in it.

`python -m lab.kept PROGRAM ARGUMENT...` takes what Molecule would run. With LAB_IMAGES=none there is no sandbox.
"""

from __future__ import annotations

import hashlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from . import hosts, sandbox
from .shell import STATE, LabError, path_in

CONTROLLER = "controller"
# The first nsenter has no right to the cgroup namespace until the process is in the cgroup at its root.
JOIN = 'echo $$ >/sys/fs/cgroup/cgroup.procs && cd "$0" && exec nsenter --target 1 --cgroup "$@"'


class KeptSandbox:
    """A sandbox whose only command sleeps, under the scenario's key as its name, so that later steps can join it."""

    def __init__(self, ephemeral: Path) -> None:
        self.ephemeral = ephemeral
        self.key = "day0-lab-" + hashlib.sha256(bytes(ephemeral)).hexdigest()[:16]
        self.pid_file = Path("/run") / self.key

    def _sleeper(self) -> Path | None:
        """Return the sleeping command's folder in /proc. It is the only grandchild of the process that we started."""
        try:
            pid = self.pid_file.read_text()
            for _ in range(2):
                pid = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0]
            return Path(f"/proc/{pid}") if Path(f"/proc/{pid}/cmdline").read_text().startswith(self.key) else None
        except (OSError, IndexError):
            return None

    @property
    def is_up(self) -> bool:
        return self._sleeper() is not None

    def start(self) -> None:
        reason = sandbox.why_unavailable()
        if reason:
            raise LabError(f"the lab cannot run here: {reason}")
        command = [sys.executable, "-m", "lab", "enter", "bash", "-c", f"exec -a {self.key} sleep infinity"]
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True, cwd="/")
        self.pid_file.write_text(str(process.pid))
        while not self.is_up:
            if process.poll() is not None:
                raise LabError("the sandbox did not start: `tests/lab/run true` shows why")
            time.sleep(0.1)

    def stop(self) -> None:
        """Kill the sleeping command, after which the sandbox's first process ends everything else."""
        sleeper = self._sleeper()
        if sleeper:
            os.kill(int(sleeper.name), signal.SIGKILL)
        self.pid_file.unlink(missing_ok=True)
        (self.ephemeral / "inventory/lab.json").unlink(missing_ok=True)

    def run(self, command: list[str]) -> int:
        sleeper = self._sleeper()
        if not sleeper:
            raise LabError("this scenario's lab is not running: run `molecule destroy`, then `molecule create`")
        variables = dict(entry.partition("=")[::2] for entry in (sleeper / "environ").read_text().split("\0"))
        enter = ["nsenter", "--target", sleeper.name, "--net", "--mount", "--pid", "sh", "-c", JOIN, os.getcwd()]
        return subprocess.call([*enter, *command], env=sandbox.environment(Path(variables[sandbox.CGROUP])))

    def _file(self, path: Path) -> Path:
        return (self._sleeper() or Path("/nonexistent")) / "root" / path.relative_to("/")

    def hosts(self) -> dict[str, str]:
        """Return the addresses of the hosts that were booted, by their names in the inventory."""
        inventory = self._file(hosts.INVENTORY)
        listed = json.loads(inventory.read_text())["lab"]["hosts"] if inventory.exists() else {}
        booted = (
            name for name, host in listed.items() if self._file(STATE / "roots" / host.get("lab_name", name)).exists()
        )
        return {name: listed[name]["ansible_host"] for name in booted}

    def publish_hosts(self) -> None:
        """List the hosts for `molecule login` and `molecule list`, which read the inventory from outside."""
        names = {name: {} for name in (CONTROLLER, *self.hosts())}
        (self.ephemeral / "inventory/lab.json").write_text(json.dumps({"all": {"hosts": names}}))

    def login(self, host: str) -> int:
        if host == CONTROLLER or not self.is_up:
            return self.run(["bash"])
        if host not in self.hosts():
            raise LabError(f"this lab has no host {host}: choose one of {', '.join([CONTROLLER, *self.hosts()])}")
        return self.run(["ssh", *hosts.SSH_ARGUMENTS.split(), "-i", str(STATE / "key"), f"root@{self.hosts()[host]}"])


def _inventory_and_credentials_options() -> list[str]:
    options = {"DAY0_INVENTORY": "--inventory=", "DAY0_CREDENTIALS": "--extra-vars=@"}
    return [f"{option}{path_in(variable)}" for variable, option in options.items() if path_in(variable)]


def main(command: list[str]) -> int:
    lab, step = KeptSandbox(Path(os.environ["MOLECULE_EPHEMERAL_DIRECTORY"])), Path(command[-1]).name
    if command[0] == "login":
        return lab.login(command[1])
    if os.environ.get("LAB_IMAGES") == "none":
        return 0 if step == "destroy.yml" else subprocess.call([*command, *_inventory_and_credentials_options()])
    if sandbox.inside():
        return subprocess.call(command)
    if step in ("cleanup.yml", "destroy.yml") and not lab.is_up:
        return 0
    if step == "destroy.yml":
        lab.stop()
        return 0
    if step == "create.yml":
        lab.stop()
        lab.start()
    status = lab.run(command)
    if step == "create.yml":
        lab.publish_hosts()
    return status


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except LabError as error:
        sys.exit(str(error))

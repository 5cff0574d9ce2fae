"""One timed ansible-playbook run."""

from __future__ import annotations

import json
import os
import subprocess
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from lab.shell import CACHE, STATE, LabError
from support.clusters import cluster

TOOLS = CACHE / "peers/bin"
SETTINGS = {"ANSIBLE_PIPELINING": "1", "ANSIBLE_PYTHON_INTERPRETER": str(TOOLS / "python")}


class Timed(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process
    tasks: int
    requests: int
    output: str


def timed(
    playbook: object, variables: dict[str, Any], *options: object, count: Callable[[], int] = int, succeeds: bool = True
) -> Timed:
    (STATE / "variables.json").write_text(json.dumps(variables))
    command = [str(word) for word in (TOOLS / "ansible-playbook", playbook, "-e@variables.json", *options)]
    streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    requests, started = count(), time.monotonic()
    with subprocess.Popen(command, cwd=STATE, env=os.environ | SETTINGS, text=True, **streams) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - started
    if (status == 0) != succeeds:
        raise LabError(output[-4000:])
    return Timed(seconds, usage.ru_maxrss / 1024, output.count("\nTASK ["), count() - requests, output)


def ours(command: str, description: dict[str, Any], *options: object, secrets: object = None, **more: Any) -> Timed:
    (STATE / "cluster.yml").write_text(json.dumps(description))
    variables = {"day0_cluster": "cluster.yml", "day0_credentials": secrets or {}}
    return timed(f"day0.network.{command}", variables, *options, **more)


def sized(count: int, **keys: Any) -> dict[str, Any]:
    """Return a description with that many nodes, of which three are masters."""
    nodes = [
        {
            "name": f"node{number}",
            "role": "control_plane" if number < 3 else "worker",
            "ip": f"10.0.{number // 200}.{number % 200 + 30}",
            "mac": f"00:50:56:00:{number // 256:02x}:{number % 256:02x}",
        }
        for number in range(count)
    ]
    return cluster(nodes=nodes, **keys)

"""A firewall and sysctls on every node, against a plain play that copies two files to each."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from lab import hosts
from lab.shell import STATE, LabError

from .scale import medians
from .timing import Timed, ours, sized, timed

PLAIN_PLAY = Path(__file__).with_name("two_files.yml")
SLOW_PYTHON = "/usr/local/bin/slow-python"
OPTIONS = ("-i", STATE / "crowd.json", "--forks=10")


def side_by_side() -> Iterator[str]:
    for count in (5, 30):
        nodes = _boot(count)
        description = sized(count, distribution="kubeadm", cni="flannel", security_groups="nftables", sysctls="host")
        for title, options in (("--check", ("--check",)), ("first run", ())):
            us, plain = medians(
                partial(_provision, description, options), partial(_copy_two_files, nodes, options), rounds=3
            )
            ratio = us.seconds / plain.seconds
            yield f"{count} nodes, {title} | {us.seconds:.1f} s | {plain.seconds:.1f} s | {ratio:.2f}x"
        hosts.stop_all()


def _boot(count: int) -> list[hosts.Host]:
    """Boot nodes on which each start of Python takes 2 s more, to simulate a slow link and a slow machine."""
    nodes = hosts.start(list(hosts.CROWD)[:count])
    for node in nodes:
        node.install("nftables")
        node.write(SLOW_PYTHON, '#!/bin/sh\nsleep 2\nexec python3 "$@"\n')
        node.run("chmod", "+x", SLOW_PYTHON)
    connection = json.loads(hosts.INVENTORY.read_text())["lab"]["vars"] | {"ansible_python_interpreter": SLOW_PYTHON}
    listed = {node.name: {"ansible_host": node.ip} for node in nodes}
    (STATE / "crowd.json").write_text(json.dumps({"crowd": {"hosts": listed, "vars": connection}}))
    return nodes


def _provision(description: dict[str, Any], options: tuple[str, ...]) -> Timed:
    run = ours("provision", description, *OPTIONS, *options, "--skip-tags=verify")
    report = json.loads((STATE / "day0-out/okd.example.com/report.json").read_text())
    done = {(change["section"], change["host"]) for change in report["changes"]}
    if len(done) != 2 * len(description["nodes"]):
        raise LabError("the run must change both sections on every node")
    if "--check" not in options:
        ours("teardown", description, *OPTIONS)
    return run


def _copy_two_files(nodes: list[hosts.Host], options: tuple[str, ...]) -> Timed:
    for node in nodes:
        node.run("rm", "-f", "/etc/first.conf", "/etc/second.conf")
    return timed(PLAIN_PLAY, {}, *OPTIONS, *options)

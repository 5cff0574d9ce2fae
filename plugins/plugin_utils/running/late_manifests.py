"""Tells the user how to apply the manifests that changed after the installer had taken its own."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from pathlib import PurePath
from typing import TYPE_CHECKING

from ...module_utils.findings import Finding, listed, warning
from ...module_utils.marks import short_hash
from ..jobs import facts_of

if TYPE_CHECKING:
    from .state import State

REMOVED = ""  # in place of a checksum


def to_announce(state: State) -> dict[str, str]:
    """Return the checksum of each manifest that the cluster lacks and no run has announced, by `<section>/<name>`."""
    announced, pending = state.run.record["announced_manifests"], {}
    for job in state.run.comparisons:
        undelivered = facts_of(state.answers, job).get("undelivered_manifests")
        if undelivered is None:
            continue
        wanted = state.plan.files_of(job.section)
        # One that was announced earlier counts as applied, so going back to the installer's text is a change too.
        earlier = [key.partition("/")[2] for key in announced if key.partition("/")[0] == job.section]
        for name in dict.fromkeys([*undelivered, *earlier]):
            checksum = short_hash(wanted[name], 16) if name in wanted else REMOVED
            if announced.get(f"{job.section}/{name}") != checksum:
                pending[f"{job.section}/{name}"] = checksum
    return pending


def findings(state: State) -> Iterator[Finding]:
    commands_by_section: dict[str, dict[str, str]] = {}
    for key, checksum in to_announce(state).items():
        section, __, name = key.partition("/")
        if checksum != REMOVED:
            command = f"oc apply -f {shlex.quote(str(state.run.folder / 'manifests' / name))}"
        elif name.startswith("cluster-network"):
            command = "oc edit network.operator cluster"
        else:
            command = f"oc delete machineconfig {PurePath(name).stem}"
        commands_by_section.setdefault(section, {})[name] = command
    for section, commands in commands_by_section.items():
        message = (
            "these manifests differ from those that the cluster was installed with. Applying a MachineConfig reboots "
            "the nodes of its pool, one after another. Later runs do not repeat this"
        )
        fix = "\n".join(["when the nodes may reboot, run:", *commands.values()])
        yield warning(f"{section}.apply", listed(commands), message, fix)

"""Tells the user how to apply the manifests that changed after the installer had taken its own."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from pathlib import PurePath
from typing import TYPE_CHECKING

from ...module_utils._core.findings import Finding, format_list, warning
from ...module_utils._core.ownership import short_hash
from .._jobs.job import facts_of
from .._provider_specs.registry import MODULES

if TYPE_CHECKING:
    from .state import State

REMOVED = ""  # in place of a checksum
KNOWN = "known"  # under `<section>/`: the record lists all of this section's manifests, which may be none


def _sections(state: State) -> list[str]:
    """Return the chosen sections whose work is in OpenShift manifests."""
    cluster, run = state.plan.cluster, state.run
    if not run.present or not cluster.is_openshift or run.request.command != "provision":
        return []
    chosen = (section for name, section in cluster.sections.items() if name in run.request.parts and section.as_files)
    return [section.name for section in chosen if section.descriptor.files and section.descriptor.files.are_manifests]


def _checksums(state: State, section: str) -> dict[str, str]:
    return {f"{section}/{name}": short_hash(text, 16) for name, text in state.plan.files_of(section).items()}


def to_record(state: State) -> dict[str, str]:
    """Return the checksum of each manifest that the cluster counts as having after this run, by `<section>/<name>`."""
    sections = _sections(state)
    recorded = state.run.record["manifests"]
    checksums = {key: checksum for key, checksum in recorded.items() if key.partition("/")[0] not in sections}
    for section in sections:
        checksums |= _checksums(state, section)
    return checksums | {f"{section}/": KNOWN for section in sections}


def _to_announce(state: State) -> dict[str, str]:
    """Return the checksum of each manifest that a running cluster lacks, and that no run has announced."""
    recorded = state.run.record["manifests"]
    pending: dict[str, str] = {}
    for section in _sections(state) if state.plan.cluster.phase == "running" else ():
        wanted = _checksums(state, section)
        if f"{section}/" in recorded:
            earlier = [key for key in recorded if key.partition("/")[0] == section and key != f"{section}/"]
            differing = [key for key in dict.fromkeys([*wanted, *earlier]) if wanted.get(key) != recorded.get(key)]
        else:
            differing = _differing_from_the_installers(state, section)
        pending |= {key: wanted.get(key, REMOVED) for key in differing}
    return pending


def _differing_from_the_installers(state: State, section: str) -> list[str]:
    """Return the manifests that the installer did not get. If the description names no installer, any may be one."""
    for job in state.run.comparisons:
        if job.section == section and MODULES[job.name].feeds_installer:
            return [f"{section}/{name}" for name in facts_of(state.answers, job).get("undelivered_manifests", ())]
    return list(_checksums(state, section))


def findings(state: State) -> Iterator[Finding]:
    commands_by_section: dict[str, dict[str, str]] = {}
    for key, checksum in _to_announce(state).items():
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
            "the running cluster is not known to have these manifests as they are now. Applying a MachineConfig "
            "reboots the nodes of its pool, one after another. Later runs do not repeat this"
        )
        fix = "\n".join(["when the nodes may reboot, run:", *commands.values()])
        yield warning(f"{section}.apply", format_list(commands), message, fix)

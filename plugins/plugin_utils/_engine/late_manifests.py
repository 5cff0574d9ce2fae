"""Tells the user how to apply the manifests that changed after the installer had taken its own."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from pathlib import PurePath

from ...module_utils._core.checks import engine
from ...module_utils._core.findings import Finding
from ...module_utils._core.ownership import short_hash
from .._jobs.job import facts_of
from .._provider_specs.registry import MODULES, provider_spec
from .state import RunState

REMOVED = ""  # in place of a checksum
KNOWN = "known"  # under `<section>/`: the record lists all of this section's manifests, which may be none


def _sections(state: RunState) -> list[str]:
    """Return the chosen sections whose work is in OpenShift manifests."""
    cluster, run = state.plan.cluster, state.run
    if not run.present or not cluster.is_openshift or run.request.command != "provision":
        return []
    names = []
    for name, section in cluster.sections.items():
        files = provider_spec(section).files
        if name in run.request.parts and section.as_files and files and files.are_manifests:
            names.append(name)
    return names


def _checksums(state: RunState, section: str) -> dict[str, str]:
    return {f"{section}/{name}": short_hash(text, 16) for name, text in state.plan.files_of(section).items()}


def to_record(state: RunState) -> dict[str, str]:
    """Return the checksum of each manifest that the cluster counts as having after this run, by `<section>/<name>`."""
    sections = _sections(state)
    recorded = state.run.record["manifests"]
    checksums = {key: checksum for key, checksum in recorded.items() if key.partition("/")[0] not in sections}
    for section in sections:
        checksums |= _checksums(state, section)
    return checksums | {f"{section}/": KNOWN for section in sections}


def _to_announce(state: RunState) -> dict[str, str]:
    """Return the checksum of each manifest that a running cluster lacks, and that no run has announced."""
    recorded = state.run.record["manifests"]
    pending: dict[str, str] = {}
    if state.plan.cluster.phase != "running":
        return pending
    for section in _sections(state):
        wanted = _checksums(state, section)
        if f"{section}/" in recorded:
            earlier = [key for key in recorded if key.partition("/")[0] == section and key != f"{section}/"]
            differing = [key for key in dict.fromkeys([*wanted, *earlier]) if wanted.get(key) != recorded.get(key)]
        else:
            differing = _differing_from_the_installers(state, section)
        pending |= {key: wanted.get(key, REMOVED) for key in differing}
    return pending


def _differing_from_the_installers(state: RunState, section: str) -> list[str]:
    """Return the manifests that the installer did not get. If the description names no installer, any may be one."""
    for job in state.run.comparisons:
        if job.section == section and MODULES[job.name].feeds_installer:
            return [f"{section}/{name}" for name in facts_of(state.results, job).get("undelivered_manifests", ())]
    return list(_checksums(state, section))


def findings(state: RunState) -> Iterator[Finding]:
    """Yield a warning for each section that has such manifests, with the commands that apply them."""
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
        yield engine.MANIFESTS_TO_APPLY.about(list(commands), section=section, commands="\n".join(commands.values()))

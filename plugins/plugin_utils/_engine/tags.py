"""Refuses a tag that selects nothing, since Ansible would ignore it and the run would report success."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ansible import constants, context

from ...module_utils._core.findings import Finding, fault
from .._description.locating import OUR_PLAYBOOKS

ANSIBLES_TAGS = ("all", "always", "never", "tagged", "untagged")


def unknown_tags(command: str, parts: Sequence[str], variables: Mapping[str, Any]) -> Iterator[Finding]:
    """Yield an error for each unknown tag. If a playbook of the user's is running, the tag may be one of its own."""
    playbooks = context.CLIARGS.get("args", ())
    if not playbooks or not all(map(_is_ours, playbooks)):
        return
    of_the_site = [*constants.config.get_config_value("TAGS_RUN"), *constants.config.get_config_value("TAGS_SKIP")]
    for option, variable in (("--tags", "ansible_run_tags"), ("--skip-tags", "ansible_skip_tags")):
        # Skipping the verification of a teardown, which has none, does what the user expects.
        known = [*parts, "verify"] if option == "--skip-tags" else parts
        for tag in sorted(set(variables[variable]) - {*known, *ANSIBLES_TAGS, *of_the_site}):
            message = f"day0.network.{command} has no tag `{tag}`"
            yield fault("input.tags", f"{option} {tag}", message, f"use one of {', '.join(parts)}")


def _is_ours(playbook: str) -> bool:
    path = Path(playbook)
    if path.is_file():
        return path.resolve().parent == OUR_PLAYBOOKS.resolve()
    return playbook.startswith("day0.network.")

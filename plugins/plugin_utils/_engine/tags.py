"""Chooses a playbook's parts by Ansible's tags, and refuses a tag that selects nothing.

Ansible would ignore such a tag, and the run would report success.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ansible import constants, context

from ...module_utils._core.checks import engine
from ...module_utils._core.findings import Finding
from .._description.locating import OUR_PLAYBOOKS

SPECIAL_TAGS = ("all", "always", "never", "tagged", "untagged")


def is_selected(part: str, play_tags: Sequence[str], variables: Mapping[str, Any]) -> bool:
    """Return True if Ansible would run a task of this play that has the part's name as its tag."""
    tags = {part, "all", "tagged", *play_tags}
    is_asked_for = "always" in tags or not tags.isdisjoint(variables["ansible_run_tags"])
    return is_asked_for and tags.isdisjoint(variables["ansible_skip_tags"])


def unknown_tags(command: str, parts: Sequence[str], variables: Mapping[str, Any]) -> Iterator[Finding]:
    """Yield an error for each unknown tag. If a playbook of the user's is running, the tag may be one of its own."""
    playbooks = context.CLIARGS.get("args", ())
    if not playbooks or not all(map(_is_ours, playbooks)):
        return
    configured = [*constants.config.get_config_value("TAGS_RUN"), *constants.config.get_config_value("TAGS_SKIP")]
    known = {*parts, *SPECIAL_TAGS, *configured}
    for tag in sorted(set(variables["ansible_run_tags"]) - known):
        yield engine.UNKNOWN_TAG.about(tag, command=command, option="--tags", tags=parts)
    # Skipping the verification of a teardown, which has none, does what the user expects.
    for tag in sorted(set(variables["ansible_skip_tags"]) - known - {"verify"}):
        yield engine.UNKNOWN_TAG.about(tag, command=command, option="--skip-tags", tags=parts)


def _is_ours(playbook: str) -> bool:
    path = Path(playbook)
    if path.is_file():
        return path.resolve().parent == OUR_PLAYBOOKS.resolve()
    return playbook.startswith("day0.network.")

"""Checks of the playbook `init`, which writes a first description."""

from __future__ import annotations

from ..findings import Check, CheckClass

NO_TARGET = Check(
    "input.missing",
    CheckClass.ERROR,
    "The variable {subjects} must be the path of the file to write.",
    "Pass `-e day0_cluster=cluster.yml`.",
)
TARGET_EXISTS = Check(
    "input.file",
    CheckClass.ERROR,
    "The file {subjects} exists, and `init` never overwrites.",
    "Give day0_cluster another path.",
)
TARGET_NOT_WRITABLE = Check(
    "input.file",
    CheckClass.ERROR,
    "The file {subjects} cannot be written: {error}.",
    "Give day0_cluster a path in a folder that exists, and that you may write to.",
)
NO_SOURCE = Check(
    "input.missing",
    CheckClass.ERROR,
    "The variable {subjects} does not say what to start from.",
    "Set day0_from to the path of an install-config or helpernode file, to `inventory`, or to a platform with `match`.",
)
MAPPING_AS_TEXT = Check(
    "input.value",
    CheckClass.ERROR,
    "Ansible took the mapping in {subjects} for text, as it does with `-e name=value`.",
    "Write the whole option as YAML: -e '{{day0_from: {{type: ..., match: ...}}}}'.",
)
UNKNOWN_FILE = Check(
    "input.file",
    CheckClass.ERROR,
    "The file {subjects} is no install-config, agent-config or helpernode file.",
    "Name one of those. A description needs no `init`.",
)
NO_MASTERS_GROUP = Check(
    "input.inventory",
    CheckClass.ERROR,
    "No group's name in the {subjects} says that it holds the masters. The groups are: {groups}.",
    "Pass the inventory with -i, and put the masters in a group such as `masters`.",
)
NO_PLATFORM = Check(
    "input.missing",
    CheckClass.ERROR,
    "The variable {subjects} names no platform.",
    "Set `type` to one of {platforms}.",
)
NO_MATCH = Check(
    "input.missing",
    CheckClass.ERROR,
    "The variable {subjects} has no `match`.",
    'Add a glob for the machines\' names, such as `match: "k3s-*"`.',
)
NOTHING_MATCHES = Check(
    "platform.vm",
    CheckClass.ERROR,
    "No machine's name matches `{subjects}`. These credentials see {names}.",
    "Correct the glob, or grant the right to see the machines.",
)
NOTHING_VISIBLE = Check(
    "platform.vm",
    CheckClass.ERROR,
    "No machine's name matches `{subjects}`, because these credentials see no machines at all.",
    "Grant the right to see the machines.",
)
INVALID_CREDENTIALS = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The variable {subjects} has a key or a value that the platform {platform} does not take.",
    "Write the credentials as docs/running.md shows.",
)

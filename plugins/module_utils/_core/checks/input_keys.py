"""Checks on the keys of the input: unknown, missing, unused, or set differently in two places."""

from __future__ import annotations

from ..findings import Check, CheckClass

# Unknown keys

_UNKNOWN = "The key at {subjects} is unknown."
UNKNOWN = Check(
    "input.unknown_key",
    CheckClass.ERROR,
    _UNKNOWN,
    "Use one of these keys: {known:all}.",
)
MISSPELT = Check(
    "input.unknown_key",
    CheckClass.ERROR,
    _UNKNOWN,
    "Write `{suggestion}`, if that is what you meant.",
)
MISPLACED = Check(
    "input.unknown_key",
    CheckClass.ERROR,
    _UNKNOWN,
    "Move the key under {parents:the section|one of the sections} {parents:all}.",
)
SECRET = Check(
    "input.unknown_key",
    CheckClass.ERROR,
    _UNKNOWN,
    "Put secrets in day0_credentials, and never in the description.",
)
LIST_OF_MACHINES = Check(
    "input.unknown_key",
    CheckClass.ERROR,
    _UNKNOWN,
    "List the machines under `nodes`, each with its `role`.",
)
CUT_BY_COMMA = Check(
    "input.unknown_key",
    CheckClass.ERROR,
    _UNKNOWN,
    "Put quotes around the value before it, because a comma ends a value between `{{` and `}}`.",
)

# Missing keys

MISSING = Check(
    "input.missing",
    CheckClass.ERROR,
    "The mapping at {subjects} has no `{key}`.",
    "Add `{key}`.",
)
MISSING_EVERYWHERE = Check(
    "input.missing",
    CheckClass.ERROR,
    "No input gives `{subjects}`.",
    "Add `{subjects}` to the description.",
)

# Keys that nothing acts on

_CHOOSE_A_PROVIDER = "Remove the key, or set `{section}.provider` to one that uses it: {users:all}."
UNUSED_BY_PROVIDER = Check(
    "input.unused_key",
    CheckClass.ADVICE,
    "The provider `{provider}` of `{section}` does not use `{key}`, which is set at {subjects}.",
    _CHOOSE_A_PROVIDER,
)
UNUSED_BY_DEFAULT_PROVIDER = Check(
    "input.unused_key",
    CheckClass.ADVICE,
    "The key `{key}` at {subjects} is not used, because `{section}.provider` is not set and defaults to `{provider}`.",
    _CHOOSE_A_PROVIDER,
)
UNUSED_BY_PLATFORM = Check(
    "input.unused_key",
    CheckClass.ADVICE,
    "The platform `{platform}` does not use `{key}`, which is set at {subjects}.",
    "Remove the key, or set `platform.type` to one that uses it: {users:all}.",
)
UNUSED_BY_DISTRIBUTION = Check(
    "input.unused_key",
    CheckClass.ADVICE,
    "The distribution `{distribution}` does not use `{key}`, which is set at {subjects}.",
    "Remove the key, or set `distribution: openshift`.",
)
UNUSED_BY_FAILURE_DOMAINS = Check(
    "input.unused_key",
    CheckClass.ADVICE,
    "The key at {subjects} is not used, because every failure domain has its own `{key}`.",
    "Remove the key.",
)

# Two inputs that disagree

_MAKE_THEM_AGREE = "Make the two agree, or set the value in one place only."
CONFLICT = Check(
    "input.conflict",
    CheckClass.ERROR,
    "Two inputs disagree on `{subjects}`: {first_place} says {first}, but {second_place} says {second}.",
    _MAKE_THEM_AGREE,
)
CONFLICT_IN_ITEM = Check(
    "input.conflict",
    CheckClass.ERROR,
    "Two inputs disagree on the `{key}` of {subjects}: {first_place} says {first}, but {second_place} says {second}.",
    _MAKE_THEM_AGREE,
)
CONFLICT_ON_DHCP = Check(
    "input.conflict",
    CheckClass.ERROR,
    "The node {subjects} has a fixed IP address at {true_place}, but uses DHCP at {false_place}.",
    _MAKE_THEM_AGREE,
)
CONFLICT_ON_VLAN = Check(
    "input.conflict",
    CheckClass.ERROR,
    "The node {subjects} tags its frames with a VLAN at {true_place}, but sends untagged frames at {false_place}.",
    _MAKE_THEM_AGREE,
)
CONFLICT_WITH_INVENTORY = Check(
    "input.conflict",
    CheckClass.ADVICE,
    "Two inputs disagree on `{subjects}`: {used_place} says {used}, and is used, but {ignored_place} says {ignored}.",
    _MAKE_THEM_AGREE,
)
CONFLICT_ON_API_PORT = Check(
    "input.conflict",
    CheckClass.ERROR,
    "The key `{subjects}` is {port}, but `platform.address` has the port {address_port}.",
    "Remove `platform.port`.",
)

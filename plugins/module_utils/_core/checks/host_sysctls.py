"""Checks of the provider that sets sysctls and tunnel offload on running nodes."""

from __future__ import annotations

from ..findings import Check, CheckClass

INVALID_NAME = Check(
    "sysctls.name",
    CheckClass.ERROR,
    "`{subjects}` is not the name of a sysctl.",
    "Write a name such as vm.swappiness.",
)
UNKNOWN_SETTING = Check(
    "sysctls.unknown",
    CheckClass.ERROR,
    "The kernel of {subjects} has no such setting as {name}.",
    "Correct the name.",
)
READ_ONLY = Check(
    "sysctls.read_only",
    CheckClass.ERROR,
    "The sysctl {name} is read-only on {subjects}.",
    "Set it on the container's host.",
)
VALUE_REFUSED = Check(
    "sysctls.value",
    CheckClass.ERROR,
    "On {subjects}, the kernel refused {name}={value} ({error}).",
    "Correct the value.",
)
OVERRIDDEN_AT_BOOT = Check(
    "sysctls.overridden",
    CheckClass.ERROR,
    "On {subjects}, {path} sets {name} to {value} at boot, and would undo ours.",
    "Remove or correct that line.",
)
FORWARDING_OFF_IN_FILES = Check(
    "sysctls.overridden",
    CheckClass.ERROR,
    "On {subjects}, {name} is 0 in {paths}, which stops forwarding whatever {switch} says.",
    "Set it to 1, or remove that setting.",
)
FORWARDING_OFF_LIVE = Check(
    "sysctls.overridden",
    CheckClass.ERROR,
    "On {subjects}, {name} is 0 on the running host, which stops forwarding whatever {switch} says.",
    "Set it to 1.",
)
FORWARDING_DROPS_DEFAULT_ROUTE = Check(
    "sysctls.accept_ra",
    CheckClass.ERROR,
    "The IPv6 default route of {subjects} comes from router advertisements, which forwarding makes it ignore.",
    "Add `{name}: 2` to `sysctls.extra`.",
)
REPLACES_UNMANAGED_VALUE = Check(
    "sysctls.replaced",
    CheckClass.ADVICE,
    "On {subjects}, {path} sets {name} to {existing}, and ours replaces that with {value}.",
    "If that value is needed, add it to `sysctls.extra`.",
)
ORIGINALS_LOST = Check(
    "sysctls.record",
    CheckClass.ADVICE,
    "On {subjects}, the state in {folder} is lost or damaged, so the earlier values cannot be restored.",
    "After the teardown, reboot the node to get them back.",
)
MODULES_NOT_FOUND = Check(
    "{section}.package",
    CheckClass.ERROR,
    "The host {subjects} lacks {package}, and dnf does not find it ({error}).",
    "Update the kernel and reboot. In a container, load br_netfilter on its host.",
)
OFFLOAD_STAYS_ON = Check(
    "sysctls.offload",
    CheckClass.ERROR,
    "On {subjects}, {interface} keeps its tunnel offload on.",
    "Try `ethtool --features` there by hand.",
)

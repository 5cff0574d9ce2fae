"""Checks that the reconciler and any provider can report."""

from __future__ import annotations

from ..findings import Check, CheckClass

CONFLICT = Check(
    "{section}.conflict",
    CheckClass.ERROR,
    "The {kind} {subjects} already exists, and this cluster does not own it.",
    "Remove or correct the existing {kind}, or change the description.",
)
CONFLICT_WITH_VALUE = Check(
    "{section}.conflict",
    CheckClass.ERROR,
    "The {kind} {subjects} already exists with another value ({value}), and this cluster does not own it.",
    "Remove or correct the existing {kind}, or change the description.",
)
OPTIONAL_ITEM_CONFLICT = Check(
    "{section}.conflict",
    CheckClass.ADVICE,
    "The {kind} {subjects} already exists with another value ({value}), and this cluster does not own it.",
    "No action is needed: the install can do without this {kind}, so the existing one is kept.",
)
CONCURRENT_CHANGE = Check(
    "{section}.concurrent",
    CheckClass.ERROR,
    "Something else changed objects of {subjects} during this run: {names}.",
    "Let any other run end, then run again.",
)
PURGE_NEEDED = Check(
    "{section}.purge",
    CheckClass.ERROR,
    "This call would delete what an earlier call made for {subjects}: {deleted:all}.",
    "List everything that the cluster should have, or set `purge: true` to delete the rest.",
)
NEWER_FORMAT = Check(
    "platform.format",
    CheckClass.ERROR,
    "A newer release of day0.network wrote {subjects}, in a format that this release does not know.",
    "Upgrade the collection.",
)
UNEXPECTED_ERROR = Check(
    "platform.unexpected",
    CheckClass.ERROR,
    "An unexpected {error} ended the work on {subjects}, at {file} line {line}.",
    "Run again. If the error stays, report this message as a bug.",
)
VM_NOT_CREATED = Check(
    "platform.vm",
    CheckClass.PENDING,
    "No VM exists yet for {subjects}.",
    "Create {subjects:the VM|the VMs}, and run again.",
)
VMS_NOT_READ = Check(
    "platform.vm",
    CheckClass.UNPROVEN,
    "The VMs were not checked, because there are no credentials for {subjects}.",
    "Give them in day0_credentials.",
)

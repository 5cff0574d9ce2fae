"""Checks of the credentials that a run passes to a provider. No finding quotes a value."""

from __future__ import annotations

from ..findings import Check, CheckClass

_FIX = "Write them as under Credentials in docs/running.md, or as `ansible-doc day0.network.{subjects}` shows."

UNKNOWN_KEYS = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The day0_credentials for {subjects} have {keys:a key|keys} that this provider does not take: {keys}.",
    _FIX,
)
MISSING_KEYS = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The day0_credentials for {subjects} lack {keys}.",
    _FIX,
)
INVALID = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The day0_credentials for {subjects} have a key or a value that this provider does not take.",
    _FIX,
)

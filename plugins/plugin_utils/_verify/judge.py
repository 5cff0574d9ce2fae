"""Turns a finished verification into its path and findings."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._core.findings import Finding
from .evidence import Evidence
from .path import CheckedPath, walked
from .verification import Verification


def judge(verification: Verification) -> tuple[list[CheckedPath], list[Finding]]:
    return walked(verification.plan, Evidence(verification).all())


def pending_on_nodes(verification: Verification) -> Iterator[Finding]:
    return Evidence(verification).pending_on_nodes()

"""Defines a run: what the user asked for, and all else that is fixed before any job starts."""

from __future__ import annotations

import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from ...module_utils._core.findings import Finding
from .._jobs.job import Job
from .._model.cluster import Cluster
from .._report.report import Command, RunInfo
from .record import ClusterRecord, empty_record


@dataclass(frozen=True)
class RunRequest:
    """The playbook or role that was called, with its tags and variables."""

    command: Command
    parts: Collection[str]  # the sections to act on, and `verify`
    check_mode: bool = False
    force: bool = False
    output: str | None = None
    strict: bool = False  # the run fails unless its verdict is `ready`

    @property
    def only_verifies(self) -> bool:
        return self.command in ("verify", "rehearse")

    @property
    def is_provision_or_teardown(self) -> bool:
        return self.command in ("provision", "teardown")


@dataclass(frozen=True)
class Run:
    """The part of a run's state that never changes. The journal stores it once."""

    request: RunRequest
    folder: Path  # for the output
    findings: tuple[Finding, ...]  # of the offline checks
    info: RunInfo
    cluster: Cluster | None = None  # None when the input does not even say which cluster it is
    input_is_sound: bool = False
    hosts: frozenset[str] = frozenset()  # of the inventory
    comparisons: tuple[Job, ...] = ()  # in the order of applying
    left_behind: tuple[Finding, ...] = ()  # errors of a teardown that do not stop the rest of it
    record: ClusterRecord = field(default_factory=empty_record)  # as earlier runs left it
    token: str = field(default_factory=lambda: secrets.token_hex(6))  # names this run's listeners on the nodes

    @property
    def present(self) -> bool:
        """Return True unless the run is a teardown, as a module's `state: present` would."""
        return self.request.command != "teardown"

"""What was asked for, fixed before any job starts."""

from __future__ import annotations

import secrets
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from ...module_utils._core.findings import Finding, FindingError, has_errors, rewritten
from .._description.files import Vault
from .._description.model import Cluster
from .._description.readers.inventory import Inventory
from .._jobs.job import Job
from .._plan.offline import read_plan
from .._provider_specs.registry import SECTIONS
from .._report import output
from .._report.report import Command, RunInfo
from .._report.run_info import start_of_run
from .._verify.sampling import sample
from . import invalidation
from .record import Record, empty_record, read_record
from .selection import select

NEEDED_FOR_TEARDOWN = ("name", "base_domain", "platform", "assisted", *SECTIONS)
VISITORS = 12  # nodes in a verifying play. Between them they visit all the others


@dataclass(frozen=True)
class Request:
    command: Command
    parts: Collection[str]  # the sections to act on, and `verify`
    check_mode: bool = False
    force: bool = False
    output: str | None = None
    strict: bool = False  # the run fails unless its verdict is `ready`

    @property
    def only_verifies(self) -> bool:
        return self.command in ("verify", "rehearse")


@dataclass(frozen=True)
class Run:
    request: Request
    folder: Path  # for the output
    findings: tuple[Finding, ...]  # made on paper
    info: RunInfo
    cluster: Cluster | None = None  # None when the input does not even say which cluster it is
    input_is_sound: bool = False
    hosts: frozenset[str] = frozenset()  # of the inventory
    comparisons: tuple[Job, ...] = ()  # in the order of applying
    left_behind: tuple[Finding, ...] = ()  # faults of a teardown that do not stop the rest of it
    record: Record = field(default_factory=empty_record)  # as earlier runs left it
    token: str = field(default_factory=lambda: secrets.token_hex(6))  # names this run's listeners on the nodes

    @property
    def present(self) -> bool:
        return self.request.command != "teardown"


class Start(NamedTuple):
    info: RunInfo
    invalidated: dict[Path, str]  # the reports that were replaced on a guess, by their paths


def start(request: Request, source: object, here: Path) -> Start:
    """Invalidate the last run's reports, as far as they can be found before the description is read."""
    description = str((here / Path(source).expanduser()).absolute()) if isinstance(source, (str, Path)) else None
    info = start_of_run(description)
    folders = _earlier_folders(request, here, info, cluster_is_unknown=False)
    copies = {} if request.output else invalidation.copies_of_reports(folders)
    _invalidate(folders, request, info)
    return Start(info, copies)


def _earlier_folders(request: Request, here: Path, info: RunInfo, *, cluster_is_unknown: bool) -> list[Path]:
    if request.output:
        return [_output_folder(request, here, "")]
    return invalidation.folders_with_reports_of(info["description"], here, or_unknown=cluster_is_unknown)


def _invalidate(folders: Sequence[Path], request: Request, info: RunInfo) -> None:
    for folder in folders:
        with suppress(OSError):  # the run reports that when it writes its own files
            invalidation.invalidate(folder, request.command, request.check_mode, info)


def refused(request: Request, here: Path, started: Start, *findings: Finding) -> Run:
    """Return a run whose input does not even say which cluster it is for."""
    _invalidate(_earlier_folders(request, here, started.info, cluster_is_unknown=True), request, started.info)
    return Run(request, _output_folder(request, here, "_unnamed"), findings, started.info)


def begin(
    request: Request,
    started: Start,
    source: object,
    here: Path,
    inventory: Inventory,
    vault: Vault,
    refusals: Sequence[Finding],
) -> Run:
    """Read the description, write plan.json, and choose what to compare."""
    plan, findings = read_plan(source, here, inventory, vault)
    if plan is None:
        return refused(request, here, started, *findings, *refusals)
    if request.command == "teardown":
        findings = list(_for_teardown(findings))
    findings += refusals
    folder, hosts = _output_folder(request, here, plan.cluster.domain), inventory.names | {"localhost"}
    info, record = started.info, empty_record()
    invalidation.restore(started.invalidated, except_in=folder)
    try:
        invalidation.invalidate(folder, request.command, request.check_mode, info)
        output.write_plan(folder, plan)
        if request.command in ("provision", "teardown"):
            record = read_record(folder, plan.cluster)
    except OSError as error:
        findings.append(output.unwritable(folder, error))
    except FindingError as refusal:
        findings.append(refusal.finding)
    run = Run(request, folder, tuple(findings), info, plan.cluster, not has_errors(findings), hosts, record=record)
    if not run.input_is_sound or request.command not in ("provision", "teardown"):
        return run
    chosen = select(plan, request.parts, hosts, present=run.present)
    return replace(
        run,
        findings=(*findings, *chosen.findings),
        comparisons=tuple(chosen.jobs),
        left_behind=tuple(chosen.left_behind),
    )


def hosts_to_visit(run: Run) -> list[str]:
    """Those that may get work. A playbook's play has them, so that Ansible gives each a fork."""
    hosts = [job.host for job in run.comparisons]
    if run.cluster and "verify" in run.request.parts:
        nodes = sample([node for node in run.cluster.members if node.host in run.hosts], VISITORS)
        hosts += [
            run.cluster.probe_host or "",
            run.cluster.installer_host or "",
            *run.cluster.sections["load_balancer"].hosts,
        ]
        hosts += [node.host for node in nodes]
    return [host for host in dict.fromkeys(hosts) if host in run.hosts]


def _output_folder(request: Request, here: Path, name: str) -> Path:
    return here / (Path(request.output).expanduser() if request.output else Path(invalidation.DEFAULT_OUTPUT, name))


def _for_teardown(findings: Sequence[Finding]) -> Iterator[Finding]:
    """Keep the errors in what a teardown needs, and warn of other input that could not be read. Drop the rest."""
    for finding in findings:
        if finding.status != "fail":
            continue
        if finding.key.partition(".")[0] in NEEDED_FOR_TEARDOWN:
            yield finding
        elif finding.code.startswith(("input.", "node.")):
            yield rewritten(finding, status="warn")

"""Starts a run: invalidates the last reports, reads the description, writes plan.json and chooses the comparisons."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...module_utils._core.findings import CheckClass, Finding, FindingError, has_errors
from .._description.files import Vault
from .._description.readers.inventory import Inventory
from .._plan.offline import read_plan
from .._provider_specs.registry import SECTIONS
from .._report import output
from .._report.run_info import start_of_run
from .._verify.sampling import sample
from . import invalidation
from .record import empty_record, read_record
from .run import Run, RunRequest
from .selection import select_jobs

KEYS_FOR_TEARDOWN = ("name", "base_domain", "platform", "assisted", *SECTIONS)
NODES_IN_A_VERIFYING_PLAY = 12  # their forks run the batches of all other nodes too


class RunStarter:
    """Makes a `Run`. Call `invalidate_earlier_reports` first, so that no later failure leaves an old report behind."""

    def __init__(self, request: RunRequest, source: object, working_folder: Path) -> None:
        """Take the description from `source`, which is a path or a mapping."""
        self.request = request
        self.source = source
        self.working_folder = working_folder
        is_path = isinstance(source, (str, Path))
        self.info = start_of_run(str((working_folder / Path(str(source)).expanduser()).absolute()) if is_path else None)
        self._reports_replaced_on_a_guess: dict[Path, str] = {}

    def invalidate_earlier_reports(self) -> None:
        """Invalidate the last run's reports, as far as they can be found before the description is read."""
        folders = self._earlier_folders(cluster_is_unknown=False)
        if not self.request.output:
            self._reports_replaced_on_a_guess = invalidation.copies_of_reports(folders)
        self._invalidate(folders)

    def without_cluster(self, errors: Sequence[Finding]) -> Run:
        """Return a failed run, whose input does not even say which cluster it is for."""
        self._invalidate(self._earlier_folders(cluster_is_unknown=True))
        return Run(self.request, self._output_folder("_unnamed"), tuple(errors), self.info)

    def begin(self, inventory: Inventory, vault: Vault, earlier_errors: Sequence[Finding]) -> Run:
        """Read the description, write plan.json, and choose what to compare."""
        request = self.request
        plan, findings = read_plan(self.source, self.working_folder, inventory, vault)
        if plan is None:
            return self.without_cluster([*findings, *earlier_errors])
        if request.command == "teardown":
            findings = list(_as_they_count_in_a_teardown(findings))
        findings += earlier_errors
        folder = self._output_folder(plan.cluster.domain)
        record = empty_record()
        invalidation.restore(self._reports_replaced_on_a_guess, except_in=folder)
        try:
            invalidation.invalidate(folder, request, self.info)
            output.write_plan(folder, plan)
            if request.is_provision_or_teardown:
                record = read_record(folder, plan.cluster)
            else:
                with suppress(FindingError):  # a damaged record stops only the runs that write
                    record["requested_records"] = read_record(folder, plan.cluster)["requested_records"]
        except OSError as error:
            findings.append(output.not_writable(folder, error))
        except FindingError as error:
            findings.append(error.finding)
        run = Run(
            request,
            folder,
            tuple(findings),
            self.info,
            plan.cluster,
            input_is_sound=not has_errors(findings),
            hosts=inventory.names | {"localhost"},
            record=record,
        )
        if not run.input_is_sound or not request.is_provision_or_teardown:
            return run
        selection = select_jobs(plan, request.parts, run.hosts, present=run.present)
        return replace(
            run,
            findings=(*findings, *selection.findings),
            comparisons=tuple(selection.jobs),
            left_behind=tuple(selection.left_behind),
        )

    def _output_folder(self, cluster_name: str) -> Path:
        if self.request.output:
            return self.working_folder / Path(self.request.output).expanduser()
        return self.working_folder / invalidation.DEFAULT_OUTPUT / cluster_name

    def _earlier_folders(self, *, cluster_is_unknown: bool) -> list[Path]:
        if self.request.output:
            return [self._output_folder("")]
        description = self.info["description"]
        return invalidation.folders_with_reports_of(description, self.working_folder, or_unknown=cluster_is_unknown)

    def _invalidate(self, folders: Sequence[Path]) -> None:
        for folder in folders:
            with suppress(OSError):  # the run reports that when it writes its own files
                invalidation.invalidate(folder, self.request, self.info)


def hosts_with_work(run: Run) -> list[str]:
    """Return the hosts that may get jobs. A playbook puts them in its play, so that Ansible gives each a fork."""
    hosts = [job.host for job in run.comparisons]
    cluster = run.cluster
    if cluster and "verify" in run.request.parts:
        hosts += [cluster.probe_host or "", cluster.installer_host or "", *cluster.sections["load_balancer"].hosts]
        nodes = [node for node in cluster.members if node.host in run.hosts]
        hosts += [node.host for node in sample(nodes, NODES_IN_A_VERIFYING_PLAY)]
    return [host for host in dict.fromkeys(hosts) if host in run.hosts]


def _as_they_count_in_a_teardown(findings: Sequence[Finding]) -> Iterator[Finding]:
    """Keep the errors in what a teardown needs, and warn of other input that could not be read. Drop the rest."""
    for finding in findings:
        if finding.status != "fail":
            continue
        if finding.key.partition(".")[0] in KEYS_FOR_TEARDOWN:
            yield finding
        elif finding.code.startswith(("input.", "node.")):
            yield replace(finding, check=replace(finding.check, check_class=CheckClass.ADVICE))

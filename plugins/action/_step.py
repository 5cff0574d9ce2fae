"""Does a run's steps on the controller: begin, advance to the next wave that needs hosts, and report."""

from __future__ import annotations

import json
from pathlib import Path

from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.utils.display import Display

from ..module_utils._core.checks import engine
from ..module_utils._core.findings import Finding
from ..module_utils._core.ownership import short_hash
from ..plugin_utils._ansible_internals import TaskResult
from ..plugin_utils._description.locating import located
from ..plugin_utils._description.readers.inventory import Inventory
from ..plugin_utils._engine import tags
from ..plugin_utils._engine.dispatch import Assignment, PlayHosts, TaskChanges, advance
from ..plugin_utils._engine.ending import finish
from ..plugin_utils._engine.run import Run, RunRequest
from ..plugin_utils._engine.starting import RunStarter, hosts_with_work
from ..plugin_utils._engine.task import RunTask
from ..plugin_utils._report.summary import run_result, summary

OUT_OF_STEP_STRATEGIES = ("free", "host_pinned")  # under these, `run_once` has no effect


class ActionModule(RunTask):
    def act(self) -> TaskResult:
        steps = {"begin": self._begin, "advance": self._advance, "report": self._report}
        return steps[self.arguments["step"]]()

    @property
    def _caller(self) -> str:
        """Return the host of the play for which Ansible runs this task."""
        return str(self.variables["inventory_hostname"])

    @property
    def _hosts_move_in_step(self) -> bool:
        return not self.play_strategy.endswith(OUT_OF_STEP_STRATEGIES)

    @property
    def _play_hosts(self) -> list[str]:
        """Return the hosts of the play that get this task's result."""
        if self._hosts_move_in_step:
            return [str(host) for host in self.variables["ansible_play_batch"]]
        return [self._caller]

    def _begin(self) -> TaskResult:
        """Start a run, or join the one that other hosts of the play have started."""
        errors: list[Finding] = []
        source = self.evaluated("day0_cluster", errors)
        request = self._read_request(errors)
        if self.arguments.get("is_playbook"):
            self._check_playbook_options(request, errors)
        if request.command != "plan":
            errors += self.unusable_credentials()
        purpose = [self.play_id, request.command, request.parts, request.check_mode, source]
        journal = self.runs.join(
            short_hash(json.dumps(purpose, default=str), 32),
            self._caller,
            self._play_hosts,
            lambda: self._new_run(request, source, errors),
        )
        return {"in_step": self._hosts_move_in_step, "hosts": hosts_with_work(journal.run)}

    def _read_request(self, errors: list[Finding]) -> RunRequest:
        command, parts = self.arguments["command"], self.arguments["parts"]
        output = self.evaluated("day0_output", errors)
        force = self.evaluated("day0_force", errors)
        strict = self.evaluated("day0_strict", errors)
        request = RunRequest(
            command=command,
            parts=tuple(str(part) for part in parts if self._is_chosen(part)),
            check_mode=self.check_mode,
            force=boolean(force or False, strict=False),
            output=str(output) if output else None,
            strict="verify" in parts and _is_strict(strict, command, errors),
        )
        if request.strict and "verify" not in request.parts:
            errors.append(engine.STRICT_WITHOUT_VERIFY.about("day0_strict"))
        return request

    def _is_chosen(self, part: str) -> bool:
        """Return True if the run includes this part. In a playbook, Ansible's tags decide that by the part's name."""
        if not self.arguments.get("is_playbook") or self.arguments["command"] in ("verify", "rehearse"):
            return True
        return tags.is_selected(part, self.play_tags, self.variables)

    def _check_playbook_options(self, request: RunRequest, errors: list[Finding]) -> None:
        """Add an error for each option that a playbook would otherwise ignore."""
        if request.is_provision_or_teardown:
            errors += tags.unknown_tags(request.command, self.arguments["parts"], self.variables)
        if request.command == "provision" and self.evaluated("day0_state", errors) == "absent":
            errors.append(engine.STATE_IN_PLAYBOOK.about("day0_state"))
        if self.variables.get("ansible_limit"):
            errors.append(engine.LIMIT_GIVEN.about("--limit"))

    def _new_run(self, request: RunRequest, source: object, errors: list[Finding]) -> Run:
        starter = RunStarter(request, located(source, self.variables), Path.cwd())
        starter.invalidate_earlier_reports()
        if source is None and errors:
            return starter.without_cluster(errors)
        try:
            return starter.begin(Inventory.of_play(self.variables), self.vault, errors)
        except AnsibleError as error:
            return starter.without_cluster([self.not_evaluated("the inventory", error)])

    def _advance(self) -> TaskResult:
        """Run the controller's jobs until a wave needs hosts, and return that wave's batches."""
        journal, hostvars = self.runs.current(self._caller), self.variables["hostvars"]
        play_hosts = PlayHosts(self._caller, self._play_hosts, lambda host: "ansible_connection" in hostvars[host])
        changes = TaskChanges(self.check_mode)
        assignment = Assignment("", {})
        with journal.exclusive_lock():
            if journal.run_result is None:
                assignment = advance(journal, self.controller, play_hosts, changes)
        return {
            **self.task_result(changes),
            "title": assignment.title,
            "batches": assignment.batches,
            "is_for_the_caller": list(assignment.batches) == [self._caller],
        }

    def _report(self) -> TaskResult:
        """Write the reports and print the summary, once. Hosts of the play that come later get the same result."""
        journal = self.runs.current(self._caller)
        with journal.exclusive_lock():
            if journal.run_result is None:
                report, files = finish(journal.state(), journal.diff_of)
                Display().display(f"\n{summary(report, files)}\n")
                journal.close(run_result(report, journal.run.folder))
        name = journal.run.cluster.domain if journal.run.cluster else "_unnamed"
        # The module `set_stats` returns the same. The keys `outcome` and `day0_results` are public.
        stats = {"data": {"day0_results": {name: journal.run_result}}, "per_host": False, "aggregate": True}
        return {"cluster": name, "outcome": journal.run_result, "ansible_stats": stats}


def _is_strict(given: object, command: str, errors: list[Finding]) -> bool:
    """Read `day0_strict`. A rehearsal is the gate before an install, so it is strict by default."""
    if given is None or given == "":
        return command == "rehearse"
    try:
        return bool(boolean(given))
    except TypeError:
        errors.append(engine.NOT_A_BOOLEAN.about("day0_strict"))
        return True

"""Runs one host's batch of jobs, and stores their results in the run's journal."""

from __future__ import annotations

import shlex
import time
from contextlib import suppress
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.utils.display import Display

from ..module_utils._core.results import Result
from ..module_utils._probes.shell import SHELL_PROBES, Shell
from ..plugin_utils._ansible_internals import TaskResult
from ..plugin_utils._engine import contact
from ..plugin_utils._engine.dispatch import TaskChanges
from ..plugin_utils._engine.journal import HostBatch, Journal, locked
from ..plugin_utils._engine.progress import showing_progress
from ..plugin_utils._engine.task import RunTask
from ..plugin_utils._jobs.job import CONTROLLER, Job, JobResult, job_result


class ActionModule(RunTask):
    def act(self) -> TaskResult:
        if not self.arguments["file"]:  # the loop has this one item, because an empty loop shows as a skipped task
            return {}
        path = Path(self.arguments["file"])
        journal = Journal(path.parent)
        self.discovered_facts: TaskResult = {}  # the host's Python, for Ansible to remember
        with journal.shared_lock(), locked(path):
            batch = journal.read_batch(path)
            if journal.has_result(batch.jobs[0]) or journal.is_halted:
                return {"skipped": True, "msg": "This batch is done already, or an earlier write has failed."}
            if batch.host == CONTROLLER:
                results = self.controller().run_jobs(batch.jobs, journal.state())
            else:
                results = self._run_on_host(batch)
            journal.add_results(results)
        changes = TaskChanges(self.check_mode)
        changes.add(results)
        return {**self.task_result(changes), **self.discovered_facts}

    def _run_on_host(self, batch: HostBatch) -> dict[Job, JobResult]:
        started = time.time()
        try:
            self._require_right_machine(batch.host)
            with showing_progress(", ".join(map(str, batch.jobs)), Display().display):
                results = self._run_batch_module(batch)
        except contact.HostNotReachedError as error:
            return {job: error.result_for(job, started) for job in batch.jobs}
        # After a failed write, a batch has fewer results than jobs.
        pairs = zip(batch.jobs, results, strict=False)
        return {job: job_result(result, "made", started, time.time()) for job, result in pairs}

    def _require_right_machine(self, host: str) -> None:
        host_variables = self.variables["hostvars"][host]
        contact.require_right_machine(host, self.transport, self.play_variables(), host_variables, self.extra_variables)

    def _run_batch_module(self, batch: HostBatch) -> list[Result]:
        """Run the module `_batch`. If that fails, try the probes without Python, and then without root."""
        try:
            returned = self.run_module("day0.network._batch", {"host": batch.host, "jobs": batch.module_jobs})
        except AnsibleConnectionFailure as error:
            raise contact.module_did_not_run(self._reason_for(error), is_unreachable=True) from None
        except AnsibleError as error:
            returned = {"msg": self._reason_for(error)}
        if "batch_results" in returned:
            if "ansible_facts" in returned:
                self.discovered_facts = {"ansible_facts": returned["ansible_facts"]}
            return list(returned["batch_results"])
        if all(job["name"] in SHELL_PROBES for job in batch.module_jobs):
            shell = Shell(self._run_script)
            if shell.works():
                return [SHELL_PROBES[job["name"]](shell, job["arguments"]) for job in batch.module_jobs]
        if batch.jobs[0].is_probe and self.uses_become:
            self.turn_become_off()  # most probes work without root
            return self._run_batch_module(batch)
        reason = str(returned.get("module_stderr") or returned.get("msg"))
        raise contact.module_did_not_run(reason, is_unreachable=False)

    def _reason_for(self, error: AnsibleError) -> str:
        """Return the text of an error from Ansible.

        If ssh is ending while the module is piped to it, Ansible loses what ssh said. So connect again, with no input.
        """
        if isinstance(error.__context__, BrokenPipeError):
            try:
                self.run_command("true", become=False)
            except AnsibleConnectionFailure as second_error:
                return str(second_error)
        return str(error)

    def _run_script(self, script: str) -> str:
        """Run a script on a node that has no Python, and return its output, which is empty if it could not run."""
        with suppress(AnsibleError):
            return self.run_command(f"bash -c {shlex.quote(script)}")
        return ""

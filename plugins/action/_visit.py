"""Makes one stop: all of one wave's jobs for one host."""

from __future__ import annotations

import shlex
import time
from contextlib import suppress
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.utils.display import Display

from ..module_utils._core.results import Result
from ..plugin_utils._engine.contact import NotReached, did_not_run, require_right_machine
from ..plugin_utils._engine.dispatch import Shown
from ..plugin_utils._engine.journal import Journal, Stop, locked
from ..plugin_utils._engine.progress import announced
from ..plugin_utils._engine.task import RunTask, TaskResult
from ..plugin_utils._jobs.job import Answer, Contact, Job, job_result
from ..plugin_utils._verify.shell import BY_SHELL, Shell


class ActionModule(RunTask):
    def act(self) -> TaskResult:
        if not self._task.args["stop"]:  # an empty loop would show as a skipped task
            return {}
        path = Path(self._task.args["stop"])
        journal, shown = Journal(path.parent), Shown()
        self.discovered: TaskResult = {}  # the host's Python, for Ansible to remember
        with journal.visiting(), locked(path):
            stop = journal.read_stop(path)
            if journal.is_answered(stop["jobs"][0]) or journal.is_halted:
                return {"skipped": True, "msg": "it is done already, or an earlier write has failed"}
            answers = (
                self._on_host(stop) if stop["errands"] else self.controller().answer(stop["jobs"], journal.state())
            )
            journal.record(answers)
        shown.add(answers.items(), bool(self._task.check_mode))
        return {**self.task_result(shown), **self.discovered}

    def _on_host(self, stop: Stop) -> dict[Job, Answer]:
        jobs, started = stop["jobs"], time.time()
        contact: Contact = "made"
        try:
            self._require_right_machine(jobs[0].host)
            with announced(", ".join(map(str, jobs)), Display().display):
                results = self._run_errands(jobs[0].host, stop)
        except NotReached as failure:
            contact, results = failure.contact, [failure.result_for(job) for job in jobs]
        answers = (job_result(result, contact, started, time.time()) for result in results)
        return dict(zip(jobs, answers, strict=False))

    def _require_right_machine(self, host: str) -> None:
        manager = self._task.get_variable_manager()
        of_the_play = manager.get_vars(play=self._task.get_play(), task=self._task)
        own = self.variables["hostvars"][host]
        require_right_machine(host, self._connection.transport, of_the_play, own, manager.extra_vars)

    def _run_errands(self, host: str, stop: Stop) -> list[Result]:
        is_unreachable = False
        try:
            arguments = {"host": host, "errands": stop["errands"]}
            answer = self._execute_module("day0.network._visit", arguments, task_vars=self.variables)
        except AnsibleError as error:
            answer, is_unreachable = {"msg": self._reason_for(error)}, isinstance(error, AnsibleConnectionFailure)
        if "answers" in answer:
            self.discovered = {"ansible_facts": answer["ansible_facts"]} if "ansible_facts" in answer else {}
            return list(answer["answers"])
        if not is_unreachable and all(errand["name"] in BY_SHELL for errand in stop["errands"]):
            shell = Shell(self._run_script)
            if shell.works():
                return [BY_SHELL[errand["name"]](shell, errand["arguments"]) for errand in stop["errands"]]
        if stop["jobs"][0].is_probe and self._connection.become and not is_unreachable:
            self._connection.set_become_plugin(None)  # type: ignore[arg-type]  # most probes work without root
            return self._run_errands(host, stop)
        raise did_not_run(str(answer.get("module_stderr") or answer.get("msg")), is_unreachable=is_unreachable)

    def _reason_for(self, error: AnsibleError) -> str:
        """If ssh is ending as the module is piped to it, Ansible loses what ssh said. So ask again, with no input."""
        if isinstance(error.__context__, BrokenPipeError):
            try:
                self._low_level_execute_command("true", sudoable=False)
            except AnsibleConnectionFailure as again:
                return str(again)
        return str(error)

    def _run_script(self, script: str) -> str:
        """For a node without Python."""
        with suppress(AnsibleError):
            return str(self._low_level_execute_command(f"bash -c {shlex.quote(script)}")["stdout"])
        return ""

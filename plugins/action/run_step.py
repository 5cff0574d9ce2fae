"""Carries a Run through the tasks in playbooks/tasks. Between them it rests in Ansible's temporary folder."""

from __future__ import annotations

import os
import pickle
import tempfile
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils.findings import fault
from ..plugin_utils.description.readers.inventory import Inventory
from ..plugin_utils.reporting.summary import outcome, summary
from ..plugin_utils.running import controller
from ..plugin_utils.running.arguments import Arguments
from ..plugin_utils.running.progress import announced
from ..plugin_utils.running.run import Result, Run
from ..plugin_utils.running.wiring import Target

display = Display()


class ActionModule(ActionBase):
    _requires_connection = False

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.default_connection = self._task.connection  # by `run`, Ansible may have replaced it with this host's

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        self.variables, self.options = task_vars or {}, self._task.args
        journal = self.options.get("journal")
        # Only this process tree writes the journal, in a folder that only this user can enter.
        run = pickle.loads(Path(journal).read_bytes()) if journal else self._new_run()
        try:
            result: Result = getattr(self, f"_{self.options['step']}")(run)
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        if not journal:
            descriptor, journal = tempfile.mkstemp(prefix="day0-", dir=constants.DEFAULT_LOCAL_TMP)  # type: ignore[attr-defined]
            os.close(descriptor)
        Path(journal).write_bytes(pickle.dumps(run))
        return {"changed": False, "journal": journal, **result}

    def _new_run(self) -> Run:
        force = boolean(self.options.get("force", False), strict=False)
        return Run(str(self.options["command"]), bool(self._task.check_mode), force)

    def _plan(self, run: Run) -> Result:
        run.start(self.options.get("cluster"), Path.cwd(), Inventory.of_play(self.variables), self._output_folder())
        if self.options.get("limit"):
            message = "this playbook acts on the hosts that the description names, so a limit would be ignored"
            run.findings.append(fault("input.limit", "--limit", message, "remove it; use --tags to choose sections"))
            run.targets.clear()
        return {"connection": self.default_connection}

    def _output_folder(self) -> str | None:
        return str(self.options["output"]) if self.options.get("output") else None

    def _choose(self, run: Run) -> Result:
        run.chosen.add(str(self.options["section"]))
        return {}

    def _select(self, run: Run) -> Result:
        return {"targets": _listed(run.select())}

    def _compare(self, run: Run) -> Result:
        result = run.compare(self._target(), self._execute, self._credentials())
        return _shown(result, self._task.diff) if run.check_mode else _shown(result | {"changed": False}, False)

    def _decide(self, run: Run) -> Result:
        return {"targets": _listed(run.decide())}

    def _apply(self, run: Run) -> Result:
        result = run.apply(self._target(), self._execute, self._credentials())
        return _shown(result, self._task.diff) if result else {"skipped": True, "msg": "an earlier step failed"}

    def _next_probes(self, run: Run) -> Result:
        return {"targets": _listed(run.next_probes())}

    def _probe(self, run: Run) -> Result:
        run.probe(self._target(), self._execute, self._credentials())
        return {}

    def _report(self, run: Run) -> Result:
        if not self.options.get("journal"):
            run.folder = Path.cwd() / (self._output_folder() or run.folder)
        report = run.finish()
        display.display(f"\n{summary(report, run.files)}\n")
        return {"cluster": report["cluster"] or "_unnamed", "outcome": outcome(report, run.folder)}

    def _target(self) -> Target:
        target = self.options["target"]
        texts = {key: str(target[key]) for key in ("section", "module", "host", "job")}
        return Target(**texts, only_looks=bool(target["only_looks"]))

    def _credentials(self) -> dict[str, dict[str, str]]:
        """Read here, and never passed as a task's argument, so that no verbosity shows them."""
        given = self._templar.template(self.variables.get("day0_credentials") or {})
        if not isinstance(given, dict) or not all(isinstance(entry, dict) for entry in given.values()):
            raise AnsibleError(
                "day0_credentials must map each provider's name to a mapping, such as rfc2136: {key_name: ...}"
            )
        return {str(name): {str(key): str(value) for key, value in entry.items()} for name, entry in given.items()}

    def _execute(self, target: Target, arguments: Arguments, check_mode: bool) -> Result:
        with announced(str(target), display.display) as waiting_for:
            if target.host:
                return self._on_host(target, arguments, check_mode)
            environment: dict[str, Any] = {}
            self._compute_environment_string(environment)
            os.environ.update({str(name): str(value) for name, value in environment.items()})
            return controller.call(target.module, arguments, check_mode, waiting_for)

    def _on_host(self, target: Target, arguments: Arguments, check_mode: bool) -> Result:
        if self._connection.transport == "local" and not self._is_meant_locally(target.host):
            message = "the play's local connection would do this host's work on the controller"
            fix = "give the host `ansible_connection` in the inventory: `ssh`, or `local` if it is the controller"
            return controller.failure(fault(f"{target.section}.host", target.host, message, fix))
        self._task.check_mode = check_mode
        given = {key: value for key, value in arguments.items() if value is not None}
        try:
            result: Result = self._execute_module(f"day0.network.{target.module}", given, task_vars=self.variables)
        except AnsibleError as error:
            result = {"msg": str(error), "unreachable": isinstance(error, AnsibleConnectionFailure)}
        if "findings" in result:
            return result
        if target.job and self._connection.become and not result.get("unreachable"):
            self._connection.set_become_plugin(None)  # type: ignore[arg-type]  # most probes work without root
            return self._on_host(target, arguments, check_mode)
        reason = " ".join(str(result.get("module_stderr") or result.get("msg")).split())[-400:]
        fix = "check that Ansible can log in there, become root and run Python 3.9 or later"
        return controller.failure(
            fault(f"{target.section}.host", target.host, f"the module did not run: {reason}", fix)
        )

    def _is_meant_locally(self, host: str) -> bool:
        own = self.variables["hostvars"][host]
        return "ansible_connection" in own or controller.has_address(str(own.get("ansible_host", host)))


def _listed(targets: list[Target]) -> list[dict[str, Any]]:
    return [{**target._asdict(), "label": str(target)} for target in targets]


def _shown(result: Result, with_diff: bool) -> Result:
    keys = ("changed", "ansible_facts", "diff") if with_diff else ("changed", "ansible_facts")
    return {key: result[key] for key in keys if key in result}

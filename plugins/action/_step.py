"""A run's steps on the controller: begin, advance to the next wave with hosts, and report."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.utils.display import Display

from ..module_utils._core.findings import Finding, fault
from ..module_utils._core.ownership import short_hash
from ..plugin_utils._description.files import vault_of
from ..plugin_utils._description.locating import located
from ..plugin_utils._description.readers.inventory import Inventory
from ..plugin_utils._engine import tags
from ..plugin_utils._engine.dispatch import Shown, Workers, advance
from ..plugin_utils._engine.ending import finish
from ..plugin_utils._engine.run import Request, Run, begin, hosts_to_visit, refused, start
from ..plugin_utils._engine.task import RunTask, TaskResult
from ..plugin_utils._report.report import STRICT
from ..plugin_utils._report.summary import outcome, summary

OUT_OF_STEP = ("free", "host_pinned")  # strategies under which `run_once` has no effect


class ActionModule(RunTask):
    def act(self) -> TaskResult:
        steps = {"begin": self._begin, "advance": self._advance, "report": self._report}
        return steps[self._task.args["step"]]()

    @property
    def _caller(self) -> str:
        return str(self.variables["inventory_hostname"])

    @property
    def _play(self) -> Any:
        return self._task.get_play()

    @property
    def _in_step(self) -> bool:
        return not str(self._play.strategy).endswith(OUT_OF_STEP)

    @property
    def _batch(self) -> list[str]:
        """The hosts that this task speaks for."""
        return list(map(str, self.variables["ansible_play_batch"])) if self._in_step else [self._caller]

    def _begin(self) -> TaskResult:
        arguments, problems = self._task.args, list[Finding]()
        names = ("cluster", "output", "force", "strict")
        source, output, force, strict = (self.evaluated(f"day0_{name}", problems) for name in names)
        command = arguments["command"]
        request = Request(
            command=command,
            parts=tuple(str(part) for part in arguments["parts"] if self._is_chosen(part)),
            check_mode=bool(self._task.check_mode),
            force=boolean(force or False, strict=False),
            output=str(output) if output else None,
            strict="verify" in arguments["parts"] and _is_strict(strict, command, problems),
        )
        if request.strict and "verify" not in request.parts:
            message = "day0_strict asks for the verdict `ready`, and the tags leave out the verification"
            problems.append(fault(STRICT, "day0_strict", message, "select the tag `verify` too, or remove day0_strict"))
        if arguments.get("is_playbook") and command in ("provision", "teardown"):
            problems += tags.unknown_tags(command, arguments["parts"], self.variables)
        if (
            arguments.get("is_playbook")
            and command == "provision"
            and self.evaluated("day0_state", problems) == "absent"
        ):
            message = "day0_state is for the roles, and this playbook would create what `absent` asks to remove"
            problems.append(fault("input.value", "day0_state", message, "run day0.network.teardown instead"))
        if request.command != "plan":
            problems += self.unusable_credentials()
        if arguments.get("is_playbook") and self.variables.get("ansible_limit"):
            message = "this playbook acts on the hosts that the description names, so a limit would be ignored"
            problems.append(fault("input.limit", "--limit", message, "remove it; use --tags to choose sections"))

        def new_run() -> Run:
            here, description = Path.cwd(), located(source, self.variables)
            started = start(request, description, here)
            if source is None and problems:
                return refused(request, here, started, *problems)
            try:
                inventory, vault = Inventory.of_play(self.variables), vault_of(self._loader)
                return begin(request, started, description, here, inventory, vault, problems)
            except AnsibleError as error:
                return refused(request, here, started, self.not_evaluated("the inventory", error))

        purpose = [self._play._uuid, request.command, request.parts, request.check_mode, source]
        journal = self.runs.join(short_hash(json.dumps(purpose, default=str), 32), self._caller, self._batch, new_run)
        return {"in_step": self._in_step, "hosts": hosts_to_visit(journal.run)}

    def _is_chosen(self, part: str) -> bool:
        """In a playbook, as if a task had the part's name for its tag."""
        if not self._task.args.get("is_playbook") or self._task.args["command"] in ("verify", "rehearse"):
            return True
        tags = {part, "all", "tagged", *self._play.tags}
        is_asked_for = "always" in tags or not tags.isdisjoint(self.variables["ansible_run_tags"])
        return is_asked_for and tags.isdisjoint(self.variables["ansible_skip_tags"])

    def _advance(self) -> TaskResult:
        journal, shown, hostvars = self.runs.current(self._caller), Shown(), self.variables["hostvars"]
        workers = Workers(self._caller, self._batch, lambda host: "ansible_connection" in hostvars[host])
        with journal.alone():
            title, shares = ("", {}) if journal.outcome else advance(journal, self.controller, workers, shown)
        return {
            **self.task_result(shown),
            "title": title,
            "shares": shares,
            "is_for_the_caller": list(shares) == [self._caller],
        }

    def _report(self) -> TaskResult:
        """Hosts that come later get the same outcome."""
        journal = self.runs.current(self._caller)
        with journal.alone():
            if journal.outcome is None:
                report, files = finish(journal.state(), journal.diff_of)
                Display().display(f"\n{summary(report, files)}\n")
                journal.close(outcome(report, journal.run.folder))
        name = journal.run.cluster.domain if journal.run.cluster else "_unnamed"
        as_by_set_stats = {"data": {"day0_results": {name: journal.outcome}}, "per_host": False, "aggregate": True}
        return {"cluster": name, "outcome": journal.outcome, "ansible_stats": as_by_set_stats}


def _is_strict(given: object, command: str, problems: list[Finding]) -> bool:
    """Read `day0_strict`. A rehearsal is the gate before an install, so it is strict by default."""
    if given is None or given == "":
        return command == "rehearse"
    try:
        return bool(boolean(given))
    except TypeError:
        problems.append(fault("input.value", "day0_strict", "it is neither true nor false", "write `true` or `false`"))
        return True

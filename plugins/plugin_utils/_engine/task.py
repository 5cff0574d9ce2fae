"""What the private actions have in common."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.utils.display import Display

from ...module_utils._core.findings import Finding, fault
from .._ansible_internals import AnsibleAction
from .._ansible_internals import TaskResult as TaskResult
from .controller import Controller, Credentials
from .dispatch import Shown
from .joining import Runs



def _plain(value: object) -> object:
    """Without Ansible's wrappers. A list of mappings holds the logins of several servers."""
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items() if inner is not None}
    return list(map(_plain, value)) if isinstance(value, list) else str(value)


class RunTask(AnsibleAction):
    @property
    def runs(self) -> Runs:
        return Runs(Path(constants.DEFAULT_LOCAL_TMP, "day0"))  # type: ignore[attr-defined]

    def variable(self, name: str) -> Any:
        return self._templar.template(self.variables[name]) if self.variables.get(name) is not None else None

    def evaluated(self, name: str, problems: list[Finding]) -> object:
        try:
            return self.variable(name)
        except AnsibleError as error:
            problems.append(self.not_evaluated(name, error))
            return None

    def unusable_credentials(self) -> list[Finding]:
        problems: list[Finding] = []
        given = self.evaluated("day0_credentials", problems) or {}
        if not isinstance(given, dict) or not all(isinstance(entry, dict) for entry in given.values()):
            message = "it must map each provider's name to a mapping of its keys and values"
            problems.append(
                fault("platform.credentials", "day0_credentials", message, "see docs/running.md for its form")
            )
        return problems

    @staticmethod
    def not_evaluated(subject: str, error: AnsibleError) -> Finding:
        """Ansible's own message may quote the value, and with it a secret."""
        undefined = re.search(r"'\w+' is undefined", str(error))
        message = "Ansible cannot evaluate a Jinja expression in it" + (f": {undefined[0]}" if undefined else "")
        return fault("input.template", subject, message, "define what the expression uses, or write the value itself")

    def credentials(self) -> Credentials:
        """Read here, and never passed as a task's argument, so that no verbosity shows them."""
        given = self.variable("day0_credentials") or {}
        return {
            str(name): {str(key): _plain(value) for key, value in entry.items() if value is not None}
            for name, entry in given.items()
        }

    def controller(self) -> Controller:
        environment: dict[str, object] = {}
        self._compute_environment_string(environment)
        os.environ.update({str(name): str(value) for name, value in environment.items()})
        return Controller(self.credentials(), Display().display)

    def task_result(self, shown: Shown) -> TaskResult:
        return {"changed": shown.changed, "diff": shown.diff} if self._task.diff else {"changed": shown.changed}

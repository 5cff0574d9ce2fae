"""Gives the private actions the run's variables, its credentials and its journals."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.utils.display import Display

from ...module_utils._core.checks import engine
from ...module_utils._core.findings import Finding
from .._ansible_internals import AnsibleAction, TaskResult
from .controller import Controller, Credentials
from .dispatch import TaskChanges
from .joining import Runs


class RunTask(AnsibleAction):
    """The base of the actions `_step`, `_batch` and `_init`. It reads the `day0_` variables without showing secrets."""

    @property
    def runs(self) -> Runs:
        """Return the runs of this ansible-playbook command. Ansible deletes their folder when the command ends."""
        return Runs(Path(constants.DEFAULT_LOCAL_TMP, "day0"))  # type: ignore[attr-defined]

    def variable(self, name: str) -> Any:
        """Return a variable with its Jinja expressions evaluated, or None if it is not set."""
        if self.variables.get(name) is None:
            return None
        return self.template(self.variables[name])

    def evaluated(self, name: str, errors: list[Finding]) -> object:
        """Return a variable as `variable` does. If Ansible cannot evaluate it, add an error and return None."""
        try:
            return self.variable(name)
        except AnsibleError as error:
            errors.append(self.not_evaluated(name, error))
            return None

    @staticmethod
    def not_evaluated(subject: str, error: AnsibleError) -> Finding:
        """Return the error for a failed Jinja expression. Ansible's own message may quote a secret, so leave it out."""
        undefined = re.search(r"'(\w+)' is undefined", str(error))
        if undefined:
            return engine.TEMPLATE_UNDEFINED.about(subject, variable=undefined[1])
        return engine.TEMPLATE_FAILED.about(subject)

    def unusable_credentials(self) -> list[Finding]:
        """Return the errors in `day0_credentials`, if it cannot be evaluated or has the wrong shape."""
        errors: list[Finding] = []
        given = self.evaluated("day0_credentials", errors) or {}
        if not isinstance(given, dict) or not all(isinstance(login, dict) for login in given.values()):
            errors.append(engine.CREDENTIALS_SHAPE.about("day0_credentials"))
        return errors

    def credentials(self) -> Credentials:
        """Return `day0_credentials`. They are never passed as a task's argument, so that no verbosity shows them."""
        credentials: Credentials = _without_wrappers(self.variable("day0_credentials") or {})
        return credentials

    def controller(self) -> Controller:
        """Return what runs the controller's jobs. They run in this process, so it gets the task's `environment`."""
        os.environ.update(self.task_environment())
        return Controller(self.credentials(), Display().display)

    def task_result(self, changes: TaskChanges) -> TaskResult:
        """Return the changes as Ansible expects them in a task's result."""
        if self.diff_mode:
            return {"changed": changes.changed, "diff": changes.diff}
        return {"changed": changes.changed}


def _without_wrappers(value: object) -> Any:
    """Return credentials as plain mappings, lists and strings. A list holds the logins of several servers."""
    if isinstance(value, Mapping):
        return {str(key): _without_wrappers(inner) for key, inner in value.items() if inner is not None}
    if isinstance(value, list):
        return [_without_wrappers(inner) for inner in value]
    return str(value)

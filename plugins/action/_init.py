"""Writes a first description."""

from __future__ import annotations

import os

from ansible import context
from ansible.errors import AnsibleError
from ansible.utils.display import Display

from ..module_utils._core.findings import Finding, FindingError, error_text
from ..module_utils._core.unexpected import unexpected
from ..plugin_utils._description.files import vault_of
from ..plugin_utils._description.readers.inventory import Inventory
from ..plugin_utils._engine.task import RunTask, TaskResult
from ..plugin_utils._init.initialising import Surroundings, initialise
from ..plugin_utils._report.summary import printable


class ActionModule(RunTask):
    def act(self) -> TaskResult:
        problems = self.unusable_credentials()
        source, target = (self.evaluated(name, problems) for name in ("day0_from", "day0_cluster"))
        if not problems:
            problems = self._write(source, target)
        if problems:
            return {"failed": True, "msg": printable(error_text(problems).replace("\n", " "))}
        return {"changed": True}

    def _write(self, source: object, target: object) -> list[Finding]:
        inventory = Inventory.of_play(self.variables)
        around = Surroundings(inventory, vault_of(self._loader), self.credentials(), self._options_to_repeat())
        try:
            Display().display(f"\n{initialise(source, target, around, check_mode=bool(self._task.check_mode))}\n")
        except FindingError as refusal:
            return [refusal.finding]
        except AnsibleError as error:
            return [self.not_evaluated("the inventory", error)]
        except Exception as error:
            return [unexpected("init", error)]
        return []

    def _options_to_repeat(self) -> list[str]:
        """Only those that name files. Any other could hold a secret."""
        typed = context.CLIARGS
        inventories = map(str, self.variables.get("ansible_inventory_sources", ()))
        options = [
            word
            for path in inventories
            if os.path.exists(path) and path != "/etc/ansible/hosts"
            for word in ("-i", os.path.relpath(path))
        ]
        options += [word for given in typed.get("extra_vars", ()) if given.startswith("@") for word in ("-e", given)]
        options += [word for path in typed.get("vault_password_files", ()) for word in ("--vault-password-file", path)]
        return options + ["--ask-vault-pass"] * bool(typed.get("ask_vault_pass"))

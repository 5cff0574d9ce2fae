"""Runs the playbook `init`, which writes a first description."""

from __future__ import annotations

import os
from collections.abc import Mapping

from ansible import context
from ansible.errors import AnsibleError
from ansible.utils.display import Display

from ..module_utils._core.findings import Finding, FindingError, error_text
from ..module_utils._core.unexpected import unexpected
from ..plugin_utils._ansible_internals import TaskResult
from ..plugin_utils._description.readers.inventory import Inventory
from ..plugin_utils._engine.task import RunTask
from ..plugin_utils._init.playbook import InitContext, initialise
from ..plugin_utils._report.text import printable

# A platform's errors name the keys of a description, which does not exist yet.
WHERE_PLATFORM_KEYS_GO = "For `init`, the keys of `platform` go in day0_from."


class ActionModule(RunTask):
    def act(self) -> TaskResult:
        errors = self.unusable_credentials()
        source = self.evaluated("day0_from", errors)
        target = self.evaluated("day0_cluster", errors)
        if not errors:
            errors = self._write_description(source, target)
        if not errors:
            return {"changed": True}
        lines = error_text(errors).splitlines()
        if isinstance(source, Mapping) and any(error.code.startswith("platform.") for error in errors):
            lines.append(WHERE_PLATFORM_KEYS_GO)
        return {"failed": True, "msg": printable(" ".join(lines))}

    def _write_description(self, source: object, target: object) -> list[Finding]:
        """Write the file and print the summary, or return the error."""
        inventory = Inventory.of_play(self.variables)
        init_context = InitContext(inventory, self.vault, self.credentials(), self._options_to_repeat())
        try:
            summary = initialise(source, target, init_context, check_mode=self.check_mode)
        except FindingError as error:
            return [error.finding]
        except AnsibleError as error:
            return [self.not_evaluated("the inventory", error)]
        except Exception as error:
            return [unexpected("init", error)]
        Display().display(f"\n{summary}\n")
        return []

    def _options_to_repeat(self) -> list[str]:
        """Return the options of this command that name files. Any other option could hold a secret."""
        options = []
        for path in map(str, self.variables.get("ansible_inventory_sources", ())):
            if os.path.exists(path) and path != "/etc/ansible/hosts":
                options += ["-i", os.path.relpath(path)]
        for extra_variables in context.CLIARGS.get("extra_vars", ()):
            if extra_variables.startswith("@"):
                options += ["-e", extra_variables]
        for path in context.CLIARGS.get("vault_password_files", ()):
            options += ["--vault-password-file", path]
        if context.CLIARGS.get("ask_vault_pass"):
            options.append("--ask-vault-pass")
        return options

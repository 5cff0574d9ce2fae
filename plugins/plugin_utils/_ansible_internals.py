"""Holds every use of Ansible's private attributes, so that a new ansible-core needs a look at this one file only.

Ansible has no public way to do these things. Each function and method here gives one of them a public name, and has no
other logic. Nothing here changes the inventory. A unit test fails if another file uses a private attribute.
"""

from __future__ import annotations

import copy
from abc import abstractmethod
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from ansible.inventory.group import Group
from ansible.inventory.host import Host
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import VaultLib
from ansible.plugins.action import ActionBase
from ansible.plugins.inventory import BaseInventoryPlugin
from ansible.plugins.lookup import LookupBase
from ansible.vars.hostvars import HostVars

TaskResult = dict[str, object]


def vault_of(loader: DataLoader) -> VaultLib:
    """Return the vault that holds the secrets which this Ansible command was given."""
    return loader._vault


def loader_of(lookup: LookupBase) -> DataLoader | None:
    """Return the loader that Ansible gave a lookup plugin."""
    return lookup._loader


def load_options(plugin: BaseInventoryPlugin, path: str) -> None:
    """Read an inventory plugin's file, so that `get_option` returns its values."""
    plugin._read_config_data(path)


def inventory_sources(hostvars: HostVars) -> list[str]:
    """Return the inventory sources as they were given, with -i or in Ansible's configuration."""
    return list(hostvars._inventory._sources)


def parsed_inventory_sources(hostvars: HostVars) -> list[str]:
    """Return the full paths of the inventory sources that Ansible was able to parse."""
    return list(hostvars._inventory._inventory.processed_sources)


def variables_as_member(hostvars: HostVars, host_name: str, group_name: str) -> Mapping[str, Any]:
    """Return the variables that a host would have if it were also in this group, which need not exist."""
    group = hostvars._inventory.groups.get(group_name)
    if group is None:
        group = Group(group_name)
        group.depth = 1  # directly below `all`
    host = hostvars._inventory.get_host(host_name)
    member = Host(host_name)
    member.address, member.vars, member.groups = host.address, host.vars, [*host.groups, group]
    # A copy of `hostvars` that finds only this copy of the host works out its variables as Ansible always does.
    view: Any = copy.copy(hostvars)
    view._inventory = SimpleNamespace(get_host=lambda name: member)
    variables: Mapping[str, Any] = view[host_name]
    return variables


class AnsibleAction(ActionBase):
    """The base of this collection's action plugins. It gives public names to what they need of `ActionBase`.

    A subclass implements `act`, and finds the task's variables in `self.variables`.
    """

    _requires_connection = False

    @abstractmethod
    def act(self) -> TaskResult:
        """Do the task's work, and return its result. The key `changed` is False unless the result has it."""

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> TaskResult:
        super().run(tmp, task_vars)
        self.variables = task_vars or {}
        try:
            return {"changed": False, **self.act()}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    @property
    def arguments(self) -> Mapping[str, Any]:
        arguments: Mapping[str, Any] = self._task.args
        return arguments

    @property
    def check_mode(self) -> bool:
        return bool(self._task.check_mode)

    @property
    def diff_mode(self) -> bool:
        return bool(self._task.diff)

    @property
    def vault(self) -> VaultLib:
        return vault_of(self._loader)

    @property
    def play_id(self) -> str:
        return str(self._task.get_play()._uuid)

    @property
    def play_strategy(self) -> str:
        return str(self._task.get_play().strategy)

    @property
    def play_tags(self) -> list[str]:
        return list(self._task.get_play().tags)

    @property
    def extra_variables(self) -> Mapping[str, object]:
        """Return the variables that were given with -e."""
        variables: Mapping[str, object] = self._task.get_variable_manager().extra_vars
        return variables

    def play_variables(self) -> Mapping[str, object]:
        """Return the variables that this task has on every host, which include those given with -e."""
        manager = self._task.get_variable_manager()
        variables: Mapping[str, object] = manager.get_vars(play=self._task.get_play(), task=self._task)
        return variables

    def task_environment(self) -> dict[str, str]:
        """Return the value of the keyword `environment`, merged from the play down to this task."""
        environment: dict[str, object] = {}
        self._compute_environment_string(environment)
        return {str(name): str(value) for name, value in environment.items()}

    def template(self, value: Any) -> Any:
        """Evaluate the Jinja expressions in a value."""
        return self._templar.template(value)

    @property
    def transport(self) -> str:
        """Return the kind of the task's connection, such as `ssh` or `local`."""
        return str(self._connection.transport)

    @property
    def uses_become(self) -> bool:
        return bool(self._connection.become)

    def turn_become_off(self) -> None:
        """Run further modules and commands as the user who logs in."""
        self._connection.set_become_plugin(None)  # type: ignore[arg-type]

    def run_module(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """Run a module on the task's host, and return its result."""
        result: dict[str, Any] = self._execute_module(name, arguments, task_vars=self.variables)
        return result

    def run_command(self, command: str, *, become: bool = True) -> str:
        """Run a shell command on the task's host, without Python, and return its standard output."""
        return str(self._low_level_execute_command(command, sudoable=become)["stdout"])

"""One file uses Ansible's private attributes, and it leaves the inventory as it is."""

import ast

import pytest
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from ansible.vars.hostvars import HostVars
from ansible.vars.manager import VariableManager
from ansible_collections.day0.network.plugins.plugin_utils._ansible_internals import variables_as_member

from lab.shell import CHECKOUT

PUBLIC_ON_NAMED_TUPLES = {"_replace", "_asdict", "_fields", "_make"}
ON_THE_CONTROLLER = ("action", "inventory", "lookup", "plugin_utils")


def foreign_private_names(source):
    """Return the private attributes that a file uses and does not define, and what it imports of Ansible's own."""
    used, defined, imported = set(), set(), set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            defined.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            defined.add(node.id)
        elif isinstance(node, ast.Attribute):
            is_set_on_self = isinstance(node.ctx, ast.Store) and ast.unparse(node.value) == "self"
            (defined if is_set_on_self else used).add(node.attr)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            imported.update(f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            imported.update(alias.name for alias in node.names)
    private = {name for name in used - defined if name.startswith("_") and not name.startswith("__")}
    private_imports = {name for name in imported if name.startswith("ansible.") and "._" in name}
    return (private - PUBLIC_ON_NAMED_TUPLES) | private_imports


def test_only_one_file_uses_private_attributes_of_ansible():
    names_by_file = {}
    for folder in ON_THE_CONTROLLER:
        for path in (CHECKOUT / "plugins" / folder).rglob("*.py"):
            names = foreign_private_names(path.read_text())
            if names:
                names_by_file[str(path.relative_to(CHECKOUT))] = names
    assert "_task" in names_by_file.pop("plugins/plugin_utils/_ansible_internals.py")
    assert names_by_file == {}


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("self._task.args", {"_task"}),
        ("loader._vault = None", {"_vault"}),
        ("from ansible._internal import _json", {"ansible._internal._json"}),
        ("self._own = 1; self._own; job._replace()", set()),
    ],
)
def test_private_names_are_recognised(source, names):
    assert foreign_private_names(source) == names


@pytest.mark.parametrize("group_section", ["", "[k8s]\n"], ids=["new group", "existing group"])
def test_host_gets_the_variables_of_another_group_and_the_inventory_never_changes(tmp_path, group_section):
    (tmp_path / "hosts").write_text(f"[masters]\nm0 own=mine\n{group_section}")
    (tmp_path / "group_vars").mkdir()
    (tmp_path / "group_vars/all.yml").write_text("cni: flannel\n")
    (tmp_path / "group_vars/k8s.yml").write_text("cni: calico\nown: other\nboth: '{{ cni }} {{ own }}'\n")
    loader = DataLoader()
    inventory = InventoryManager(loader, [str(tmp_path / "hosts")])
    manager = VariableManager(loader, inventory)
    hostvars = HostVars(inventory, manager, loader)
    host, get_vars = inventory.get_host("m0"), manager.get_vars
    groups_before, groups_meanwhile = list(host.groups), []

    def watched_get_vars(**options):
        groups_meanwhile.append(list(host.groups))
        return get_vars(**options)

    manager.get_vars = watched_get_vars
    assert variables_as_member(hostvars, "m0", "k8s")["both"] == "calico mine"
    assert groups_meanwhile == [groups_before]
    assert hostvars["m0"]["cni"] == "flannel"
    assert ("k8s" in inventory.groups) == bool(group_section)

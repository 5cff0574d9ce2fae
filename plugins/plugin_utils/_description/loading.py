"""Reads `day0_cluster` into a checked Cluster.

This is the main file of the package, which turns the user's input into the model in `_model/`:

1. `files.py` and `yaml_tree.py` read a file into text, lists and mappings that know their place (`tree.py`).
2. The files in `readers/` translate other tools' formats and the inventory into the description's own keys.
3. `schema.py` validates and converts those keys, with the shapes of `shapes.py` and the parsers of `values.py`.
4. `settings.py` merges all inputs, and `assembly.py` fills in the defaults to make the Cluster.
5. The files in `checks/` look for mistakes in the Cluster. They need no network.

Each step adds to one list of findings and goes on where it can, so that one run reports every error.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...module_utils._core.checks import input_files, input_inventory, input_keys, installer_files
from ...module_utils._core.findings import Finding, FindingError, has_errors
from .._model.cluster import Cluster
from .._model.place import Place
from .assembly import assemble
from .checks.cluster import check_cluster
from .checks.unused_keys import unused_keys
from .files import Vault
from .readers import agent_config, helpernode, install_config, installer_variables, inventory_nodes, metadata, node_csv
from .readers.foreign import ForeignMapping, Imported
from .readers.inventory import Inventory
from .schema import DESCRIPTION, IMPORTED, INFRA_ID, LINE, NODE_GROUPS
from .settings import MergedSettings
from .shapes import Fields
from .tree import InputMapping, from_python, place_of, table, text
from .yaml_tree import load_mapping

# By the key of the description that imports such a file. Each reader has the functions `recognises` and `read`.
# The agent-config's reader is tried first, because that file has an apiVersion, as an install-config does.
READERS = {"agent_config": agent_config, "helpernode_vars": helpernode, "install_config": install_config}


@dataclass(frozen=True)
class LoadedCluster:
    """The result of reading a description."""

    cluster: Cluster | None  # None if the input does not even say which cluster it is
    findings: tuple[Finding, ...]


def read_cluster(source: object, folder: Path, inventory: Inventory, vault: Vault) -> LoadedCluster:
    """Read and check a description. `source` is a mapping, or a path relative to `folder`."""
    loader = _DescriptionLoader(folder, inventory, vault)
    try:
        loader.load(source)
        cluster = loader.assemble_and_check()
    except FindingError as error:
        loader.findings.append(error.finding)
        cluster = None
    return LoadedCluster(cluster, tuple(dict.fromkeys(loader.findings)))


def kind_of(file: ForeignMapping) -> str | None:
    """Return the key of the description that would import this file, or None if no reader recognises it."""
    for key, reader in READERS.items():
        if reader.recognises(file):
            return key
    return None


class _DescriptionLoader:
    """Gathers the settings of a description, and of all that it imports."""

    def __init__(self, folder: Path, inventory: Inventory, vault: Vault) -> None:
        self.folder = folder  # where relative paths start
        self.inventory = inventory
        self.vault = vault
        self.findings: list[Finding] = []
        self.settings = MergedSettings(self.findings)
        self.own_keys = Fields(Place("day0_cluster"))  # without what the description imports

    def load(self, source: object) -> None:
        for path in self.inventory.unparsed_sources():
            self.findings.append(input_inventory.SOURCE_SKIPPED.about(path))
        if isinstance(source, Mapping):
            tree = from_python(source, Place("day0_cluster"))
        elif isinstance(source, (str, Path)) and source:
            file_path = self._path(str(source))
            tree = load_mapping(file_path, self.vault, self.findings)
            self.folder = file_path.parent
        else:
            raise FindingError(input_files.NO_DESCRIPTION.about("day0_cluster"))
        file = ForeignMapping(tree, tree.place, self.findings)
        kind = kind_of(file)
        is_description = any(key in tree for key in ("name", "base_domain", *READERS))
        if kind and not is_description:
            self._merge(READERS[kind].read(file), tree.place)
        else:
            self._load_description(tree)

    def assemble_and_check(self) -> Cluster | None:
        findings = self.findings
        missing = [key for key in ("name", "base_domain") if self.settings.get(key) is None]
        if missing:
            if not has_errors(findings):
                findings += [replace(input_keys.MISSING_EVERYWHERE.about(key), key=key) for key in missing]
            return None
        is_complete = not any(finding.status == "fail" and finding.code.startswith("input.") for finding in findings)
        cluster = assemble(self.settings, self.inventory, self.folder, findings)
        findings += check_cluster(cluster, complete=is_complete)
        if is_complete:
            findings += unused_keys(cluster, self.own_keys)
            findings += inventory_nodes.undescribed_etcd_members(cluster, self.inventory)
        return cluster

    def _path(self, name: str) -> Path:
        return self.folder / os.path.expanduser(name.replace("\0", ""))

    def _load_description(self, tree: InputMapping) -> None:
        try:
            tree["nodes"] = self._node_list(tree.get("nodes"), tree.place)
        except FindingError as error:
            tree["nodes"] = None
            self.findings.append(error.finding)
        self.own_keys = DESCRIPTION.read_or_empty(tree, tree.place, self.findings)
        self.settings.state(self.own_keys)
        self._import_files()
        self.findings += installer_variables.merge_into(self.settings, self.inventory)
        if "infra_id" in self.own_keys:
            self.settings.implied["known_infra_id"] = self._infra_id()

    def _node_list(self, value: Any, top: Place) -> Any:
        """Return the list that the key `nodes` is or names. It may name a CSV file, or groups of the inventory."""
        place = place_of(value, top)
        if isinstance(value, str):
            name = LINE.read(value, place, self.findings)
            return node_csv.read(self._path(name), self.vault, self.findings) if name else None
        if isinstance(value, dict) and "name" not in value:
            groups = NODE_GROUPS.read_or_empty(value, place, self.findings).get("groups", {})
            if inventory_nodes.masters_are_workers(groups, self.inventory):
                self._merge(Imported(implied={"schedulable_masters": text(True, place)}), place)
            self.settings.implied["empty_groups"] = inventory_nodes.empty_groups(groups, self.inventory)
            return inventory_nodes.read(groups, self.inventory, self.findings)
        return value

    def _import_files(self) -> None:
        files = {}
        for key in reversed(READERS):
            if key not in self.own_keys:
                continue
            try:
                files[key] = self._open(key)
            except FindingError as error:
                self.findings.append(error.finding)
        if "agent_config" in files and "install_config" in files:
            agent_config.supersede_hosts(files["agent_config"], files["install_config"])
        for key, file in files.items():
            self._merge(READERS[key].read(file), file.place)

    def _open(self, key: str) -> ForeignMapping:
        """Load the file that a key such as `install_config` names."""
        path = self._path(self.own_keys[key])
        if "manifests" in self.own_keys:
            installers_own = self._path(self.own_keys["manifests"]) / (key.replace("_", "-") + ".yaml")
            if os.path.realpath(path) == os.path.realpath(installers_own):
                self.findings.append(installer_files.CONSUMED.about(path, key=key))
        tree = load_mapping(path, self.vault, self.findings)
        file = ForeignMapping(tree, tree.place, self.findings)
        if kind_of(file) != key:
            raise FindingError(input_files.WRONG_KIND.about(path, key=key))
        return file

    def _merge(self, imported: Imported, place: Place) -> None:
        self.settings.state(IMPORTED.read_or_empty(table(imported.stated, place), place, self.findings))
        self.settings.imply(IMPORTED.read_or_empty(table(imported.implied, place), place, self.findings))

    def _infra_id(self) -> Any:
        """Return the installer's id, which the key `infra_id` either is or names the file of."""
        stated = self.own_keys["infra_id"]
        if not metadata.is_a_path(stated, self._path(stated)):
            return INFRA_ID.read(stated, self.own_keys.places["infra_id"], self.findings)
        try:
            return metadata.infra_id(self._path(stated), self.settings.get("name"), self.vault, self.findings)
        except FindingError as error:
            self.findings.append(error.finding)
            return None

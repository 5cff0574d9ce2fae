"""From `day0_cluster` to a checked Cluster."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...module_utils._core.findings import Finding, FindingError, fault, has_errors
from . import checks
from .assembly import assemble
from .checks.providers import unused_keys
from .files import Vault
from .model import Cluster
from .readers import agent_config, helpernode, install_config, installer_variables, inventory, metadata, node_csv
from .readers.foreign import Foreign, Imported
from .readers.inventory import Inventory
from .schema import DESCRIPTION, IMPORTED, INFRA_ID, LINE, NODE_GROUPS
from .settings import Settings
from .shapes import Fields, place_of
from .tree import Place, Table, from_python, table, text
from .yaml_tree import load_mapping

# An agent-config comes first because it has an apiVersion, as an install-config does.
READERS = {"agent_config": agent_config, "helpernode_vars": helpernode, "install_config": install_config}


@dataclass(frozen=True)
class Reading:
    cluster: Cluster | None  # None when the input does not even say which cluster it is
    findings: tuple[Finding, ...]


def read_cluster(source: object, folder: Path, known: Inventory, vault: Vault) -> Reading:
    """`source` is a mapping, or a path relative to `folder`."""
    loader = _Loader(folder, known, vault)
    try:
        loader.load(source)
        return _checked(loader, known)
    except FindingError as refusal:
        return Reading(None, tuple(dict.fromkeys((*loader.findings, refusal.finding))))


def _checked(loader: _Loader, known: Inventory) -> Reading:
    findings = loader.findings
    unreadable = any(finding.status == "fail" and finding.code.startswith("input.") for finding in findings)
    missing = [key for key in ("name", "base_domain") if loader.settings.get(key) is None]
    if missing:
        if not has_errors(findings):
            findings += [fault("input.missing", key, f"no input gives `{key}`", f"add `{key}`", key) for key in missing]
        return Reading(None, tuple(dict.fromkeys(findings)))
    cluster = assemble(loader.settings, loader.inventory, loader.folder, findings)
    findings += checks.run(cluster, complete=not unreadable)
    if not unreadable:
        findings += unused_keys(cluster, loader.written)
        findings += inventory.unmentioned_etcd(cluster, known)
    return Reading(cluster, tuple(dict.fromkeys(findings)))


class _Loader:
    def __init__(self, folder: Path, known: Inventory, vault: Vault) -> None:
        self.folder, self.inventory, self.vault = folder, known, vault
        self.findings: list[Finding] = []
        self.settings = Settings(self.findings)
        self.written = Fields(Place("day0_cluster"))  # the description's own keys, without what it imports

    def load(self, source: object) -> None:
        for unparsed in self.inventory.unparsed_sources():
            message = "Ansible could not read this inventory, so its hosts and variables are missing"
            self.findings.append(fault("input.inventory", unparsed, message, "correct it, as Ansible's warning says"))
        if isinstance(source, Mapping):
            tree = from_python(source, Place("day0_cluster"))
        elif isinstance(source, (str, Path)) and source:
            path = self._path(str(source))
            tree, self.folder = load_mapping(path, self.vault, self.findings), path.parent
        else:
            fix = "pass `-e day0_cluster=cluster.yml`, or set it to a mapping"
            raise FindingError("input.missing", "day0_cluster", "no cluster description was given", fix)
        file = Foreign(tree, tree.place, self.findings)
        reader = next((reader for reader in READERS.values() if reader.recognises(file)), None)
        if reader and not any(key in tree for key in ("name", "base_domain", *READERS)):
            self._take(reader.read(file), tree.place)
        else:
            self._description(tree)

    def _path(self, name: str) -> Path:
        return self.folder / os.path.expanduser(name.replace("\0", ""))

    def _description(self, tree: Table) -> None:
        try:
            tree["nodes"] = self._nodes(tree.get("nodes"), tree.place)
        except FindingError as refusal:
            tree["nodes"] = None
            self.findings.append(refusal.finding)
        fields = DESCRIPTION.read(tree, tree.place, self.findings) or Fields(tree.place)
        self.settings.state(fields)
        self.written = fields
        files = {}
        for key in (key for key in reversed(READERS) if key in fields):
            try:
                files[key] = self._open(key, self._path(fields[key]), fields.get("manifests"))
            except FindingError as refusal:
                self.findings.append(refusal.finding)
        if "agent_config" in files and "install_config" in files:
            agent_config.supersede_hosts(files["agent_config"], files["install_config"])
        for key, file in files.items():
            self._take(READERS[key].read(file), file.place)
        self.findings += installer_variables.take(self.settings, self.inventory)
        if "infra_id" in fields:
            self.settings.implied["known_infra_id"] = self._infra_id(fields["infra_id"], fields.places["infra_id"])

    def _infra_id(self, stated: str, place: Place) -> Any:
        if not metadata.is_a_path(stated, self._path(stated)):
            return INFRA_ID.read(stated, place, self.findings)
        try:
            return metadata.infra_id(self._path(stated), self.settings.get("name"), self.vault, self.findings)
        except FindingError as refusal:
            self.findings.append(refusal.finding)
            return None

    def _nodes(self, value: Any, top: Place) -> Any:
        place = place_of(value, top)
        if isinstance(value, str):
            name = LINE.read(value, place, self.findings)
            return name and node_csv.read(self._path(name), self.vault, self.findings)
        if isinstance(value, dict) and "name" not in value:
            groups = (NODE_GROUPS.read(value, place, self.findings) or Fields(place)).get("groups", {})
            if inventory.masters_also_work(groups, self.inventory):
                self._take(Imported(implied={"schedulable_masters": text(True, place)}), place)
            self.settings.implied["empty_groups"] = inventory.empty_groups(groups, self.inventory)
            return inventory.read(groups, self.inventory, self.findings)
        return value

    def _open(self, key: str, path: Path, manifests: str | None) -> Foreign:
        consumed = key.replace("_", "-") + ".yaml"
        if manifests and os.path.realpath(path) == os.path.realpath(self._path(manifests) / consumed):
            message = f"the installer deletes the {consumed} in its folder, so later runs could not read it"
            self.findings.append(fault("platform.consumed_file", path, message, f"point `{key}` at a copy"))
        tree = load_mapping(path, self.vault, self.findings)
        file = Foreign(tree, tree.place, self.findings)
        if next((name for name, reader in READERS.items() if reader.recognises(file)), None) != key:
            raise FindingError(
                "input.file", path, f"this is not the kind of file that `{key}` takes", "correct the path"
            )
        return file

    def _take(self, imported: Imported, place: Place) -> None:
        for values, keep in ((imported.stated, self.settings.state), (imported.implied, self.settings.imply)):
            keep(IMPORTED.read(table(values, place), place, self.findings) or Fields(place))

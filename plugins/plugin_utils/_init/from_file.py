"""Drafts a description from an installer's file. The draft imports that file, so the two cannot drift apart."""

from __future__ import annotations

import os
from pathlib import Path

from ...module_utils._core.checks import init
from ...module_utils._core.findings import FindingError
from .._description.files import Vault
from .._description.loading import kind_of, read_cluster
from .._description.readers.foreign import ForeignMapping
from .._description.readers.inventory import Inventory
from .._description.yaml_tree import load_mapping
from .draft import Draft

DELETED_BY_THE_INSTALLER = ("install-config.yaml", "agent-config.yaml")


def from_file(path: Path, folder: Path, vault: Vault) -> Draft:
    """Return a draft that imports a file. `folder` is where the description will be."""
    tree = load_mapping(path, vault, [])
    key = kind_of(ForeignMapping(tree, tree.place, []))
    if key is None:
        raise FindingError(init.UNKNOWN_FILE.about(path))
    draft = Draft(path.name)
    draft.set(key, os.path.relpath(path, folder))
    if path.name in DELETED_BY_THE_INSTALLER:
        draft.ask(key, "Is this a copy? If not, name one here: the installer deletes its own, and later runs need it.")
    cluster = read_cluster(path, folder, Inventory(), vault).cluster
    if cluster:
        draft.set("name", cluster.name)
        draft.set("base_domain", cluster.base_domain)
    return draft

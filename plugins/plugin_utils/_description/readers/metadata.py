"""Reads the id that the OpenShift installer gave the cluster, from its metadata.json."""

from __future__ import annotations

import os
from pathlib import Path

from ....module_utils._core.checks import installer_files
from ....module_utils._core.findings import Finding, FindingError
from ..files import Vault
from ..schema import INFRA_ID
from ..yaml_tree import load_mapping
from .foreign import ForeignMapping


def is_a_path(infra_id: str, path: Path) -> bool:
    """Return True if the key `infra_id` names a file or folder, and is not the id itself, which always has a hyphen."""
    return "/" in infra_id or infra_id.endswith(".json") or "-" not in infra_id or os.path.isdir(path)


def infra_id(path: Path, cluster: str, vault: Vault, findings: list[Finding]) -> str | None:
    """Return the id, or None before the installer has written the file and after `destroy cluster` has removed it."""
    if path.is_dir():
        path /= "metadata.json"
    if not path.exists():
        findings.append(installer_files.METADATA_NOT_WRITTEN.about(path))
        return None
    tree = load_mapping(path, vault, findings)
    file = ForeignMapping(tree, tree.place, findings)
    if not file.word("infraID"):
        raise FindingError(installer_files.METADATA_WITHOUT_ID.about(path))
    if file.word("clusterName") not in ("", cluster):
        raise FindingError(installer_files.METADATA_OF_OTHER_CLUSTER.about(path, other=file.word("clusterName")))
    found: str | None = INFRA_ID.read(file["infraID"], file.place, findings)
    return found

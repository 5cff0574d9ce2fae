"""Reads the id that the OpenShift installer gave the cluster, from its metadata.json."""

from __future__ import annotations

import os
from pathlib import Path

from ....module_utils._core.findings import Finding, FindingError, warning
from ..files import Vault
from ..schema import INFRA_ID
from ..yaml_tree import load_mapping
from .foreign import Foreign


def is_a_path(infra_id: str, path: Path) -> bool:
    """Every id has a hyphen."""
    return "/" in infra_id or infra_id.endswith(".json") or "-" not in infra_id or os.path.isdir(path)


def infra_id(path: Path, cluster: str, vault: Vault, findings: list[Finding]) -> str | None:
    """None while the installer has not written the file, and again once `destroy cluster` has removed it."""
    if path.is_dir():
        path /= "metadata.json"
    if not path.exists():
        message = "it does not exist, so nothing gets the installer's tag; what has the tag keeps it"
        fix = "run again after `openshift-install create ignition-configs`, or correct `infra_id`"
        findings.append(warning("platform.infra_id", path, message, fix))
        return None
    tree = load_mapping(path, vault, findings)
    file = Foreign(tree, tree.place, findings)
    if not file.word("infraID"):
        raise FindingError(
            "input.file", path, "it has no `infraID`", "point `infra_id` at the installer's metadata.json"
        )
    if file.word("clusterName") not in ("", cluster):
        message = f"it is that of the cluster {file.word('clusterName')}, whose `destroy cluster` would delete ours"
        raise FindingError("input.conflict", path, message, "point `infra_id` at this cluster's")
    found: str | None = INFRA_ID.read(file["infraID"], file.place, findings)
    return found

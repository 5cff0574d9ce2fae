"""Checks the manifests in the OpenShift installer's folder against the description."""

from __future__ import annotations

import base64
import binascii
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes

from ....module_utils._core.checks import installer_files
from ....module_utils._core.findings import Check, Finding, FindingError
from ..._catalog.cnis import ANTREA_SETS_FORWARDING_SINCE
from ..._catalog.sysctls import FORWARDING
from ..._model.cluster import Cluster
from ..._model.place import Place
from .. import values
from ..files import MAX_BYTES, NO_SECRETS
from ..readers.foreign import ForeignMapping
from ..schema import POD_NETWORK, RANGE
from ..shapes import ListOf, Scalar
from ..yaml_tree import load_all

MACHINE_CONFIG_POOLS = ("master", "worker")
GZIP_WINDOW_BITS = 31


def _manifests(folder: Path, pattern: str, findings: list[Finding]) -> Iterator[ForeignMapping]:
    """Yield the documents of the files whose names match a glob. Add an error for each file that cannot be read."""
    paths: list[Path] = []
    for subfolder in ("manifests", "openshift", "."):
        paths += (folder / subfolder).glob(pattern)
    for path in sorted(paths):
        try:
            documents = load_all(path, NO_SECRETS, findings)  # the installer could not decrypt a file either
        except FindingError as error:
            findings.append(error.finding)
            continue
        for document in documents:
            if isinstance(document, dict):
                yield ForeignMapping(document, Place(str(path)), findings)


def resources(cluster: Cluster, kind: str) -> list[ForeignMapping]:
    """Return the resources of one kind in the installer's folder, if the description names that folder."""
    if cluster.manifests is None:
        return []
    return [found for found in _manifests(cluster.manifests, "*.y*ml", []) if found.word("kind") == kind.lower()]


def agree_with_input(cluster: Cluster) -> Iterator[Finding]:
    """Report a Network manifest whose ranges or CNI differ from the cluster's."""
    if cluster.manifests is None:
        return
    if not cluster.manifests.is_dir():
        yield installer_files.FOLDER_MISSING.about(cluster.manifests)
        return
    findings: list[Finding] = []
    for manifest in _manifests(cluster.manifests, "cluster-network-*.y*ml", findings):
        if manifest.word("kind") == "network":
            findings.extend(_differences(cluster, manifest.at("spec")))
    yield from findings


def _differences(cluster: Cluster, spec: ForeignMapping) -> Iterator[Finding]:
    place, findings = spec.place, spec.findings
    written = [pod.record(cidr=pod["cidr"], host_prefix=pod["hostPrefix"]) for pod in spec.each("clusterNetwork")]
    pods = ListOf(POD_NETWORK).read(written, place, findings) or ()
    cni = Scalar(values.cni).read(spec["networkType"] or spec.at("defaultNetwork")["type"] or "", place, findings)
    prefixes = {pod.cidr: pod.host_prefix for pod in cluster.networks.pod}
    in_manifest: dict[str, Any] = {
        "clusterNetwork": [pod["cidr"] for pod in pods],
        "hostPrefix": [pod["host_prefix"] for pod in pods if "host_prefix" in pod and prefixes.get(pod["cidr"])],
        "serviceNetwork": ListOf(RANGE).read(spec["serviceNetwork"], place, findings),
        "networkType": [cni] if cni else [],
    }
    in_cluster: dict[str, Any] = {
        "clusterNetwork": list(prefixes),
        "hostPrefix": [prefix for prefix in prefixes.values() if prefix],
        "serviceNetwork": cluster.networks.service,
        "networkType": [cluster.cni],
    }
    for key, found in in_manifest.items():
        if found and set(found) != set(in_cluster[key]):
            yield installer_files.MANIFEST_DIFFERS.about(
                place.file, key=key, in_manifest=found, in_cluster=in_cluster[key]
            )


def schedulable_masters(cluster: Cluster) -> Iterator[Finding]:
    """Report masters that run routers only according to the Scheduler manifest.

    The installer sets that by itself when its config has no compute replicas, as is usual with one's own VMs.
    """
    if cluster.manifests is None or "control_plane" in cluster.router_roles:
        return
    unreadable: list[Finding] = []
    for manifest in _manifests(cluster.manifests, "cluster-scheduler-*.y*ml", unreadable):
        if manifest.at("spec").is_true("mastersSchedulable"):
            yield installer_files.MASTERS_SCHEDULABLE.about(manifest.place.file)
    yield from unreadable


def forwarding(cluster: Cluster) -> Iterator[Finding]:
    """Report a third-party CNI whose nodes would not forward IP packets, which is off by default from release 4.14."""
    section, default_provider = cluster.sections["sysctls"], cluster.facts.sysctls_provider
    if not cluster.has_third_party_cni or not cluster.may_run((4, 14), None) or section.runs_on_nodes:
        return
    if cluster.cni == "antrea" and _antrea_sets_forwarding(cluster):
        return
    is_managed = section.provider == default_provider
    sysctl = FORWARDING[cluster.families[0]]
    if cluster.manifests is not None:
        yield from _forwarding_in_manifests(cluster, cluster.manifests, sysctl, is_managed)
    elif cluster.phase == "install" and not cluster.assisted:
        check = installer_files.FORWARDING_NOT_DELIVERED if is_managed else installer_files.FORWARDING_NOT_MANAGED
        yield _worded_for(cluster, check).about(cluster.cni, sysctl=sysctl, provider=default_provider)


def _antrea_sets_forwarding(cluster: Cluster) -> bool:
    """Return True if the installer's folder shows a release of Antrea that turns forwarding on by itself."""
    for install in resources(cluster, "AntreaInstall"):
        tag = re.search(r":v?(\d+)\.(\d+)[^/]*$", install.at("spec").word("antreaImage"))
        if tag:
            return (int(tag[1]), int(tag[2])) >= ANTREA_SETS_FORWARDING_SINCE
    return False


def _worded_for(cluster: Cluster, check: Check) -> Check:
    """Return a check about forwarding, or for Antrea its variant that names the releases."""
    return installer_files.FOR_OLD_ANTREA[check.id] if cluster.cni == "antrea" else check


def _forwarding_in_manifests(cluster: Cluster, folder: Path, sysctl: str, is_managed: bool) -> Iterator[Finding]:
    missing = sorted(set(MACHINE_CONFIG_POOLS) - _pools_that_set(sysctl, folder))
    if not missing:
        return
    check = installer_files.FORWARDING_MANIFEST_PENDING if is_managed else installer_files.FORWARDING_MANIFEST_MISSING
    check = _worded_for(cluster, check)
    yield check.about(folder, cni=cluster.cni, sysctl=sysctl, pools=missing, provider=cluster.facts.sysctls_provider)


def _pools_that_set(sysctl: str, folder: Path) -> set[str]:
    """Return the pools for which a MachineConfig in the folder sets a sysctl to 1."""
    setting = re.compile(rf"^ *{sysctl} *= *1 *$", re.MULTILINE)
    pools = set()
    for manifest in _manifests(folder, "*.y*ml", []):
        if manifest.word("kind") != "machineconfig":
            continue
        for file in manifest.at("spec", "config", "storage").each("files"):
            if "sysctl" in file.word("path") and setting.search(_data_url_text(file.at("contents"))):
                pools.add(manifest.at("metadata", "labels").word("machineconfiguration.openshift.io/role"))
    return pools


def _data_url_text(contents: ForeignMapping) -> str:
    """Return the text of a file that an Ignition config holds as a data URL."""
    media_type, __, payload = str(contents["source"]).partition(",")
    data = unquote_to_bytes(payload)
    try:
        if media_type.endswith(";base64"):
            data = base64.b64decode(data)
        if contents.word("compression") == "gzip":
            data = zlib.decompressobj(GZIP_WINDOW_BITS).decompress(data, MAX_BYTES)
    except (binascii.Error, zlib.error):
        return ""
    return data.decode(errors="replace")

"""What lies in the installer's folder."""

from __future__ import annotations

import base64
import binascii
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes

from ....module_utils._core.findings import Finding, FindingError, fault, fault_if, format_list, warning
from ..._catalog.sysctls import FORWARDING
from .. import values
from ..files import LARGEST, NO_SECRETS
from ..model import Cluster
from ..readers.foreign import Foreign
from ..schema import POD_NETWORK, RANGE
from ..shapes import ListOf, Scalar
from ..tree import Place
from ..yaml_tree import load_all

POOLS = ("master", "worker")


def _documents(folder: Path, pattern: str, findings: list[Finding]) -> Iterator[Foreign]:
    for path in sorted(path for inner in ("manifests", "openshift", ".") for path in (folder / inner).glob(pattern)):
        try:
            documents = load_all(path, NO_SECRETS, findings)  # the installer could not open it either
        except FindingError as refusal:
            findings.append(refusal.finding)
            continue
        yield from (Foreign(entry, Place(str(path)), findings) for entry in documents if isinstance(entry, dict))


def agree_with_input(cluster: Cluster) -> Iterator[Finding]:
    if cluster.manifests is None:
        return
    if not cluster.manifests.is_dir():
        fix = "run `openshift-install create manifests` first, or correct the path"
        yield fault("platform.manifests", cluster.manifests, "the installer's folder does not exist", fix)
        return
    findings: list[Finding] = []
    for document in _documents(cluster.manifests, "cluster-network-*.y*ml", findings):
        if document.word("kind") == "network":
            findings.extend(_disagreements(cluster, document.at("spec")))
    yield from findings


def schedulable_masters(cluster: Cluster) -> Iterator[Finding]:
    """The installer sets this by itself when its config has no compute replicas, as is usual with one's own VMs."""
    if cluster.manifests is None or "control_plane" in cluster.router_roles:
        return
    unreadable: list[Finding] = []
    for document in _documents(cluster.manifests, "cluster-scheduler-*.y*ml", unreadable):
        if document.at("spec").is_true("mastersSchedulable"):
            message = "it lets routers run on the masters, where the plan sends no ingress traffic"
            fix = "set `mastersSchedulable: false` there, or `schedulable_masters: true` in the description"
            yield fault("load_balancer.routers", document.place.file, message, fix)
    yield from unreadable


def _disagreements(cluster: Cluster, spec: Foreign) -> Iterator[Finding]:
    place, findings = spec.place, spec.findings
    entries = [
        entry.record(cidr=entry["cidr"], host_prefix=entry["hostPrefix"]) for entry in spec.each("clusterNetwork")
    ]
    pods = ListOf(POD_NETWORK).read(entries, place, findings) or ()
    prefixes = {pod.cidr: pod.host_prefix for pod in cluster.networks.pod}
    kind = Scalar(values.cni).read(spec["networkType"] or spec.at("defaultNetwork")["type"] or "", place, findings)
    compared: dict[str, tuple[Any, Any]] = {
        "clusterNetwork": ([pod["cidr"] for pod in pods], list(prefixes)),
        "hostPrefix": (
            [pod["host_prefix"] for pod in pods if "host_prefix" in pod and prefixes.get(pod["cidr"])],
            [prefix for prefix in prefixes.values() if prefix],
        ),
        "serviceNetwork": (ListOf(RANGE).read(spec["serviceNetwork"], place, findings), cluster.networks.service),
        "networkType": ([kind] if kind else [], [cluster.cni]),
    }
    for key, (theirs, ours) in compared.items():
        if theirs and set(theirs) != set(ours):
            message = f"its {key} is {format_list(theirs)}, but the cluster's is {format_list(ours)}"
            yield fault("network.manifests", place.file, message, "correct one, or create the manifests again")


def forwarding(cluster: Cluster) -> Iterator[Finding]:
    section, usual = cluster.sections["sysctls"], cluster.facts.sysctls_provider
    if not cluster.has_third_party_cni or not cluster.may_run((4, 14), None) or section.runs_on_nodes:
        return
    ours = section.provider == usual
    need = f"{cluster.cni} needs {FORWARDING[cluster.families[0]]}=1, or pods have no egress and the install stalls"
    if cluster.manifests is None:
        fix = "copy the output's manifests/ to the installer's openshift/ folder, or set `manifests`"
        if not ours:
            fix = f"set `sysctls.provider: {usual}`"
        if cluster.phase == "install" and not cluster.assisted:
            yield warning("sysctls.forwarding", cluster.cni, need, fix)
    elif missing := sorted(set(POOLS) - _pools_that_forward(cluster.manifests, cluster.families[0])):
        fix = "`provision` adds one" if ours else f"set `sysctls.provider: {usual}`, or add your own"
        message = f"{need}; no MachineConfig here sets it for {' and '.join(missing)}"
        yield fault_if(not ours, "sysctls.forwarding_manifest", cluster.manifests, message, fix)


def _pools_that_forward(folder: Path, family: int) -> set[str]:
    pools, setting = set(), re.compile(rf"^ *{FORWARDING[family]} *= *1 *$", re.MULTILINE)
    for document in _documents(folder, "*.y*ml", []):
        if document.word("kind") == "machineconfig":
            files = document.at("spec", "config", "storage").each("files")
            texts = [_file_text(file.at("contents")) for file in files if "sysctl" in file.word("path")]
            if setting.search("\n".join(texts)):
                pools.add(document.at("metadata", "labels").word("machineconfiguration.openshift.io/role"))
    return pools


def _file_text(contents: Foreign) -> str:
    """The text in an Ignition data URL."""
    kind, __, payload = str(contents["source"]).partition(",")
    data = unquote_to_bytes(payload)
    try:
        data = base64.b64decode(data) if kind.endswith(";base64") else data
        if contents.word("compression") == "gzip":
            data = zlib.decompressobj(31).decompress(data, LARGEST)
    except (binascii.Error, zlib.error):
        return ""
    return data.decode(errors="replace")

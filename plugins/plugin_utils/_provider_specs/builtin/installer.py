"""The two ways to hand manifests to an OpenShift installer: its folder, and the Assisted Installer's API."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import yaml

from ....module_utils._core.findings import Finding, format_list, passed, warning
from ..._jobs.job import Job
from ..spec import Module

if TYPE_CHECKING:
    from ....module_utils._providers.assisted.provider import AssistedArguments
    from ....module_utils._providers.installer_folder.provider import InstallerFolderArguments
    from ..._description.model import Cluster
    from ..._plan.model import Plan


def as_yaml(document: object) -> str:
    return yaml.safe_dump(document, sort_keys=False, width=1_000_000)


def manifests(plan: Plan, job: Job) -> InstallerFolderArguments:
    return {"manifests": plan.files_of(job.section), "installed": plan.cluster.phase == "running"}


def manifests_and_cni(plan: Plan, job: Job) -> AssistedArguments:
    cluster, network_type = plan.cluster, None
    if job.section == "sysctls" and cluster.has_third_party_cni:
        network_type = cluster.cni_facts.network_type if cluster.cni_facts else cluster.cni
    return {**manifests(plan, job), "network_type": network_type}


IN_FOLDER = Module(
    "installer_manifests",
    manifests,
    lambda cluster, job: {"path": str(cluster.manifests), "purpose": job.section},
    feeds_installer=True,
)
ASSISTED = Module(
    "assisted_cluster",
    manifests_and_cni,
    lambda cluster, job: {**cluster.assisted, "purpose": job.section},
    credentials="assisted",
    feeds_installer=True,
)
OTHER_MODULES = (IN_FOLDER, ASSISTED)


def carrier(cluster: Cluster) -> Module | None:
    if not cluster.is_openshift:
        return None
    if cluster.install_method == "assisted" and cluster.assisted:
        return ASSISTED
    return IN_FOLDER if cluster.manifests else None


def undelivered(plan: Plan, section: str) -> Iterator[Finding]:
    names = list(plan.files_of(section))
    if not names:
        yield passed(f"{section}.manifests", section, "this cluster needs no kernel setting")
        return
    if plan.cluster.is_openshift and plan.cluster.phase == "running":
        return  # the run gives the commands that apply them, once
    fix = "copy them to the installer's openshift/ folder, or set `manifests`"
    if not plan.cluster.is_openshift:
        fix = "pass it to `talosctl gen config --config-patch`"
    message = "written to manifests/ in the output, and not yet delivered"
    yield warning(f"{section}.manifests", format_list(names), message, fix)

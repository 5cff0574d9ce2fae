"""Describes the two ways to hand manifests to an OpenShift installer: its folder, and the Assisted Installer's API."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import yaml

from ....module_utils._core.checks import provider_settings
from ....module_utils._core.findings import Finding
from ....module_utils._core.options import ManifestsArguments
from ..._jobs.job import Job
from ..._model.cluster import Cluster
from ..._model.plan import Plan
from ..spec import ModuleSpec

if TYPE_CHECKING:  # a run that does not use this provider need not load its options
    from ....module_utils._providers.assisted.options import AssistedArguments


def as_yaml(document: object) -> str:
    """Return a document as YAML, with its keys in their order and no folded lines."""
    return yaml.safe_dump(document, sort_keys=False, width=1_000_000)


def manifests(plan: Plan, job: Job) -> ManifestsArguments:
    """Return the manifests of the job's section."""
    return {"manifests": plan.files_of(job.section), "installed": plan.cluster.phase == "running"}


def manifests_and_cni(plan: Plan, job: Job) -> AssistedArguments:
    """Return the manifests, and once in a run the network type of a CNI that does not ship with OpenShift."""
    cluster, network_type = plan.cluster, None
    if job.section == "sysctls" and cluster.has_third_party_cni:
        network_type = cluster.cni_facts.network_type if cluster.cni_facts else cluster.cni
    return {**manifests(plan, job), "network_type": network_type}


IN_FOLDER = ModuleSpec(
    "installer_manifests",
    manifests,
    lambda cluster, job: {"path": str(cluster.manifests), "purpose": job.section},
    feeds_installer=True,
)
ASSISTED = ModuleSpec(
    "assisted_cluster",
    manifests_and_cni,
    lambda cluster, job: {**cluster.assisted, "purpose": job.section},
    credentials="assisted",
    feeds_installer=True,
)
OTHER_MODULES = (IN_FOLDER, ASSISTED)


def carrier(cluster: Cluster) -> ModuleSpec | None:
    """Return the module that takes manifests to this cluster's installer, if the description says how."""
    if not cluster.is_openshift:
        return None
    if cluster.install_method == "assisted" and cluster.assisted:
        return ASSISTED
    return IN_FOLDER if cluster.manifests else None


def undelivered(plan: Plan, section: str) -> Iterator[Finding]:
    """Tell the user what to do with a section's files, since no module takes them to the installer."""
    names = list(plan.files_of(section))
    if not names:
        yield provider_settings.NO_MANIFEST_NEEDED.about(section, section=section)
    elif not plan.cluster.is_openshift:
        yield provider_settings.TALOS_PATCH_NOT_DELIVERED.about(names, section=section)
    elif plan.cluster.phase != "running":  # for a running cluster, the run gives the commands that apply them, once
        yield provider_settings.MANIFESTS_NOT_DELIVERED.about(names, section=section)

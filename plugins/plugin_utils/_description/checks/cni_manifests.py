"""Checks what Cilium's and Antrea's operators on OpenShift are told, or would assume, against the plan."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ....module_utils._core.checks import cni_manifests
from ....module_utils._core.findings import Finding
from ..._catalog.cnis import ANTREA_OPERATORS_MTU, CILIUM_VXLAN_PORTS_ON_OPENSHIFT
from ..._model.cluster import DEFAULT_MTU, Cluster
from .manifests import resources


def cilium_port(cluster: Cluster) -> Iterator[Finding]:
    """Report a VXLAN port that the plan lacks, or two ports that someone else would have to open for want of one."""
    if not cluster.is_openshift or cluster.cni != "cilium" or cluster.tunnels != ("vxlan",):
        return
    stated = cluster.cni_options.get("tunnel_port")
    if not stated and not cluster.sections["security_groups"].is_ours:
        yield cni_manifests.CILIUM_PORT_UNKNOWN.about("cni_options.tunnel_port")
    planned = (stated,) if stated else CILIUM_VXLAN_PORTS_ON_OPENSHIFT
    for config in resources(cluster, "CiliumConfig"):
        # Some of the operators have the chart's values one level down.
        port = config.at("spec").word("tunnelPort") or config.at("spec", "cilium").word("tunnelPort")
        if port.isdecimal() and int(port) not in (0, *planned):
            yield cni_manifests.CILIUM_PORT_NOT_PLANNED.about(config.place.file, port=int(port))


def antrea_mtu(cluster: Cluster) -> Iterator[Finding]:
    """Report a pod MTU that Antrea's operator sets, and that the machine network has no room for."""
    fits = cluster.pod_mtu
    if not cluster.is_openshift or cluster.cni != "antrea" or fits is None:
        return
    installs = resources(cluster, "AntreaInstall")
    if not installs and fits < ANTREA_OPERATORS_MTU and "mtu" not in cluster.cni_options:
        yield cni_manifests.ANTREA_MTU_UNKNOWN.about("networks.mtu", pod_mtu=ANTREA_OPERATORS_MTU, fits=fits)
    mtu = cluster.networks.mtu
    for install in installs:
        setting = re.search(r"\bdefaultmtu\"?: *(\d+)", re.sub("#.*", "", install.at("spec").word("antreaAgentConfig")))
        pod_mtu = int(setting[1]) if setting else ANTREA_OPERATORS_MTU  # with 0, each agent finds the right one
        if pod_mtu > fits:
            check = cni_manifests.ANTREA_MTU_TOO_LARGE if mtu else cni_manifests.ANTREA_MTU_TOO_LARGE_WARNING
            yield check.about(install.place.file, pod_mtu=pod_mtu, fits=fits, mtu=mtu or DEFAULT_MTU)

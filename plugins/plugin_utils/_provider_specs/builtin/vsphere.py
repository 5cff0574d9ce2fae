"""Describes vSphere: the VMs' MACs, and their kernel arguments."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING

from ....module_utils._core.checks import provider_settings
from ....module_utils._core.findings import Finding
from ..._catalog.flows import OVERLAY
from ..._jobs.job import Arguments, Job
from ..._model.cluster import Cluster
from ..._model.node import Node
from ..._model.plan import Plan
from .. import arguments
from ..spec import TLS_KEYS, ModuleSpec, PlatformSpec, SurveySpec
from .static import vms_read_kernel_arguments

if TYPE_CHECKING:  # a run that does not use this provider need not load its options
    from ....module_utils._providers.vsphere.options import VsphereNodeArgument, VsphereVmsArguments


def vms(plan: Plan, job: Job) -> VsphereVmsArguments:
    """Return the arguments of `vsphere_vms`."""
    cluster = plan.cluster
    # The known cases of corruption are all with VXLAN. CoreOS turns that offload off by itself.
    offload_can_corrupt = "vxlan" in cluster.tunnels and not cluster.is_openshift
    return {
        **arguments.static_network(cluster),
        "nodes": [_node(node, cluster) for node in arguments.nodes_with_vms(cluster)] if cluster.has_vms else [],
        "static": cluster.sections["dhcp"].provider == "static" and vms_read_kernel_arguments(cluster),
        "reads_kernel_arguments": vms_read_kernel_arguments(cluster),
        "tunnel_port": next((flow.ports[0] for flow in plan.flows if flow.reason == OVERLAY and flow.ports), None),
        "offload_is_suspect": offload_can_corrupt and not _turns_offload_off(cluster),
    }


def _node(node: Node, cluster: Cluster) -> VsphereNodeArgument:
    link = arguments.link(node, cluster)
    if cluster.sections["dhcp"].provider != "static":
        link["node_vlan"] = None
    domain = node.failure_domain if cluster.platform.failure_domains else None
    return {
        **arguments.vm(node),
        **link,
        "failure_domain": domain,
        "network": arguments.platform_network(node, cluster),
    }


def _connection(cluster: Cluster, job: Job) -> Arguments:
    """Return the connection, with the failure domains, because a teardown needs every vCenter too."""
    usual = arguments.vm_connection(cluster, job)
    domains = cluster.platform.failure_domains
    if not domains:
        return {**usual, **arguments.platform_keys("datacenter", "folder", "network")(cluster, job)}
    listing = [{**asdict(domain), "networks": list(domain.networks)} for domain in domains]
    return {**usual, "address": None, "port": None, "failure_domains": listing}


def _check_failure_domains(cluster: Cluster) -> Iterator[Finding]:
    counts = Counter(domain.name for domain in cluster.platform.failure_domains)
    for name, count in counts.items():
        if count > 1:
            yield provider_settings.DUPLICATE_FAILURE_DOMAIN.about(name)
    for node in cluster.nodes:
        if not node.failure_domain or node.failure_domain in counts:
            continue
        if counts:
            yield provider_settings.UNKNOWN_FAILURE_DOMAIN.about(
                node.name, domain=node.failure_domain, known=list(counts)
            )
        else:
            yield provider_settings.NO_FAILURE_DOMAINS.about(node.name)


def _turns_offload_off(cluster: Cluster) -> bool:
    """Return True if the description asks for the offload workaround, and the provider of sysctls can apply it."""
    is_able = "offload_workaround" in cluster.sections["sysctls"].capabilities.platform_takes
    return is_able and bool(cluster.platform.options.get("offload_workaround"))


def _default_providers(cluster: Cluster) -> Mapping[str, str]:
    """Return nftables for nodes that Ansible can log in to, because vSphere has no firewall of its own."""
    return {"security_groups": "nftables"} if cluster.facts.sysctls_provider == "host" else {}


PLATFORM = PlatformSpec(
    "vsphere",
    takes=("address", "port", "datacenter", "folder", "network", "failure_domains", *TLS_KEYS),
    node_takes=("vm", "failure_domain"),
    checks=_check_failure_domains,
    usual=_default_providers,
    nics=ModuleSpec("vsphere_vms", vms, _connection, credentials="vsphere", learns=True),
    surveyor=SurveySpec("_providers.vsphere.survey", "network"),
    api_port=443,
    nodes_call_api=True,
    boots_fixed_addresses=True,
    allow_simulated_nodes=(
        "On the probe VM's port group, accept forged transmits and turn on MAC learning or promiscuous mode."
        " With NSX, leave that VM out of SpoofGuard and the distributed firewall."
    ),
)

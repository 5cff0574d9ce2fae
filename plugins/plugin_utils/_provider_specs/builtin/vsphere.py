"""vSphere: the VMs' MACs, and their kernel arguments."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING

from ....module_utils._core.findings import Finding, fault, format_list, warning
from ..._catalog.flows import OVERLAY
from ..._jobs.job import Arguments, Job
from .. import arguments
from ..spec import TLS, Module, Platform, Surveyor

if TYPE_CHECKING:
    from ....module_utils._providers.vsphere.placement import NodeArgument
    from ....module_utils._providers.vsphere.vms import VmsArguments
    from ..._description.model import Cluster, Node
    from ..._plan.model import Plan


def vms(plan: Plan, job: Job) -> VmsArguments:
    cluster = plan.cluster
    # The reports are of VXLAN overlays. CoreOS turns that offload off by itself.
    offload_can_corrupt = "vxlan" in cluster.tunnels and not cluster.is_openshift
    return {
        **arguments.static_network(cluster),
        "nodes": [_node(node, cluster) for node in arguments.served_nodes(cluster)] if cluster.has_vms else [],
        "static": cluster.sections["dhcp"].provider == "static",
        "tunnel_port": next((flow.ports[0] for flow in plan.flows if flow.reason == OVERLAY and flow.ports), None),
        "offload_is_suspect": offload_can_corrupt and not _turns_offload_off(cluster),
    }


def _node(node: Node, cluster: Cluster) -> NodeArgument:
    (usual,), link = arguments.vms([node]), arguments.link(node, cluster)
    if cluster.sections["dhcp"].provider != "static":
        link["node_vlan"] = None
    domain = node.failure_domain if cluster.platform.failure_domains else None
    return {**usual, **link, "failure_domain": domain, "network": arguments.own_network(node, cluster)}


def _connection(cluster: Cluster, job: Job) -> Arguments:
    """A teardown needs every vCenter too."""
    usual = arguments.vm_connection(cluster, job)
    if not (domains := cluster.platform.failure_domains):
        return {**usual, **arguments.platform_keys("datacenter", "folder", "network")(cluster, job)}
    listing = [{**asdict(domain), "networks": list(domain.networks)} for domain in domains]
    return {**usual, "address": None, "port": None, "failure_domains": listing}


def _failure_domains(cluster: Cluster) -> Iterator[Finding]:
    names = Counter(domain.name for domain in cluster.platform.failure_domains)
    if repeated := [name for name, count in names.items() if count > 1]:
        message = "several failure domains have this name"
        yield fault("platform.failure_domain", format_list(repeated), message, "give each its own")
    strays = [node for node in cluster.nodes if node.failure_domain and node.failure_domain not in names]
    subject = format_list(node.name for node in strays)
    if strays and names:
        message = f"there is no failure domain {format_list(dict.fromkeys(node.failure_domain for node in strays))}"
        yield fault("platform.failure_domain", subject, message, f"use one of {format_list(names, len(names))}")
    elif strays:
        message = "no failure domains are described, so its `failure_domain` is not used"
        yield warning("input.unused_key", subject, message, "remove it, or list `platform.failure_domains`")


def _turns_offload_off(cluster: Cluster) -> bool:
    is_able = "offload_workaround" in cluster.sections["sysctls"].descriptor.platform_takes
    return is_able and bool(cluster.platform.options.get("offload_workaround"))


def _usual(cluster: Cluster) -> Mapping[str, str]:
    """vSphere has no firewall of its own, so nodes that Ansible can log in to filter for themselves."""
    return {"security_groups": "nftables"} if cluster.facts.sysctls_provider == "host" else {}


PLATFORM = Platform(
    "vsphere",
    takes=("address", "port", "datacenter", "folder", "network", "failure_domains", *TLS),
    node_takes=("vm", "failure_domain"),
    checks=_failure_domains,
    usual=_usual,
    nics=Module("vsphere_vms", vms, _connection, credentials="vsphere", learns=True),
    surveyor=Surveyor("_providers.vsphere.survey", "network"),
    api_port=443,
    nodes_call_api=True,
    boots_fixed_addresses=True,
    admit_stand_ins=(
        "on the probe VM's port group, accept forged transmits and turn on MAC learning or promiscuous mode;"
        " with NSX, leave that VM out of SpoofGuard and the distributed firewall"
    ),
)

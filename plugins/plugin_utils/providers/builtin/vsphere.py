"""vSphere: the VMs' MACs, and their kernel arguments."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ...catalog.flows import OVERLAY
from ...jobs import Job
from .. import arguments
from ..arguments import texts
from ..descriptor import TLS, Module, Platform

if TYPE_CHECKING:
    from ....module_utils.vmware.vms import VmsArguments
    from ...description.model import Cluster
    from ...planning.model import Plan


def vms(plan: Plan, job: Job) -> VmsArguments:
    cluster, options = plan.cluster, plan.cluster.platform.options
    # The reports are of VXLAN overlays. CoreOS turns that offload off by itself.
    offload_can_corrupt = "vxlan" in cluster.tunnels and not cluster.is_openshift
    return {
        "datacenter": options.get("datacenter"),
        "folder": options.get("folder"),
        "network": options.get("network"),
        "subnets": arguments.subnets(cluster),
        "nameservers": texts(cluster.networks.nameservers),
        "mtu": cluster.networks.mtu,
        "nodes": arguments.served_vms(cluster) if cluster.has_vms else [],
        "static": cluster.sections["dhcp"].provider == "static",
        "tunnel_port": next((flow.ports[0] for flow in plan.flows if flow.reason == OVERLAY and flow.ports), None),
        "offload_is_suspect": offload_can_corrupt and not _turns_offload_off(cluster),
    }


def _turns_offload_off(cluster: Cluster) -> bool:
    is_able = "offload_workaround" in cluster.sections["sysctls"].descriptor.platform_takes
    return is_able and bool(cluster.platform.options.get("offload_workaround"))


def _usual(cluster: Cluster) -> Mapping[str, str]:
    """vSphere has no firewall of its own, so nodes that Ansible can log in to filter for themselves."""
    return {"security_groups": "nftables"} if cluster.facts.sysctls_provider == "host" else {}


PLATFORM = Platform(
    "vsphere",
    takes=("address", "port", "datacenter", "folder", "network", *TLS),
    node_takes=("vm",),
    usual=_usual,
    nics=Module("vsphere_vms", vms, arguments.vm_connection, credentials="vsphere", learns=True),
    api_port=443,
    nodes_call_api=True,
    boots_fixed_addresses=True,
    admit_stand_ins=(
        "on the probe VM's port group, accept forged transmits and turn on MAC learning or promiscuous mode;"
        " with NSX, leave that VM out of SpoofGuard and the distributed firewall"
    ),
)

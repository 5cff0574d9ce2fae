"""Proxmox VE: the VMs' NICs, its firewall, DHCP from its SDN, and addresses through cloud-init."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ....module_utils._core.findings import Finding, fault, warning
from ....module_utils._providers.proxmox.sdn import vnet_name
from ..._jobs.job import Job
from .. import arguments
from ..arguments import platform_keys, texts
from ..spec import TLS, Module, Platform, ProviderSpec, Surveyor

if TYPE_CHECKING:
    from ....module_utils._providers.proxmox.cloud_init import CloudInitArguments
    from ....module_utils._providers.proxmox.firewall import FirewallArguments
    from ....module_utils._providers.proxmox.guests import NetworkArguments
    from ....module_utils._providers.proxmox.nics import NicsArguments
    from ....module_utils._providers.proxmox.rules_info import RulesInfoArguments
    from ....module_utils._providers.proxmox.sdn import SdnArguments
    from ..._description.model import Cluster, Networks, Node
    from ..._plan.model import Plan


def _bridge(cluster: Cluster) -> str | None:
    if "bridge" in cluster.platform.options:
        return str(cluster.platform.options["bridge"])
    return vnet_name(cluster.domain) if cluster.sections["dhcp"].provider == "proxmox" else None


def _vlan(node: Node, cluster: Cluster) -> int | None:
    """A node that is in no machine network counts as in the first."""
    homes = cluster.networks.of(node) or cluster.networks.machine[:1]
    return cluster.platform.options.get("vlan") or next((entry.vlan for entry in homes if entry.vlan), None)


def _networks(cluster: Cluster, nodes: Sequence[Node]) -> NetworkArguments:
    has_one_vnet = cluster.sections["dhcp"].provider == "proxmox"
    return {
        "nodes": arguments.vms(nodes),
        "bridge": _bridge(cluster),
        "vlan": None,
        "node_networks": [
            {
                "name": node.name,
                "bridge": None if has_one_vnet else arguments.own_network(node, cluster),
                "vlan": None if has_one_vnet else _vlan(node, cluster),
            }
            for node in nodes
        ],
    }


def nics(plan: Plan, job: Job) -> NicsArguments:
    cluster = plan.cluster
    found: NicsArguments = {
        **_networks(cluster, arguments.served_nodes(cluster)),
        "subnets": arguments.subnets(cluster),
        "address_check": "compare",
        "untagged": cluster.sections["dhcp"].provider == "proxmox",
    }
    if cluster.sections["dhcp"].provider == "cloud_init":
        is_about_to_change = job.step in ("compare", "apply")
        found["address_check"] = "none" if is_about_to_change else "require"
    return found


def _tells_addresses(networks: Networks) -> bool:
    """Not where a node's address decides its bridge or VLAN: those are set as the VM is read."""
    machine = networks.machine
    families = {entry.cidr.version for entry in machine}
    has_choice = len(machine) > len(families) and any(entry.network or entry.vlan for entry in machine)
    return bool(machine) and not has_choice


def cloud_init(plan: Plan, job: Job) -> CloudInitArguments:
    cluster = plan.cluster
    return {
        **_networks(cluster, arguments.served_nodes(cluster)),
        "subnets": arguments.subnets(cluster),
        "nameservers": texts(cluster.networks.nameservers),
        "search": list(cluster.networks.search),
    }


def _cloud_init_limits(cluster: Cluster) -> Iterator[Finding]:
    if cluster.is_openshift:
        message = "CoreOS does not run cloud-init, so its nodes may never take these addresses"
        yield warning("dhcp.limits", "dhcp", message, "use a DHCP provider, or `dhcp: static`")
    if cluster.networks.ntp:
        message = "Proxmox's cloud-init settings have no time server"
        yield warning("dhcp.limits", "networks.ntp", message, "set it in the image, or in a vendor snippet")
    if cluster.networks.mtu:
        message = "Proxmox's cloud-init settings have no MTU"
        yield warning("dhcp.limits", "networks.mtu", message, "set `mtu` on each VM's NIC; `verify` measures it")


def _machine_networks(cluster: Cluster) -> Iterator[Finding]:
    tag = cluster.platform.options.get("vlan")
    has_one_vnet = cluster.sections["dhcp"].provider == "proxmox"
    if has_one_vnet and (tag or any(entry.vlan for entry in cluster.networks.machine)):
        message = "with DHCP from Proxmox's SDN the nodes are on a vnet without VLANs, so it is not used"
        yield warning("input.unused_key", "vlan", message, "remove it, or use another DHCP provider")
    for entry in cluster.networks.machine:
        if entry.network and has_one_vnet:
            message = "with DHCP from Proxmox's SDN every node is on one vnet, so its `network` is not used"
            yield warning("input.unused_key", entry.cidr, message, "remove it; `platform.bridge` names the vnet")
        elif entry.network and not re.fullmatch(r"[\w.-]{1,15}", entry.network):
            yield fault("platform.network", entry.cidr, "its `network` is no bridge's name", "write one such as vmbr1")
        if tag and entry.vlan not in (None, tag):
            message = f"`platform.vlan` is {tag}, so its `vlan` is not used"
            yield warning("input.unused_key", entry.cidr, message, "remove one of the two")
        if entry.node_vlan and (tag or entry.vlan):
            message = "both Proxmox and the nodes would tag its frames"
            yield warning("platform.vlan", entry.cidr, message, "keep either `vlan` or `node_vlan`")


def _is_only_a_default(cluster: Cluster) -> bool:
    """Return True if the description does not ask for a firewall, so that it may do without one."""
    section = cluster.sections["security_groups"]
    return not section.is_stated and not section.options.get("enable_datacenter")


def firewall(plan: Plan, job: Job) -> FirewallArguments:
    cluster = plan.cluster
    pods = cluster.networks.pod_ranges if "routed" in cluster.traits else ()
    return {
        **_networks(cluster, cluster.members),
        "etcd_nodes": [node.name for node in cluster.members if "etcd" in node.roles],
        "rules": arguments.rules(plan),
        "members": arguments.addresses_by_role(cluster),
        "shared_addresses": texts((*cluster.vips, *cluster.networks.service_pool_ranges, *pods)),
        "admin": texts(cluster.networks.admin or ()),
        "enable_datacenter": cluster.sections["security_groups"].options.get("enable_datacenter", False),
        "only_if_active": _is_only_a_default(cluster),
    }


def sdn(plan: Plan, job: Job) -> SdnArguments:
    cluster, networks = plan.cluster, plan.cluster.networks
    return {
        "subnets": arguments.subnets(cluster),
        "nameservers": texts(networks.nameservers),
        "mtu": networks.mtu,
        "pool": texts(cluster.sections["dhcp"].options.get("pool", ())),
        "nodes": arguments.served_vms(cluster),
        "bridge": _bridge(cluster),
        "keep_free": [*arguments.kept_free(cluster), *texts(networks.nameservers)],
        "snat": cluster.sections["dhcp"].options.get("snat"),
    }


def nodes(plan: Plan, job: Job) -> RulesInfoArguments:
    cluster = plan.cluster
    return {
        "nodes": arguments.vms(cluster.members),
        "bridge": _bridge(cluster),
        "only_if_active": _is_only_a_default(cluster),
    }


_CONNECTION = platform_keys("address", "port", *TLS)
SDN = Module("proxmox_sdn", sdn, _CONNECTION, credentials="proxmox")
CLOUD_INIT = Module("proxmox_cloud_init", cloud_init, _CONNECTION, credentials="proxmox")
# Until mid-2024, any change to a stopped VM's NIC got it a new mapping.
FIREWALL = Module("proxmox_firewall", firewall, _CONNECTION, credentials="proxmox", makes_stale=(SDN.name,))
RULES_INFO = Module("proxmox_rules_info", nodes, _CONNECTION, credentials="proxmox")
# A NIC that joins a vnet gets a mapping of Proxmox's choosing.
NICS = Module(
    "proxmox_nics", nics, arguments.vm_connection, credentials="proxmox", learns=True, makes_stale=(SDN.name,)
)

PROVIDERS = (
    ProviderSpec(
        "security_groups",
        "proxmox",
        FIREWALL,
        takes=("enable_datacenter",),
        platform="proxmox",
        rules_reader=RULES_INFO,
        filters_by_address=True,
    ),
    ProviderSpec(
        "dhcp", "proxmox", SDN, takes=("pool", "snat"), platform="proxmox", needs_vms=True, filters_its_segment=True
    ),
    ProviderSpec(
        "dhcp",
        "cloud_init",
        CLOUD_INIT,
        platform="proxmox",
        checks=_cloud_init_limits,
        needs_vms=True,
        gives_leases=False,
        hands_out_router=True,
    ),
)
PLATFORM = Platform(
    "proxmox",
    takes=("address", "port", "bridge", "vlan", *TLS),
    node_takes=("vm",),
    network_takes=("network", "vlan"),
    checks=_machine_networks,
    usual=lambda cluster: {"security_groups": "proxmox"},
    nics=NICS,
    tells_addresses=_tells_addresses,
    rules_reader=RULES_INFO,
    surveyor=Surveyor("_providers.proxmox.survey", "bridge"),
    api_port=8006,
    admit_stand_ins="turn off the probe VM's firewall, or its `macfilter` and `ipfilter` and let all input in",
)

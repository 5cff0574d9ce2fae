"""Describes Proxmox VE: the VMs' NICs, its firewall, DHCP from its SDN, and addresses through cloud-init."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ....module_utils._core.checks import provider_settings
from ....module_utils._core.findings import Finding
from ....module_utils._providers.proxmox.names import vnet_name
from ..._jobs.job import Job
from ..._model.cluster import Cluster
from ..._model.networks import Networks
from ..._model.node import Node
from ..._model.plan import Plan
from .. import arguments
from ..arguments import platform_keys, texts
from ..spec import TLS_KEYS, ModuleSpec, PlatformSpec, ProviderSpec, SurveySpec

if TYPE_CHECKING:  # a run that does not use this provider need not load its options
    from ....module_utils._providers.proxmox.options import (
        ProxmoxCloudInitArguments,
        ProxmoxFirewallArguments,
        ProxmoxNetworkArguments,
        ProxmoxNicsArguments,
        ProxmoxRulesInfoArguments,
        ProxmoxSdnArguments,
    )

BRIDGE_NAME = re.compile(r"[\w.-]{1,15}")


def _bridge(cluster: Cluster) -> str | None:
    """Return the stated bridge, or else the vnet that we make for DHCP."""
    if "bridge" in cluster.platform.options:
        return str(cluster.platform.options["bridge"])
    return vnet_name(cluster.domain) if cluster.sections["dhcp"].provider == "proxmox" else None


def _vlan(node: Node, cluster: Cluster) -> int | None:
    """Return the tag of a node's NIC. A node that is in no machine network counts as being in the first."""
    networks = cluster.networks.of(node) or cluster.networks.machine[:1]
    return cluster.platform.options.get("vlan") or next((network.vlan for network in networks if network.vlan), None)


def _networks(cluster: Cluster, nodes: Sequence[Node]) -> ProxmoxNetworkArguments:
    """Return the nodes with the bridge and the VLAN of each. With DHCP from the SDN, they are all on one vnet."""
    has_one_vnet = cluster.sections["dhcp"].provider == "proxmox"
    return {
        "nodes": [arguments.vm(node) for node in nodes],
        "bridge": _bridge(cluster),
        "vlan": None,
        "node_networks": [
            {
                "name": node.name,
                "bridge": None if has_one_vnet else arguments.platform_network(node, cluster),
                "vlan": None if has_one_vnet else _vlan(node, cluster),
            }
            for node in nodes
        ],
    }


def nics(plan: Plan, job: Job) -> ProxmoxNicsArguments:
    """Return the arguments of `proxmox_nics`."""
    cluster = plan.cluster
    wanted: ProxmoxNicsArguments = {
        **_networks(cluster, arguments.nodes_with_vms(cluster)),
        "subnets": arguments.subnets(cluster),
        "address_check": "compare",
        "untagged": cluster.sections["dhcp"].provider == "proxmox",
    }
    if cluster.sections["dhcp"].provider == "cloud_init":
        is_about_to_change = job.step in ("compare", "apply")
        wanted["address_check"] = "none" if is_about_to_change else "require"
    return wanted


def _tells_addresses(networks: Networks) -> bool:
    """Return True if a node's IP addresses may be left to be read from its VM.

    They may not where the address decides the node's bridge or VLAN, because those are set as the VM is read.
    """
    machine = networks.machine
    families = {network.cidr.version for network in machine}
    has_choice = len(machine) > len(families) and any(network.network or network.vlan for network in machine)
    return bool(machine) and not has_choice


def cloud_init(plan: Plan, job: Job) -> ProxmoxCloudInitArguments:
    """Return the arguments of `proxmox_cloud_init`."""
    cluster = plan.cluster
    return {
        **_networks(cluster, arguments.nodes_with_vms(cluster)),
        "subnets": arguments.subnets(cluster),
        "nameservers": texts(cluster.networks.nameservers),
        "search": list(cluster.networks.search),
    }


def _check_cloud_init(cluster: Cluster) -> Iterator[Finding]:
    if cluster.is_openshift:
        yield provider_settings.COREOS_HAS_NO_CLOUD_INIT.about("dhcp")
    if cluster.networks.ntp:
        yield provider_settings.CLOUD_INIT_HAS_NO_NTP.about("networks.ntp")
    if cluster.networks.mtu:
        yield provider_settings.CLOUD_INIT_HAS_NO_MTU.about("networks.mtu")


def _check_machine_networks(cluster: Cluster) -> Iterator[Finding]:
    tag = cluster.platform.options.get("vlan")
    has_one_vnet = cluster.sections["dhcp"].provider == "proxmox"
    if has_one_vnet and (tag or any(network.vlan for network in cluster.networks.machine)):
        yield provider_settings.SDN_IGNORES_VLAN.about("vlan")
    for network in cluster.networks.machine:
        if network.network and has_one_vnet:
            yield provider_settings.SDN_IGNORES_NETWORK.about(network.cidr)
        elif network.network and not BRIDGE_NAME.fullmatch(network.network):
            yield provider_settings.INVALID_BRIDGE_NAME.about(network.cidr)
        if tag and network.vlan not in (None, tag):
            yield provider_settings.PLATFORM_VLAN_WINS.about(network.cidr, vlan=tag)
        if network.node_vlan and (tag or network.vlan):
            yield provider_settings.FRAMES_TAGGED_TWICE.about(network.cidr)


def _is_only_a_default(cluster: Cluster) -> bool:
    """Return True if the description does not ask for a firewall, so that it may do without one."""
    section = cluster.sections["security_groups"]
    return not section.is_stated and not section.options.get("enable_datacenter")


def firewall(plan: Plan, job: Job) -> ProxmoxFirewallArguments:
    """Return the arguments of `proxmox_firewall`."""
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


def sdn(plan: Plan, job: Job) -> ProxmoxSdnArguments:
    """Return the arguments of `proxmox_sdn`."""
    cluster, networks = plan.cluster, plan.cluster.networks
    return {
        "subnets": arguments.subnets(cluster),
        "nameservers": texts(networks.nameservers),
        "mtu": networks.mtu,
        "pool": texts(cluster.sections["dhcp"].options.get("pool", ())),
        "nodes": [arguments.vm(node) for node in arguments.nodes_with_vms(cluster)],
        "bridge": _bridge(cluster),
        "keep_free": [*arguments.kept_free(cluster), *texts(networks.nameservers)],
        "snat": cluster.sections["dhcp"].options.get("snat"),
    }


def nodes(plan: Plan, job: Job) -> ProxmoxRulesInfoArguments:
    """Return the arguments of `proxmox_rules_info`."""
    cluster = plan.cluster
    return {
        "nodes": [arguments.vm(node) for node in cluster.members],
        "bridge": _bridge(cluster),
        "only_if_active": _is_only_a_default(cluster),
    }


_CONNECTION = platform_keys("address", "port", *TLS_KEYS)
SDN = ModuleSpec("proxmox_sdn", sdn, _CONNECTION, credentials="proxmox")
CLOUD_INIT = ModuleSpec("proxmox_cloud_init", cloud_init, _CONNECTION, credentials="proxmox")
# Until mid-2024, any change to a stopped VM's NIC got it a new mapping.
FIREWALL = ModuleSpec("proxmox_firewall", firewall, _CONNECTION, credentials="proxmox", makes_stale=(SDN.name,))
RULES_INFO = ModuleSpec("proxmox_rules_info", nodes, _CONNECTION, credentials="proxmox")
# A NIC that joins a vnet gets a mapping of Proxmox's choosing.
NICS = ModuleSpec(
    "proxmox_nics", nics, arguments.vm_connection, credentials="proxmox", learns=True, makes_stale=(SDN.name,)
)

PROVIDERS = (
    ProviderSpec(
        "security_groups",
        "proxmox",
        FIREWALL,
        summary="An ipset and a security group for each role, and each VM's firewall",
        takes=("enable_datacenter",),
        platform="proxmox",
        rules_reader=RULES_INFO,
        filters_by_address=True,
    ),
    ProviderSpec(
        "dhcp",
        "proxmox",
        SDN,
        summary="An SDN zone and vnet, with a mapping for each node",
        takes=("pool", "snat"),
        platform="proxmox",
        needs_vms=True,
        filters_its_segment=True,
    ),
    ProviderSpec(
        "dhcp",
        "cloud_init",
        CLOUD_INIT,
        summary="Each node's fixed addresses, in the cloud-init settings of its VM",
        platform="proxmox",
        checks=_check_cloud_init,
        needs_vms=True,
        gives_leases=False,
        hands_out_router=True,
    ),
)
PLATFORM = PlatformSpec(
    "proxmox",
    takes=("address", "port", "bridge", "vlan", *TLS_KEYS),
    node_takes=("vm",),
    network_takes=("network", "vlan"),
    checks=_check_machine_networks,
    usual=lambda cluster: {"security_groups": "proxmox"},
    nics=NICS,
    tells_addresses=_tells_addresses,
    rules_reader=RULES_INFO,
    surveyor=SurveySpec("_providers.proxmox.survey", "bridge"),
    api_port=8006,
    allow_simulated_nodes="Turn off the probe VM's firewall, or its `macfilter` and `ipfilter` and let all input in.",
)

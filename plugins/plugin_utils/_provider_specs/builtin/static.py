"""Describes fixed addresses for nodes without DHCP: kernel arguments, and NMState for the agent installer."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import yaml

from ....module_utils._core.checks import provider_settings
from ....module_utils._core.findings import Finding
from ....module_utils._core.kernel_arguments import kernel_arguments
from ..._model.cluster import Cluster
from ..._model.node import Node
from ..._model.plan import Plan
from ..arguments import bonding, link, static_network, texts
from ..nmstate import agent_host
from ..spec import FilesSpec, ProviderSpec

# The kernel's bonding options that only some modes have.
MODES_WITH = {
    "lacp_rate": ("802.3ad",),
    "xmit_hash_policy": ("802.3ad", "balance-xor", "balance-tlb"),
    "fail_over_mac": ("active-backup",),
}


def files(plan: Plan) -> dict[str, str]:
    """Return each node's kernel arguments, and the hosts for agent-config.yaml."""
    cluster, network = plan.cluster, static_network(plan.cluster)
    lines = [
        f"{node.name}: {kernel_arguments(node.fqdn, texts(node.ips), node.mac, link(node, cluster), network)}"
        for node in cluster.members
    ]
    hosts, left_out = [], ""
    for node in _agent_nodes(cluster):
        if node.mac:
            hosts.append(agent_host(node, cluster))
        else:
            left_out += f"# {node.name} is left out: its MAC is not known.\n"
    return {
        "static/kernel-arguments.txt": "\n".join(lines),
        "static/agent-hosts.yaml": left_out + yaml.safe_dump({"hosts": hosts}, sort_keys=False),
    }


def _agent_nodes(cluster: Cluster) -> list[Node]:
    """Return the nodes that the agent installer would have. It uses no bootstrap node."""
    return [node for node in cluster.members if node.role != "bootstrap"]


def vms_read_kernel_arguments(cluster: Cluster) -> bool:
    """Return True if the platform can hand the nodes their kernel arguments.

    Only CoreOS from the platform's own image looks for them. The ISOs of the agent and assisted installers do not.
    """
    is_from_platform_image = cluster.is_openshift and cluster.install_method == "upi"
    return is_from_platform_image and cluster.has_vms and cluster.platform.capabilities.boots_fixed_addresses


def _undelivered(plan: Plan, section: str) -> Iterator[Finding]:
    if not vms_read_kernel_arguments(plan.cluster):
        yield provider_settings.STATIC_FILES_NOT_DELIVERED.about("manifests/static/")


def _checks(cluster: Cluster) -> Iterator[Finding]:
    for check in (_check_resolver, _check_macs, _check_vlans, _check_bonds, _check_imported_nmstate):
        yield from check(cluster)


def _check_resolver(cluster: Cluster) -> Iterator[Finding]:
    if cluster.members and not cluster.networks.nameservers:
        yield provider_settings.STATIC_NEEDS_RESOLVER.about("networks.nameservers")


def _check_macs(cluster: Cluster) -> Iterator[Finding]:
    if cluster.has_vms:
        return  # the platform tells its VMs' MACs, and reports the VMs that it lacks
    for node in _agent_nodes(cluster):
        if not node.mac:
            yield provider_settings.STATIC_NODE_WITHOUT_MAC.about(node.name)


def _check_vlans(cluster: Cluster) -> Iterator[Finding]:
    tagging_a_nic = set()  # the nodes whose VLAN is directly on a NIC, and not on a bond
    for node in cluster.members:
        vlans = {network.node_vlan for network in cluster.networks.of(node) if network.node_vlan}
        if len(vlans) > 1:
            yield replace(provider_settings.NODE_VLANS_DIFFER.about(node.name), key="networks.machine")
        if vlans and not node.bond_macs:
            tagging_a_nic.add(node.name)
            if not link(node, cluster)["vlan_parent"]:
                yield replace(provider_settings.VLAN_PARENT_NEEDED.about(node.name), key="dhcp.vlan_parent")
    for node in cluster.nodes:
        if node.vlan_parent and node.name not in tagging_a_nic:
            yield provider_settings.VLAN_PARENT_UNUSED.about(node.name)
    if "vlan_parent" in cluster.sections["dhcp"].options and not tagging_a_nic:
        yield provider_settings.VLAN_PARENT_UNUSED.about("dhcp")


def _check_bonds(cluster: Cluster) -> Iterator[Finding]:
    bonded = [node for node in cluster.members if node.bond_macs]
    for node in bonded:
        if node.mac not in node.bond_macs:
            yield provider_settings.MAC_NOT_IN_BOND.about(node.name)
    options = bonding(cluster)
    for option, modes in MODES_WITH.items():
        if option in options and options["mode"] not in modes:
            finding = provider_settings.OPTION_NOT_IN_BOND_MODE.about(
                "dhcp.bonding", mode=options["mode"], option=option, modes=modes
            )
            yield replace(finding, key=f"dhcp.bonding.{option}")
    if not bonded and any(key.startswith("bonding.") for key in cluster.sections["dhcp"].options):
        yield provider_settings.BONDING_UNUSED.about("dhcp.bonding")


def _check_imported_nmstate(cluster: Cluster) -> Iterator[Finding]:
    """Warn of a bond or a VLAN that an imported file has, and that the written addresses would lack."""
    for node in cluster.members:
        if node.other_macs and not node.bond_macs:
            yield provider_settings.IMPORTED_BOND_LOST.about(node.name)
        if node.tags_vlan and not link(node, cluster)["node_vlan"]:
            yield provider_settings.IMPORTED_VLAN_LOST.about(node.name)


PROVIDERS = (
    ProviderSpec(
        "dhcp",
        "static",
        summary="Kernel arguments and NMState in `manifests/static/`. On vSphere, the VMs of OpenShift with `upi`"
        " get the kernel arguments too",
        files=FilesSpec(files, _undelivered, are_manifests=False),
        takes=("vlan_parent", "bonding"),
        node_takes=("bond_macs", "vlan_parent"),
        network_takes=("node_vlan",),
        checks=_checks,
        needs_vms=True,
        gives_leases=False,
        hands_out_router=True,
    ),
)

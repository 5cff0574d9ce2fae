"""Fixed addresses, for nodes that boot without DHCP: kernel arguments, and NMState for the agent installer."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import yaml

from ....module_utils._core.findings import Finding, fault, format_list, warning
from ....module_utils._core.kernel_arguments import kernel_arguments
from ..arguments import bonding, link, static_network, texts
from ..nmstate import agent_host
from ..spec import Files, ProviderSpec

if TYPE_CHECKING:
    from ..._description.model import Cluster, Node
    from ..._plan.model import Plan

# The kernel's bonding options that only some modes have.
MODES_WITH = {
    "lacp_rate": ("802.3ad",),
    "xmit_hash_policy": ("802.3ad", "balance-xor", "balance-tlb"),
    "fail_over_mac": ("active-backup",),
}


def files(plan: Plan) -> dict[str, str]:
    cluster, network = plan.cluster, static_network(plan.cluster)
    lines = [
        f"{node.name}: {kernel_arguments(node.fqdn, texts(node.ips), node.mac, link(node, cluster), network)}"
        for node in cluster.members
    ]
    hosts = [agent_host(node, cluster) for node in _agents(cluster) if node.mac]
    left_out = "".join(
        f"# {node.name} is left out: its MAC is not known.\n" for node in _agents(cluster) if not node.mac
    )
    return {
        "static/kernel-arguments.txt": "\n".join(lines),
        "static/agent-hosts.yaml": left_out + yaml.safe_dump({"hosts": hosts}, sort_keys=False),
    }


def _agents(cluster: Cluster) -> list[Node]:
    return [node for node in cluster.members if node.role != "bootstrap"]


def _undelivered(plan: Plan, section: str) -> Iterator[Finding]:
    if not (plan.cluster.has_vms and plan.cluster.platform_facts.boots_fixed_addresses):
        fix = "boot each node with its kernel arguments, or add the hosts to agent-config.yaml"
        yield warning("dhcp.static", "manifests/static/", "written to the output, and not yet delivered", fix)


def _checks(cluster: Cluster) -> Iterator[Finding]:
    for check in (_needs_a_resolver, _macs, _vlans, _bonds, _imported_layers):
        yield from check(cluster)


def _macs(cluster: Cluster) -> Iterator[Finding]:
    """A platform tells its VMs' MACs, and reports the VMs that it lacks."""
    if not cluster.has_vms and (unknown := [node.name for node in _agents(cluster) if not node.mac]):
        message = "no MAC is given, so it is left out of agent-hosts.yaml, and its kernel arguments suit one NIC only"
        yield warning("node.mac", format_list(unknown), message, "give each a `mac`")


def _vlans(cluster: Cluster) -> Iterator[Finding]:
    networks, links = cluster.networks, {node.name: link(node, cluster) for node in cluster.members}
    if torn := [node.name for node in cluster.members if len({e.node_vlan for e in networks.of(node)} - {None}) > 1]:
        message = "its addresses are on one interface, and their machine networks differ in `node_vlan`"
        yield fault("dhcp.vlan", format_list(torn), message, "give both networks the same", key="networks.machine")
    on_a_card = [name for name, found in links.items() if found["node_vlan"] and not found["bond_macs"]]
    if nameless := [name for name in on_a_card if not links[name]["vlan_parent"]]:
        message = "kernel arguments can put a VLAN only on a card that they name"
        fix = "set `dhcp.vlan_parent` to the name that the nodes give it; a VM's first vmxnet3 is usually ens192"
        yield fault("dhcp.vlan", format_list(nameless), message, fix, key="dhcp.vlan_parent")
    idle = [node.name for node in cluster.nodes if node.vlan_parent and node.name not in on_a_card]
    idle += ["dhcp"] if "vlan_parent" in cluster.sections["dhcp"].options and not on_a_card else []
    if idle:
        message = "`vlan_parent` is used only where a node has a `node_vlan` and no bond"
        yield warning(
            "input.unused_key", format_list(idle), message, "remove it, or set the machine network's `node_vlan`"
        )


def _bonds(cluster: Cluster) -> Iterator[Finding]:
    options, bonded = bonding(cluster), [node for node in cluster.members if node.bond_macs]
    if strays := [node.name for node in bonded if node.mac not in node.bond_macs]:
        yield fault(
            "node.mac", format_list(strays), "its `mac` is not among its `bond_macs`", "add it there, or remove it"
        )
    for key, modes in MODES_WITH.items():
        if key in options and options["mode"] not in modes:
            message, fix = f"the mode `{options['mode']}` has no `{key}`", f"remove it, or use {' or '.join(modes)}"
            yield fault("dhcp.bond", "dhcp.bonding", message, fix, key=f"dhcp.bonding.{key}")
    if not bonded and any(key.startswith("bonding.") for key in cluster.sections["dhcp"].options):
        yield warning("input.unused_key", "dhcp.bonding", "no node has a bond", "remove it, or set their `bond_macs`")


def _imported_layers(cluster: Cluster) -> Iterator[Finding]:
    lacking = {
        "bond_macs": [node.name for node in cluster.members if node.other_macs and not node.bond_macs],
        "node_vlan": [node.name for node in cluster.members if node.tags_vlan and not link(node, cluster)["node_vlan"]],
    }
    for what, (key, names) in zip(("bond", "VLAN"), lacking.items(), strict=True):
        if names:
            message = f"its imported NMState has a {what}, and the fixed addresses that are written for it have none"
            yield warning("dhcp.static", format_list(names), message, f"set `{key}` in the description")


def _needs_a_resolver(cluster: Cluster) -> Iterator[Finding]:
    if cluster.members and not cluster.networks.nameservers:
        message = "the nodes have static addresses and no nameserver, so they resolve nothing"
        yield fault("dns.static_resolver", "networks.nameservers", message, "set it")


PROVIDERS = (
    ProviderSpec(
        "dhcp",
        "static",
        files=Files(files, _undelivered, are_manifests=False),
        takes=("vlan_parent", "bonding"),
        node_takes=("bond_macs", "vlan_parent"),
        network_takes=("node_vlan",),
        checks=_checks,
        needs_vms=True,
        gives_leases=False,
        hands_out_router=True,
    ),
)

"""Describes a node with fixed addresses as a host of the agent installer: its NICs, and their NMState."""

from __future__ import annotations

from ...module_utils._core.kernel_arguments import BOND, vlan_name
from .._model.cluster import Cluster
from .._model.node import Node
from .arguments import bonding, link, texts

NmstateObject = dict[str, object]
AGENT_ROLES = {"control_plane": "master", "infra": "worker"}
DEFAULT_ROUTES = {4: "0.0.0.0/0", 6: "::/0"}


def agent_host(node: Node, cluster: Cluster) -> dict[str, object]:
    """Return the node as one of the `hosts` of agent-config.yaml."""
    networks = cluster.networks
    macs_by_nic = _macs_by_nic(node, cluster)
    interfaces = _interfaces(node, cluster, macs_by_nic)
    top = interfaces[-1]  # the VLAN, the bond or the only NIC, which gets the IP addresses
    routes = []
    for address in node.ips:
        network = networks.holding(address)
        if not network:
            continue
        addresses = [{"ip": str(address), "prefix-length": network.cidr.prefixlen}]
        top[f"ipv{address.version}"] = {"enabled": True, "dhcp": False, "address": addresses}
        if network.gateway:
            routes.append(
                {
                    "destination": DEFAULT_ROUTES[address.version],
                    "next-hop-address": str(network.gateway),
                    "next-hop-interface": top["name"],
                }
            )
    return {
        "hostname": node.name,
        "role": AGENT_ROLES.get(node.role, node.role),
        "interfaces": [{"name": nic, "macAddress": mac} for nic, mac in macs_by_nic.items()],
        "networkConfig": {
            "interfaces": interfaces,
            "dns-resolver": {"config": {"server": texts(networks.nameservers), "search": list(networks.search)}},
            "routes": {"config": routes},
        },
    }


def _macs_by_nic(node: Node, cluster: Cluster) -> dict[str, str | None]:
    """Name the node's NICs. The agent matches each NIC by its MAC, so a name here is only a label."""
    if node.bond_macs:
        return {f"eth{index}": mac for index, mac in enumerate(node.bond_macs)}
    layers = link(node, cluster)
    if layers["node_vlan"] and layers["vlan_parent"]:
        return {layers["vlan_parent"]: node.mac}
    return {node.nic or "eth0": node.mac}


def _interfaces(node: Node, cluster: Cluster, macs_by_nic: dict[str, str | None]) -> list[NmstateObject]:
    """Return the node's interfaces from the bottom up, all without IP addresses."""
    mtu = cluster.networks.mtu
    if node.bond_macs:
        options = bonding(cluster)
        bond = {"mode": options.pop("mode"), "options": options, "port": list(macs_by_nic)}
        interfaces = [_interface(nic, "ethernet", {}, mtu) for nic in macs_by_nic]
        interfaces.append(_interface(BOND, "bond", {"link-aggregation": bond}, mtu))
    else:
        interfaces = [_interface(nic, "ethernet", {"mac-address": mac}, mtu) for nic, mac in macs_by_nic.items()]
    vlan = link(node, cluster)["node_vlan"]
    if vlan:
        parent = str(interfaces[-1]["name"])
        settings: NmstateObject = {"vlan": {"base-iface": parent, "id": vlan}}
        interfaces.append(_interface(vlan_name(parent, vlan), "vlan", settings, mtu))
    return interfaces


def _interface(name: str, kind: str, settings: NmstateObject, mtu: int | None) -> NmstateObject:
    interface = {"name": name, "type": kind, "state": "up", **settings}
    if mtu:
        interface["mtu"] = mtu
    return {**interface, "ipv4": {"enabled": False}, "ipv6": {"enabled": False}}

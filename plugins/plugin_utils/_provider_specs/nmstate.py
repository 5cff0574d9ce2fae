"""A node with fixed addresses, as a host of the agent installer: its cards, and their NMState."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...module_utils._core.kernel_arguments import BOND, vlan_name
from .arguments import bonding, link, texts

if TYPE_CHECKING:
    from .._description.model import Cluster, Node

Interface = dict[str, object]


def agent_host(node: Node, cluster: Cluster) -> dict[str, object]:
    """The agent matches each card by its MAC, so a card's name here is only a label."""
    networks, layers = cluster.networks, link(node, cluster)
    mtu = {"mtu": networks.mtu} if networks.mtu else {}

    def interface(name: str, kind: str, settings: Interface) -> Interface:
        unaddressed = {"ipv4": {"enabled": False}, "ipv6": {"enabled": False}}
        return {"name": name, "type": kind, "state": "up", **settings, **mtu, **unaddressed}

    cards: dict[str, str | None] = {f"eth{index}": mac for index, mac in enumerate(node.bond_macs)}
    if cards:
        name, options = BOND, bonding(cluster)
        bond = {"mode": options.pop("mode"), "options": options, "port": list(cards)}
        interfaces = [interface(card, "ethernet", {}) for card in cards]
        interfaces.append(interface(name, "bond", {"link-aggregation": bond}))
    else:
        name = (layers["node_vlan"] and layers["vlan_parent"]) or node.nic or "eth0"
        cards, interfaces = {name: node.mac}, [interface(name, "ethernet", {"mac-address": node.mac})]
    if vlan := layers["node_vlan"]:
        parent, name = name, vlan_name(name, vlan)
        interfaces.append(interface(name, "vlan", {"vlan": {"base-iface": parent, "id": vlan}}))
    routes = []
    for address in node.ips:
        if home := networks.holding(address):
            entries = [{"ip": str(address), "prefix-length": home.cidr.prefixlen}]
            interfaces[-1][f"ipv{address.version}"] = {"enabled": True, "dhcp": False, "address": entries}
            if home.gateway:
                everything = "0.0.0.0/0" if address.version == 4 else "::/0"
                routes.append(
                    {"destination": everything, "next-hop-address": str(home.gateway), "next-hop-interface": name}
                )
    resolver = {"server": texts(networks.nameservers), "search": list(networks.search)}
    return {
        "hostname": node.name,
        "role": {"control_plane": "master", "infra": "worker"}.get(node.role, node.role),
        "interfaces": [{"name": card, "macAddress": mac} for card, mac in cards.items()],
        "networkConfig": {
            "interfaces": interfaces,
            "dns-resolver": {"config": resolver},
            "routes": {"config": routes},
        },
    }

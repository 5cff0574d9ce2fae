"""Fixed addresses, for nodes that boot without DHCP: kernel arguments, and NMState for the agent installer."""

from __future__ import annotations

from typing import Any

import yaml

from ...module_utils.kernel_arguments import kernel_arguments
from ..description.model import Cluster, Node
from ..planning.model import Plan


def static_files(plan: Plan) -> dict[str, str]:
    cluster, networks = plan.cluster, plan.cluster.networks
    if cluster.sections["dhcp"].provider != "static":
        return {}
    subnets = [{"cidr": str(entry.cidr), "gateway": entry.gateway and str(entry.gateway)} for entry in networks.machine]
    network = {"subnets": subnets, "nameservers": list(map(str, networks.nameservers)), "mtu": networks.mtu}
    lines = [f"{n.name}: {kernel_arguments(n.fqdn, map(str, n.ips), n.mac, network)}" for n in cluster.members]
    hosts = [_agent_host(node, cluster) for node in cluster.members if node.role != "bootstrap"]
    return {
        "kernel-arguments.txt": "\n".join(lines),
        "agent-hosts.yaml": yaml.safe_dump({"hosts": hosts}, sort_keys=False),
    }


def _agent_host(node: Node, cluster: Cluster) -> dict[str, Any]:
    """The agent matches the NIC by its MAC, so its name here is only a label."""
    networks, name = cluster.networks, node.nic or "eth0"
    interface: dict[str, Any] = {"name": name, "type": "ethernet", "state": "up"}
    interface |= {key: value for key, value in (("mac-address", node.mac), ("mtu", networks.mtu)) if value}
    interface |= {"ipv4": {"enabled": False}, "ipv6": {"enabled": False}}
    routes = []
    for address in node.ips:
        if home := networks.holding(address):
            entries = [{"ip": str(address), "prefix-length": home.cidr.prefixlen}]
            interface[f"ipv{address.version}"] = {"enabled": True, "dhcp": False, "address": entries}
            if home.gateway:
                everything = "0.0.0.0/0" if address.version == 4 else "::/0"
                routes.append(
                    {"destination": everything, "next-hop-address": str(home.gateway), "next-hop-interface": name}
                )
    resolver = {"server": list(map(str, networks.nameservers)), "search": list(networks.search)}
    return {
        "hostname": node.name,
        "role": {"control_plane": "master", "infra": "worker"}.get(node.role, node.role),
        "interfaces": [{"name": name, "macAddress": node.mac}],
        "networkConfig": {
            "interfaces": [interface],
            "dns-resolver": {"config": resolver},
            "routes": {"config": routes},
        },
    }

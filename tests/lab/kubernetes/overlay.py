"""What flanneld would do on a node. No package of it can be had, so its VXLAN overlay is made by hand."""

from __future__ import annotations

import json
from collections.abc import Mapping

from .node import Node

PODS = "10.244.0.0/16"
PORT = 8472
DEVICE = "flannel.1"


def create(node: Node, subnet: str) -> None:
    bridge = {"type": "bridge", "bridge": "cni0", "isDefaultGateway": True, "hairpinMode": True, "mtu": 1450}
    plugins = [{**bridge, "ipam": {"type": "host-local", "subnet": subnet}}]
    node.sh(
        f"""
        ip link add {DEVICE} address {_mac(node)} type vxlan id 1 local {node.ip} dev eth0 dstport {PORT} nolearning
        ip address add {_first(subnet)}/32 dev {DEVICE}
        ip link set {DEVICE} up
        iptables -t nat -A POSTROUTING -s {PODS} ! -d {PODS} -j MASQUERADE
        """
    )
    node.write("/etc/cni/net.d/10-lab.conflist", json.dumps({"cniVersion": "1.0.0", "name": "lab", "plugins": plugins}))


def connect(subnets: Mapping[str, str]) -> None:
    """Connect each node with every other, given the pods' subnet of each by its name."""
    for node in map(Node, subnets):
        for peer, subnet in ((Node(name), subnet) for name, subnet in subnets.items() if name != node.name):
            node.sh(
                f"""
                ip neighbour replace {_first(subnet)} lladdr {_mac(peer)} dev {DEVICE} nud permanent
                bridge fdb replace {_mac(peer)} dev {DEVICE} dst {peer.ip}
                ip route replace {subnet} via {_first(subnet)} dev {DEVICE} onlink
                """
            )


def _mac(node: Node) -> str:
    return "02" + node.mac[2:]


def _first(subnet: str) -> str:
    return subnet.partition("/")[0]

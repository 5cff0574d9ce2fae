"""Counts what a node's firewall drops of its peers' packets, whichever firewall it is.

One chain runs before every filter and one after. Each counts packets by sender, protocol and port.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable

from ..hosts import Host

TABLE = "ip lab_drops"
PRIORITIES = {"arrived": -50, "passed": 50}  # filters run at 0, and firewalld's at 10


def start_counting(node: Host, peers: Iterable[Host]) -> None:
    senders = ", ".join(peer.ip for peer in peers)
    lines = []
    for name, priority in PRIORITIES.items():
        lines.append(f"set {name} {{ type ipv4_addr . inet_proto . inet_service; flags dynamic; size 65535; }}")
        count = f"iifname eth0 ip saddr {{ {senders} }} ct state != established"
        count += f" update @{name} {{ ip saddr . meta l4proto . th dport counter }}"
        for hook in ("input", "forward"):
            lines.append(f"chain {name}_{hook} {{ type filter hook {hook} priority {priority}; {count}; }}")
    node.run("nft", "--file", "-", input="\n".join([f"table {TABLE} {{", *lines, "}"]))


def arrived(node: Host) -> Counter[str]:
    """Count the packets that belong to no established connection, as `udp/8472 from 10.0.0.10`."""
    return _counted(node, "arrived")


def dropped(node: Host) -> Counter[str]:
    """Count the dropped packets. Arrivals are read first, so that a packet between the readings is not counted."""
    return arrived(node) - _counted(node, "passed")


def _counted(node: Host, name: str) -> Counter[str]:
    listing = json.loads(node.sh(f"nft --json list set {TABLE} {name}"))["nftables"][-1]["set"]
    elements = (entry["elem"] for entry in listing.get("elem", ()))
    return Counter({"{1}/{2} from {0}".format(*each["val"]["concat"]): each["counter"]["packets"] for each in elements})

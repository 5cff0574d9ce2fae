"""Reads what traffic a node takes now, so that a run can name what its firewall is about to close."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from .. import commands, files, network

FORWARDING_SWITCHES = ("/proc/sys/net/ipv4/ip_forward", "/proc/sys/net/ipv6/conf/all/forwarding")


class InboundConnection(NamedTuple):
    source: str
    port: int  # on this node


def inbound_connections() -> list[InboundConnection]:
    """Return the established TCP connections to the ports on which this node listens."""
    listening = {listener.port for listener in network.listening_sockets("tcp")}
    connections = set()
    for line in commands.run("ss", "-Hn", "--tcp", "state", "established").splitlines():
        local, remote = line.split()[2:4]
        port = int(local.rpartition(":")[2])
        source = remote.rpartition(":")[0].partition("%")[0].strip("[]").removeprefix("::ffff:")
        if port in listening:
            connections.add(InboundConnection(source, port))
    return sorted(connections)


def interface_towards(address: str) -> str | None:
    """Return the interface through which this node reaches the address, or None if it has no route there."""
    route = commands.attempt("ip", "-json", "route", "get", address)
    return json.loads(route.output)[0].get("dev") if route.ok else None


def published_ports() -> list[str]:
    """Return the ports that a single NAT rule forwards, as a container runtime writes it."""
    rules = commands.attempt("iptables-save", "-t", "nat").output + commands.attempt("nft", "list", "ruleset").output
    found = re.findall(r"(tcp|udp) (?:--)?dport (\d+).* (?:dnat|redirect) ", rules, re.IGNORECASE)
    return sorted({f"{protocol}/{port}" for protocol, port in found})


def is_forwarding() -> bool:
    """Return True if the kernel forwards packets of either address family."""
    return any((files.read(path) or "").strip() == "1" for path in FORWARDING_SWITCHES)

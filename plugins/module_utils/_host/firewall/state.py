"""What a node stores about its firewall. This is a stored format: every later release must read each key."""

from __future__ import annotations

from typing import TypedDict

from ..._core.addresses import within
from ..state import ClusterState

SSH = 22
FOR_THE_CONTROLLER = "SSH for the controller"  # stored as the reason of that rule


class FirewallRule(TypedDict):
    protocol: str
    ports: list[int] | None  # the first and the last
    sources: list[str]  # roles and ranges
    reason: str


class RoutingRule(FirewallRule):
    destinations: list[str]  # ranges that are reached through the node


class _OptionalOfFirewall(TypedDict, total=False):
    interfaces: list[str]  # that are on the machine network
    filters_forwarded: bool
    filters_routed: bool
    routing_rules: list[RoutingRule]
    private_ports: list[list[int]]  # TCP port ranges that are filtered on every interface; absent in older states
    ssh_ports: list[int]
    sites_nat: list[str]  # elements of the firewalld zone that the machine network was in before


class FirewallState(ClusterState, _OptionalOfFirewall):
    rules: list[FirewallRule]
    members: dict[str, list[str]]  # addresses, by role
    networks: list[str]
    pod_networks: list[str]


def rules_for_port(state: FirewallState, protocol: str, port: int) -> list[FirewallRule]:
    """Return the rules that open this port, whatever their sources."""
    found = []
    for rule in state["rules"]:
        ports = rule["ports"]
        if rule["protocol"] in (protocol, "any") and (not ports or ports[0] <= port <= ports[1]):
            found.append(rule)
    return found


def allowed_sources(state: FirewallState, tcp_port: int) -> list[str]:
    """Return the addresses and ranges that may connect to this port."""
    sources = []
    for rule in rules_for_port(state, "tcp", tcp_port):
        for source in rule["sources"]:
            sources += state["members"].get(source, [source])
    return sources


def allows(state: FirewallState, address: str, tcp_port: int) -> bool:
    """Return True if a rule lets this address connect to this port."""
    return any(within(address, cidr) for cidr in allowed_sources(state, tcp_port))


def is_private_port(state: FirewallState, tcp_port: int) -> bool:
    """Return True if this port is filtered on every interface of the node."""
    return any(first <= tcp_port <= last for first, last in state.get("private_ports", ()))


def controller_sessions(state: FirewallState) -> list[tuple[str, int]]:
    """Return the address and the SSH port of each controller that has a rule of its own."""
    sessions = []
    for rule in state["rules"]:
        if rule["reason"] == FOR_THE_CONTROLLER and rule["ports"]:
            sessions.append((rule["sources"][0].partition("/")[0], rule["ports"][0]))
    return sessions


def port_range(ports: list[int]) -> str:
    """Format a port range as nftables and firewalld write it."""
    first, last = ports
    return str(first) if first == last else f"{first}-{last}"

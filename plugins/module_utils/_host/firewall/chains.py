"""Renders the sets and chains of a node's nftables table.

"The machine side" is the node's interfaces on the machine network. The chains that are attached to hooks only pick
traffic, and hand it to one of three chains that accept what the plan allows and drop the rest:

- `machine_network`, for traffic to the node itself
- `forwarded`, for NodePorts, hostPorts and other ports that NAT has sent elsewhere
- `routed`, for traffic that passes through the node without NAT
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..._core.addresses import of_family
from ..._core.protocols import protocol_number
from .. import files
from ..nft import FAMILIES, block, hook, set_of
from .state import FirewallRule, FirewallState, port_range

OVN_BRIDGE = "br-ex"  # it takes over the node's address
PRIVATE_PORTS = ((2379, 2383), (10250, 10250), (10255, 10255), (22623, 22624))  # etcd, the kubelet and Ignition
NODE_PORTS = (30000, 32767)
ESTABLISHED = "ct state established,related accept"
ALWAYS = (
    ESTABLISHED,
    "icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert, nd-router-advert, packet-too-big } accept",
    "udp sport 67 udp dport 68 accept",
    "udp sport 547 udp dport 546 accept",
)
PORT = "{protocol} dport {ports}"
PORT_BEFORE_NAT = "meta l4proto {protocol} ct original proto-dst {ports}"
# The start of a chain that sees, after source NAT, only what the node routes unchanged. Packets that the node sends
# itself, or that cross a bridge, have no incoming interface there.
ROUTED_WITHOUT_NAT = (
    "type filter hook postrouting priority 150; policy accept;",
    "ct state != new accept",
    "iif 0 accept",
    "ct status snat accept",
    "ct status dnat accept",
    "fib saddr type local accept",
)


def node_filter(state: FirewallState, filtered_input: Iterable[str], also_accepted: Iterable[str] = ()) -> list[str]:
    """Return the body of the table.

    The plan applies to the input that matches one of the conditions in `filtered_input`, and to the private ports on
    every interface. `also_accepted` has rules for input that passes although the plan does not list it.
    """
    lines = [*_sets(state["members"]), *hook("input", _input_rules(state, filtered_input))]
    lines += hook("forward", _forward_rules(state))
    if state["filters_routed"]:
        # Only here can a container's way out, which is masqueraded, be told from routing for another network.
        side = _machine_side(state)
        lines += block("chain postrouting", [*ROUTED_WITHOUT_NAT, f"iifname != {side} oifname {side} jump routed"])
    to_the_node = [*ALWAYS, *also_accepted, *_planned(state, PORT), "ct status dnat jump forwarded", "drop"]
    lines += block("chain machine_network", to_the_node)
    lines += block("chain forwarded", [*_from_pods(state), *_planned(state, PORT_BEFORE_NAT), "drop"])
    lines += block("chain routed", [ESTABLISHED, *_routed_for(state), "drop"])
    return lines


def all_input(state: FirewallState) -> list[str]:
    """Return the conditions that pick everything that arrives for the node on the machine side."""
    conditions = []
    for version, family in FAMILIES.items():
        networks = of_family(state["networks"], version)
        if networks:
            # Only on the interface that has the address, since pods reach the node through another.
            conditions.append(f"{family} daddr {set_of(networks)} fib daddr . iif type local")
    # Linux answers on every interface for the addresses of all, such as a storage NIC's, or a Service's under IPVS.
    addresses = "fib daddr" if state["filters_routed"] else "fib daddr . iif"
    return [*conditions, f"iifname {_machine_side(state)} {addresses} type local"]


def ssh_and_forwarded_input(state: FirewallState) -> list[str]:
    """Return the conditions that pick the input that an existing firewalld would accept from anyone."""
    side = _machine_side(state)
    conditions = [f"iifname {side} tcp dport {set_of(state['ssh_ports'])}"]
    if state["filters_forwarded"]:
        conditions.append(f"iifname {side} ct status dnat")
    return conditions


def accepted_by_firewalld(state: FirewallState) -> list[str]:
    """Return rules for what our firewalld zones accept beside the plan, so that the table does not take it away."""
    rules = _from_pods(state)
    if not state["filters_forwarded"]:
        rules.append("ct status dnat accept")
    return rules


def _input_rules(state: FirewallState, filtered_input: Iterable[str]) -> list[str]:
    rules = ['iif "lo" accept', ESTABLISHED, *_node_ports_on_other_interfaces(state)]
    private = f"tcp dport {set_of(map(port_range, state['private_ports']))}"
    for version, family in FAMILIES.items():
        pods = of_family(state["pod_networks"], version)
        not_from_pods = f"{family} saddr != {set_of(pods)}" if pods else f"meta nfproto ipv{version}"
        rules.append(f"{not_from_pods} {private} jump machine_network")
        if pods and state["filters_routed"]:
            # The node has an address of its own among the pods, which the CNI's health checks use.
            rules.append(f"iifname {_machine_side(state)} {family} daddr {set_of(pods)} jump routed")
    return rules + [f"{condition} jump machine_network" for condition in filtered_input]


def _forward_rules(state: FirewallState) -> list[str]:
    side, members = _machine_side(state), state["members"]
    rules = [ESTABLISHED, *_node_ports_on_other_interfaces(state), f"iifname != {side} accept"]
    if state["filters_forwarded"] and state["filters_routed"]:
        rules.append("ct status dnat jump forwarded")
    elif state["filters_forwarded"]:
        for version, family in FAMILIES.items():
            for nodes in _role_sets(members, members, version):
                rules.append(f"ct status dnat ct original {family} daddr {nodes} jump forwarded")
    if state["filters_routed"]:
        # With br_netfilter, the traffic of guests on a bridge on the machine side comes this way too.
        rules += ["ct status dnat accept", f"oifname != {side} jump routed"]
    return rules


def _node_ports_on_other_interfaces(state: FirewallState) -> list[str]:
    """Return rules for NodePorts alone, since a container may publish other ports there on purpose."""
    if not state["filters_forwarded"] or not state["filters_routed"]:
        return []
    elsewhere = f"iifname != {_machine_side(state)} ct status dnat"
    matches = [
        PORT_BEFORE_NAT.format(protocol=protocol, ports=port_range(list(NODE_PORTS))) for protocol in ("tcp", "udp")
    ]
    return [f"{elsewhere} {match} jump forwarded" for match in matches]


def _machine_side(state: FirewallState) -> str:
    return set_of(f'"{name}"' for name in dict.fromkeys([*state["interfaces"], OVN_BRIDGE]))


def _sets(members: Mapping[str, list[str]]) -> Iterator[str]:
    """Yield a named set of addresses for each role and IP version."""
    for role, addresses in members.items():
        for version in FAMILIES:
            own = of_family(addresses, version)
            if own:
                elements = block("elements =", [f"{ip}," for ip in own])
                yield from block(f"set {role}_{version}", [f"type ipv{version}_addr", *elements])


def _role_sets(roles: Iterable[str], members: Mapping[str, list[str]], version: int) -> list[str]:
    return [f"@{role}_{version}" for role in roles if of_family(members.get(role, ()), version)]


def _sources(sources: Sequence[str], members: Mapping[str, list[str]], version: int) -> list[str]:
    """Return a match for each of these roles and ranges that has addresses of this family."""
    ranges = [source for source in sources if source not in members]
    found = _role_sets(sources, members, version) + of_family(ranges, version)
    return [f"{FAMILIES[version]} saddr {source}" for source in found]


def _accept_from(sources: Sequence[str], state: FirewallState) -> list[str]:
    rules = []
    for version in FAMILIES:
        rules += [f"{match} accept" for match in _sources(sources, state["members"], version)]
    return rules


def _from_pods(state: FirewallState) -> list[str]:
    return _accept_from(state["pod_networks"], state)


def _planned(state: FirewallState, port_match: str) -> Iterator[str]:
    """Yield a rule for each source of each of the plan's rules. `port_match` is PORT or PORT_BEFORE_NAT."""
    for rule in state["rules"]:
        for version in FAMILIES:
            for source in _sources(rule["sources"], state["members"], version):
                yield f"{source} {_accept(rule, version, port_match)}"


def _routed_for(state: FirewallState) -> Iterator[str]:
    """Yield the rules for what the node may route: all of the cluster's traffic, and the plan's routing rules."""
    yield from _accept_from([*state["members"], *state["pod_networks"]], state)
    for rule in state["routing_rules"]:
        for version, family in FAMILIES.items():
            for destination in of_family(rule["destinations"], version):
                for source in _sources(rule["sources"], state["members"], version):
                    yield f"{source} {family} daddr {destination} {_accept(rule, version, PORT)}"


def _accept(rule: FirewallRule, version: int, port_match: str) -> str:
    match = traffic(rule["protocol"], rule["ports"], version, port_match)
    return f'{match} accept comment "{files.as_comment(rule["reason"])}"'.lstrip()


def traffic(protocol: str, ports: list[int] | None, version: int, port_match: str = PORT) -> str:
    """Return the match for a protocol and its ports. It is empty for `any`."""
    if ports:
        return port_match.format(protocol=protocol, ports=port_range(ports))
    if protocol == "any":
        return ""
    return f"meta l4proto {protocol_number(protocol, version)}"

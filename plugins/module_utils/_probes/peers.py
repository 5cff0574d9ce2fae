"""A node's calls to its peers, on each planned flow."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from .._core import wire
from .._core.addresses import as_address, family
from .._core.concurrency import concurrently
from .._core.results import Blocked, Dialled, Peer
from .machine import UNTRIED, Call, Machine
from .questions import ExpectedNode, PlannedFlow, Progress

CORE = ("bootstrap", "control_plane", "arbiter", "etcd")
NEIGHBOURS = 8
NODE_PORTS = [30000, 32767]
SPARES = (83, 89)  # how far from an end of that range to try as well, since a Service may hold the end itself
LARGEST_MTU = 9216
NEEDS_A_REAL_STACK = ("sctp", "any")


def choices(flow: PlannedFlow, is_live: bool) -> list[list[str]]:
    """What is tried of a flow: each end of its range. Of each inner list, one must pass."""
    protocol, ports = flow["protocol"], flow["ports"]
    if not ports:
        return [[protocol]]
    spares = SPARES if is_live and ports == NODE_PORTS else ()
    ends = {ports[0]: [ports[0] + step for step in spares], ports[-1]: [ports[-1] - step for step in spares]}
    return [[f"{protocol}/{port}" for port in (end, *more)] for end, more in ends.items()]


def has_any(node: ExpectedNode | Peer, roles: Collection[str]) -> bool:
    return any(role in roles for role in node["roles"])


def services_of(node: ExpectedNode, asked: Progress) -> list[str]:
    """All that it listens on. The kernel answers ping by itself."""
    flows = (flow for flow in asked["flows"] if has_any(node, flow["destinations"]))
    found = [service for flow in flows for choice in choices(flow, asked["is_live"]) for service in choice]
    found += [f"tcp/{endpoint['port']}" for endpoint in asked["endpoints"] if has_any(node, endpoint["roles"])]
    return [service for service in dict.fromkeys(found) if not service.startswith(("icmp", *NEEDS_A_REAL_STACK))]


def in_pools(asked: Progress) -> list[str]:
    """The services on which a listener draws a balancer's clients."""
    return [f"tcp/{endpoint['port']}" for endpoint in asked["endpoints"] if endpoint["is_balanced"]]


def at_own_address(asked: Progress, everyone: Sequence[Peer]) -> list[int]:
    """The ports of endpoints that have a node's own address, where our listener answers."""
    listening = [peer for peer in everyone if peer["answers_checks"]]
    return [
        endpoint["port"]
        for endpoint in asked["endpoints"]
        for peer in listening
        if not endpoint["is_balanced"] and set(endpoint["addresses"]) & set(peer["addresses"])
        if peer["role"] in endpoint["roles"] and f"tcp/{endpoint['port']}" not in peer["taken"]
    ]


def peers_of(me: Peer, everyone: Sequence[Peer]) -> list[Peer]:
    """The masters call every node, and every node calls them. The others also call the next few of their kind."""
    others = [peer for peer in everyone if peer["name"] != me["name"]]
    if has_any(me, CORE):
        return others
    ring = sorted(
        (peer for peer in others if not has_any(peer, CORE)), key=lambda p: (p["name"] < me["name"], p["name"])
    )
    return [peer for peer in others if has_any(peer, CORE)] + ring[:NEIGHBOURS]


def _choices_towards(me: Peer, peer: Peer, asked: Progress) -> dict[tuple[str, ...], bool]:
    """Each with whether the install can do without it."""
    found: dict[tuple[str, ...], bool] = {}
    for flow in asked["flows"]:
        if has_any(me, flow["sources"]) and has_any(peer, flow["destinations"]):
            for choice in map(tuple, choices(flow, asked["is_live"])):
                found[choice] = found.get(choice, True) and flow["is_optional"]
    return found


def _call_for(service: str, address: str, peer: Peer) -> Call | None:
    """Where something else holds a port, only TCP can tell whether the way there is open, or the peer itself."""
    protocol, __, port = service.partition("/")
    if service in peer["overheard"]:
        return Call(address, protocol, int(port))
    if protocol in NEEDS_A_REAL_STACK or (service in peer["taken"] and protocol != "tcp"):
        return None
    return Call(address, protocol, int(port or 0), greets=service not in peer["taken"])


def dial(machine: Machine, me: Peer, peers: Sequence[Peer], asked: Progress) -> Dialled:
    families = {family(address) for address in me["addresses"]}
    cases = [
        (peer, {service: _call_for(service, address, peer) for service in choice}, is_optional)
        for peer in peers
        for choice, is_optional in _choices_towards(me, peer, asked).items()
        for address in peer["addresses"]
        if family(address) in families
    ]
    echoes = machine.call_all([call for case in cases for call in case[1].values() if call])
    blocked, untried, seen_as = [], dict[str, None](), {}
    ways: dict[tuple[str, str], tuple[int, int]] = {}  # to each peer's address: a port and a size to measure with
    for peer, calls, is_optional in cases:
        tried = {service: call for service, call in calls.items() if call and echoes[call].state != UNTRIED}
        # A refusal on a port that we do not hold comes from the node itself, so the way there is open.
        passing = [
            call
            for call in tried.values()
            if echoes[call].state == wire.OPEN or (echoes[call].state == wire.REFUSED and not call.greets)
        ]
        if not tried and not is_optional:
            untried[next(iter(calls))] = None
        elif tried and not passing:
            service, call = next(iter(tried.items()))
            who, state = peer["name"], echoes[call].state
            blocked.append(
                Blocked(peer=who, address=call.address, service=service, state=state, is_optional=is_optional)
            )
        for call in passing:
            if (source := as_address(echoes[call].seen_as)) and source not in (*me["addresses"], *asked["vips"]):
                seen_as[peer["name"]] = source
            if call.protocol in ("udp", "icmp") and me["mtu"] and peer["mtu"]:
                size, known = min(me["mtu"], peer["mtu"], LARGEST_MTU), ways.get((peer["name"], call.address), (0, 0))
                ways[peer["name"], call.address] = (call.port or known[0], size)  # a ping only where no UDP passes
    sizes = concurrently(lambda target: _path_mtu(machine, target[1], *ways[target]), ways)
    return Dialled(
        sender=me["name"],
        peers=[peer["name"] for peer in peers],
        blocked=blocked,
        untried=list(untried),
        seen_as=seen_as,
        narrow={target[0]: size for target, size in sizes.items() if size and size < ways[target][1]},
        is_measured=any(sizes.values()),
        blocked_by_the_gateway=[],
    )


def _path_mtu(machine: Machine, address: str, port: int, mtu: int) -> int | None:
    """Only replies count: where packets vanish in silence, the kernel's own figure is wrong."""
    low, high = 576, mtu
    if machine.carries(address, port, high, 1):  # this one decides the verdict, and every node is dialling at once
        return high
    if not machine.carries(address, port, 100, 1):
        return None
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if machine.carries(address, port, middle, 0.15) else (low, middle)
    return low

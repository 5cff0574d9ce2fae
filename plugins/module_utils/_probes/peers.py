"""Tests each planned flow from one node to its peers, and the path MTU between them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from .._core import wire
from .._core.addresses import as_address, family, of_family
from .._core.concurrency import concurrently
from .arguments import ExpectedNode, PathArguments, PlannedFlow
from .machine import ConnectionResult, ConnectionTest, ProbeMachine
from .measurements import BlockedFlow, Peer, PeerTraffic

CORE_ROLES = ("bootstrap", "control_plane", "arbiter", "etcd")
WORKERS_TESTED = 8  # by each worker
NODE_PORT_RANGE = [30000, 32767]
SPARE_PORT_OFFSETS = (83, 89)  # from each end of that range, because a Service may have the end itself
SMALLEST_MTU, LARGEST_MTU = 576, 9216
UNTESTABLE_PROTOCOLS = ("sctp", "any")  # a raw socket cannot imitate them


class FlowTest(NamedTuple):
    """One end of a flow's port range, towards one address of a peer. One of its tests must pass."""

    peer: Peer
    tests: dict[str, ConnectionTest | None]  # by service. None if it cannot be tested
    is_optional: bool


def has_any_role(node: ExpectedNode | Peer, roles: Collection[str]) -> bool:
    return any(role in roles for role in node["roles"])


def services_of(node: ExpectedNode, arguments: PathArguments) -> list[str]:
    """Return all that a node listens on, as `tcp/443` or `vrrp`. The kernel answers ping by itself."""
    services: list[str] = []
    for flow in arguments["flows"]:
        if has_any_role(node, flow["destinations"]):
            for alternatives in _services_to_test(flow, arguments["is_live"]):
                services += alternatives
    for endpoint in arguments["endpoints"]:
        if has_any_role(node, endpoint["roles"]):
            services.append(f"tcp/{endpoint['port']}")
    return [service for service in dict.fromkeys(services) if not service.startswith(("icmp", *UNTESTABLE_PROTOCOLS))]


def ports_served_at_node_address(arguments: PathArguments, everyone: Sequence[Peer]) -> list[int]:
    """Return the ports of the endpoints that have a node's own address, where our listener answers."""
    ports = []
    for endpoint in arguments["endpoints"]:
        if endpoint["is_balanced"]:
            continue
        for peer in everyone:
            is_backend = peer["role"] in endpoint["roles"] and set(endpoint["addresses"]) & set(peer["addresses"])
            if is_backend and answers_on(peer, endpoint["port"]):
                ports.append(endpoint["port"])
    return ports


def answers_on(peer: Peer, port: int) -> bool:
    """Return True if our listener on this peer answers HTTP requests on the port."""
    return peer["answers_health_checks"] and f"tcp/{port}" not in peer["not_listening"]


def peers_of(sender: Peer, everyone: Sequence[Peer]) -> list[Peer]:
    """Choose whom a node tests. The masters test every node. The others test the masters, and the next few workers."""
    others = [peer for peer in everyone if peer["name"] != sender["name"]]
    if has_any_role(sender, CORE_ROLES):
        return others
    masters = [peer for peer in others if has_any_role(peer, CORE_ROLES)]
    workers = [peer for peer in others if not has_any_role(peer, CORE_ROLES)]
    workers.sort(key=lambda peer: (peer["name"] < sender["name"], peer["name"]))  # a ring that starts after the sender
    return masters + workers[:WORKERS_TESTED]


def test_flows(machine: ProbeMachine, sender: Peer, everyone: Sequence[Peer], arguments: PathArguments) -> PeerTraffic:
    """Connect from the sender, which is this machine, to its peers on each planned flow."""
    peers = peers_of(sender, everyone)
    flow_tests = [flow_test for peer in peers for flow_test in _flow_tests(sender, peer, arguments)]
    all_tests = [test for flow_test in flow_tests for test in flow_test.tests.values()]
    results = machine.test_connections(list(filter(None, all_tests)))
    blocked, untried, passed = [], [], []
    for peer, tests, is_optional in flow_tests:
        tried = {service: test for service, test in tests.items() if test and results[test].state != wire.UNTRIED}
        passing = [test for test in tried.values() if _has_passed(test, results[test])]
        passed += [(peer, test) for test in passing]
        if not tried and not is_optional:
            untried.append(next(iter(tests)))
        elif tried and not passing:
            service, test = next(iter(tried.items()))
            state = results[test].state
            blocked.append(
                BlockedFlow(
                    peer=peer["name"], address=test.address, service=service, state=state, is_optional=is_optional
                )
            )
    small_path_mtus, is_mtu_measured = _measure_path_mtus(machine, sender, passed)
    return PeerTraffic(
        sender=sender["name"],
        peers=[peer["name"] for peer in peers],
        blocked=blocked,
        untried=list(dict.fromkeys(untried)),
        translated_sources=_translated_sources(passed, results, [*sender["addresses"], *arguments["vips"]]),
        small_path_mtus=small_path_mtus,
        is_mtu_measured=is_mtu_measured,
        blocked_via_gateway=[],
        is_mtu_small_via_gateway=False,
    )


def _services_to_test(flow: PlannedFlow, is_live: bool) -> list[tuple[str, ...]]:
    """Return the services to test for each end of a flow's port range. One of each tuple must pass."""
    protocol, ports = flow["protocol"], flow["ports"]
    if not ports:
        return [(protocol,)]
    offsets = (0, *SPARE_PORT_OFFSETS) if is_live and ports == NODE_PORT_RANGE else (0,)
    first_end = tuple(f"{protocol}/{ports[0] + offset}" for offset in offsets)
    last_end = tuple(f"{protocol}/{ports[-1] - offset}" for offset in offsets)
    return list(dict.fromkeys([first_end, last_end]))


def _flow_tests(sender: Peer, peer: Peer, arguments: PathArguments) -> Iterator[FlowTest]:
    optional_by_services: dict[tuple[str, ...], bool] = {}
    for flow in arguments["flows"]:
        if has_any_role(sender, flow["sources"]) and has_any_role(peer, flow["destinations"]):
            for services in _services_to_test(flow, arguments["is_live"]):
                optional_by_services[services] = optional_by_services.get(services, True) and flow["is_optional"]
    addresses = [address for address in peer["addresses"] if of_family(sender["addresses"], family(address))]
    for services, is_optional in optional_by_services.items():
        for address in addresses:
            tests = {service: _connection_test(service, address, peer) for service in services}
            yield FlowTest(peer, tests, is_optional)


def _connection_test(service: str, address: str, peer: Peer) -> ConnectionTest | None:
    """Return the test of one service. If something else has the port, only TCP or the peer's tap can show the way."""
    protocol, __, port = service.partition("/")
    if service in peer["tapped"]:
        return ConnectionTest(address, protocol, int(port))
    is_our_listener = service not in peer["not_listening"]
    if protocol in UNTESTABLE_PROTOCOLS or (not is_our_listener and protocol != "tcp"):
        return None
    return ConnectionTest(address, protocol, int(port or 0), sends_greeting=is_our_listener)


def _has_passed(test: ConnectionTest, result: ConnectionResult) -> bool:
    # Where we do not listen, a refused connection comes from the node itself, so the way there is open.
    return result.state == wire.OPEN or (result.state == wire.REFUSED and not test.sends_greeting)


def _translated_sources(
    passed: Sequence[tuple[Peer, ConnectionTest]],
    results: Mapping[ConnectionTest, ConnectionResult],
    own_addresses: Collection[str],
) -> dict[str, str]:
    translated = {}
    for peer, test in passed:
        seen_source = as_address(results[test].seen_source)
        if seen_source and seen_source not in own_addresses:
            translated[peer["name"]] = seen_source
    return translated


def _measure_path_mtus(
    machine: ProbeMachine, sender: Peer, passed: Sequence[tuple[Peer, ConnectionTest]]
) -> tuple[dict[str, int], bool]:
    """Return the path MTUs that are too small, by peer, and whether any path could be measured."""
    ports: dict[tuple[str, str, int], int] = {}  # by the peer's name, its address, and the size that should pass
    for peer, test in passed:
        if test.protocol in ("udp", "icmp") and sender["mtu"] and peer["mtu"]:
            target = (peer["name"], test.address, min(sender["mtu"], peer["mtu"], LARGEST_MTU))
            ports[target] = test.port or ports.get(target, 0)  # ping is used only where no UDP passes
    path_mtus = concurrently(lambda target: _path_mtu(machine, target[1], ports[target], target[2]), ports)
    too_small = {name: size for (name, __, full_size), size in path_mtus.items() if size and size < full_size}
    return too_small, any(path_mtus.values())


def _path_mtu(machine: ProbeMachine, address: str, port: int, mtu: int) -> int | None:
    """Find the largest packet that gets a reply. Where packets are dropped silently, the kernel's figure is wrong."""
    # The first packet decides the verdict, and every node is testing at once, so it gets the most time.
    if machine.passes_unfragmented(address, port, mtu, machine.timeouts["packet"]):
        return mtu
    if not machine.passes_unfragmented(address, port, 100, machine.timeouts["packet"]):
        return None
    passing, failing = SMALLEST_MTU, mtu
    while failing - passing > 1:
        middle = (passing + failing) // 2
        if machine.passes_unfragmented(address, port, middle, 0.15):
            passing = middle
        else:
            failing = middle
    return passing

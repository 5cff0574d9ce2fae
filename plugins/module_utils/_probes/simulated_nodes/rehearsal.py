"""The probe that simulates the nodes which are not up.

A simulated node (node.py) is a network namespace on the probe host (namespace.py, wiring.py) with the real node's MAC
and address. trial.py first finds out whether the platform allows that. Each one measures its node's path, and listens
on its ports, so that the flows between nodes (via_gateway.py) and the load balancer's pools (pools.py) can be measured
too. The masters stay throughout, and the other nodes come in batches. state.py records what must be given back.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from ipaddress import ip_interface

from ..._core.addresses import family, of_family, within
from ..._core.concurrency import concurrently, in_background
from .. import detached, peers
from ..arguments import DEFAULT_TIMEOUTS, ExpectedEndpoint, ExpectedNode, RehearsalArguments, StopArguments
from ..machine import ProbeMachine, is_network_root
from ..measurements import Peer, PoolMeasurements, RehearsalMeasurements, SkippedNodes, SkipReason, StoppedRehearsal
from ..segment import NetworkSegment, other_machines_with
from .node import SimulatedNode, mac_of, release_lease
from .pools import PoolProbe
from .state import RehearsalState, lock_host
from .trial import TrialFailure, WiringTrial
from .via_gateway import measure_via_gateway
from .wiring import AttachError, Wiring, remove_filters

BATCH_SIZE = 20


@contextmanager
def simulate(arguments: RehearsalArguments) -> Iterator[detached.StartedProbe]:
    """Simulate the nodes. The last batch goes on listening, for the running nodes and the installer's machine."""
    with ExitStack() as cleanup:
        measurements = Rehearsal(arguments, cleanup).run()
        yield detached.StartedProbe(measurements, dict)


def stop(arguments: StopArguments) -> StoppedRehearsal:
    """End this cluster's simulated nodes, and undo what a killed rehearsal of any cluster has left."""
    was_running = detached.stop(arguments["token"]) is not None
    lock = lock_host(0) if is_network_root() else None
    if lock:
        with lock:
            _undo(RehearsalState())
    return StoppedRehearsal(was_running=was_running)


def _undo(state: RehearsalState) -> None:
    for interface in list(state.filtered):
        remove_filters(interface, state)
    for lease in list(state.leases):
        with suppress(OSError, AttachError):
            if NetworkSegment(lease.interface).arp([str(ip_interface(lease.address).ip)]):
                continue  # the real node has booted since, and has that lease now
            with closing(Wiring(lease.interface, state)) as wiring, closing(wiring.attach(lease.mac)) as namespace:
                release_lease(lease, namespace, wiring, ProbeMachine(DEFAULT_TIMEOUTS))
    state.leases.clear()
    state.save()


class Rehearsal:
    state: RehearsalState  # it is read once the host is locked

    def __init__(self, arguments: RehearsalArguments, cleanup: ExitStack) -> None:
        self.arguments = arguments
        self.cleanup = cleanup
        self.machine = ProbeMachine(arguments["timeouts"])
        self.host = self.machine.as_source(arguments, "probe_host")
        self.measurements = RehearsalMeasurements(
            skipped=[], nodes=[], still_listening=[], traffic=[], pools=[], served_ports=[]
        )
        self.wirings: dict[str, Wiring | TrialFailure] = {}
        self.active: list[SimulatedNode] = []

    def run(self) -> RehearsalMeasurements:
        nodes = self._nodes_to_simulate()
        first_of_role = {node["role"]: node for node in reversed(nodes)}
        permanent = [
            node for node in nodes if peers.has_any_role(node, peers.CORE_ROLES) or node is first_of_role[node["role"]]
        ]
        others = [node for node in nodes if node not in permanent]
        self.cleanup.callback(lambda: concurrently(SimulatedNode.close, self.active))

        first_batch = self._boot([*permanent, *others[:BATCH_SIZE]])
        self._hold_vips()
        self._measure(first_batch, self.arguments["endpoints"])
        for start in range(BATCH_SIZE, len(others), BATCH_SIZE):
            leaving = [simulated for simulated in self.active if simulated.node not in permanent]
            self.active = [simulated for simulated in self.active if simulated not in leaving]
            concurrently(SimulatedNode.close, leaving)
            batch = self._boot(others[start : start + BATCH_SIZE])
            roles = {simulated.node["role"] for simulated in batch}
            self._measure(batch, [entry for entry in self.arguments["endpoints"] if roles.intersection(entry["roles"])])
        self.measurements["still_listening"] = [simulated.name for simulated in self.active]
        return self.measurements

    # Which nodes can be simulated.

    def _may_be_up(self, node: ExpectedNode) -> bool:
        if not node["addresses"]:
            return self.arguments["is_live"]
        return not set(node["addresses"]).isdisjoint(self.arguments["addresses_in_use"])

    def _skip(self, nodes: Sequence[ExpectedNode], reason: SkipReason, details: Sequence[str] = ()) -> None:
        if nodes:
            names = [node["name"] for node in nodes]
            self.measurements["skipped"].append(SkippedNodes(nodes=names, reason=reason, details=list(details)))

    def _interface_for(self, node: ExpectedNode) -> str:
        """Return the host's interface on the node's segment, or an empty string if it has none."""
        for own, interface in self.host.machine_interfaces.items():
            if not node["addresses"] or within(node["addresses"][0], str(own.network)):
                return interface
        return ""

    def _nodes_to_simulate(self) -> list[ExpectedNode]:
        """Return the nodes that are down and on one of this host's segments. If there are any, lock the host."""
        down = [node for node in self.arguments["nodes"] if not self._may_be_up(node)]
        self._skip([node for node in down if not self._interface_for(node)], "other_segment")
        nodes = [node for node in down if self._interface_for(node)]
        if not nodes:
            return []
        if not is_network_root():
            self._skip(nodes, "needs_root")
            return []
        lock = lock_host(detached.LIFETIME)
        if not lock:
            self._skip(nodes, "busy")
            return []
        self.cleanup.enter_context(lock)
        self.state = RehearsalState()
        _undo(self.state)
        self.cleanup.callback(_undo, self.state)
        return nodes

    def _addresses_of_other_machines(self, addresses: Sequence[str]) -> Collection[str]:
        return other_machines_with(addresses, self.host.segments, self.host.measurements["macs"])

    def _without_those_in_use(self, nodes: Sequence[ExpectedNode]) -> list[ExpectedNode]:
        """Ask for the nodes' MACs and addresses just before they are taken, because a machine may have booted."""
        segments = {interface: NetworkSegment(interface) for interface in self.host.machine_interfaces.values()}
        segments.update({segment.interface: segment for segment in self.host.segments})
        macs_in_use = set().union(*concurrently(NetworkSegment.macs_in_use, segments.values()).values())
        addresses_in_use = self._addresses_of_other_machines([ip for node in nodes for ip in node["addresses"]])
        free = []
        for node in nodes:
            in_use = [ip for ip in node["addresses"] if ip in addresses_in_use or self.host.is_own(ip)]
            in_use += [mac for mac in dict.fromkeys([*node["macs"], mac_of(node)]) if mac in macs_in_use]
            if in_use:
                self._skip([node], "in_use", in_use)
            else:
                free.append(node)
        return free

    def _wiring(self, interface: str, nodes: Sequence[ExpectedNode]) -> Wiring | TrialFailure:
        """Return an interface's wiring. On first use, try it out with those of the nodes that belong there."""
        if interface not in self.wirings:
            wiring = Wiring(interface, self.state)
            on_interface = [node for node in nodes if self._interface_for(node) == interface]
            failure = WiringTrial(self.host, wiring, self.arguments).run(on_interface)
            if failure:
                wiring.close()
            elif not wiring.keeps_macs:
                wiring.close()  # this drops the trial's filters, which lead to a link that has gone
                wiring = Wiring(interface, self.state, keeps_macs=False)
            self.wirings[interface] = failure or wiring
        return self.wirings[interface]

    # One batch.

    def _boot(self, wanted: Sequence[ExpectedNode]) -> list[SimulatedNode]:
        """Boot a batch, and return the simulated nodes that have got an address."""
        nodes = self._without_those_in_use(wanted) if wanted else []
        batch = []
        for node in nodes:
            wiring = self._wiring(self._interface_for(node), nodes)
            if isinstance(wiring, TrialFailure):
                self._skip([node], wiring.reason, wiring.details)
            elif node["addresses"] or wiring.keeps_macs:
                try:
                    batch.append(SimulatedNode(node, wiring, self.arguments))
                    self.active.append(batch[-1])
                except AttachError as error:
                    self._skip([node], "cannot_attach", [str(error)])
        concurrently(SimulatedNode.boot, batch)
        for simulated in batch:
            self.measurements["nodes"].append(simulated.measurements)
            if not simulated.addresses:
                self.active.remove(simulated)
                simulated.close()
        return [simulated for simulated in batch if simulated.addresses]

    def _hold_vips(self) -> None:
        """Give each free VIP to one of its backends. Not while a real node is up, which may be about to claim them."""
        arguments = self.arguments
        if not arguments["vips"] or arguments["is_live"] or any(map(self._may_be_up, arguments["nodes"])):
            return
        free = set(arguments["vips"]).difference(self._addresses_of_other_machines(arguments["vips"]))
        for endpoint in arguments["endpoints"]:
            backend = next((node for node in self.active if node.node["role"] in endpoint["roles"]), None)
            for vip in endpoint["addresses"]:
                if backend and vip in free and self._may_hold(backend, vip):
                    backend.hold_vip(vip)
                    free.remove(vip)

    def _may_hold(self, simulated: SimulatedNode, vip: str) -> bool:
        if self.host.is_own(vip) or not self.host.is_on_link(vip) or not of_family(simulated.addresses, family(vip)):
            return False
        return family(vip) == 4 or not self.machine.is_neighbour(vip)  # ARP has only covered IPv4

    def _measure(self, batch: Sequence[SimulatedNode], endpoints: Sequence[ExpectedEndpoint]) -> None:
        concurrently(SimulatedNode.listen, batch)
        everyone = [*self.arguments["peers"], *(simulated.peer for simulated in self.active)]
        paths_started = in_background(lambda: concurrently(SimulatedNode.start_path, batch))
        traffic = concurrently(lambda simulated: simulated.test_flows(everyone), self.active)
        measure_via_gateway(traffic, self.host)
        self.measurements["traffic"] += traffic.values()
        paths_started.result()
        self.measurements["pools"] += concurrently(self._measure_pool, self._pool_probes(endpoints)).values()
        served_ports = self._served_ports(everyone)
        self.measurements["served_ports"] = served_ports
        concurrently(lambda simulated: simulated.finish_path(served_ports), batch)

    def _served_ports(self, everyone: Sequence[Peer]) -> list[int]:
        served = {*self.arguments["served_ports"], *peers.ports_served_at_node_address(self.arguments, everyone)}
        served.update(pool["port"] for pool in self.measurements["pools"] if pool["reached"] and not pool["state"])
        vips = {vip for simulated in self.active for vip in simulated.vips}
        served.update(entry["port"] for entry in self.arguments["endpoints"] if vips.intersection(entry["addresses"]))
        return sorted(served)

    # The load balancer's pools.

    def _pool_probes(self, endpoints: Sequence[ExpectedEndpoint]) -> Iterator[PoolProbe]:
        arguments = self.arguments
        families = {own.version for own in self.host.machine_interfaces}
        for endpoint in endpoints:
            backends = [node for node in arguments["nodes"] if node["role"] in endpoint["roles"]]
            if not endpoint["is_balanced"] or not all(node["addresses"] for node in backends):
                continue  # a pool cannot hold nodes whose addresses nobody knows
            addresses = endpoint["addresses"]
            if not addresses and self.active:
                addresses = self.active[0].locate(endpoint["name"])
            addresses = [address for address in addresses if family(address) in families]
            running = [
                peer["name"]
                for peer in arguments["peers"]
                if peer["role"] in endpoint["roles"] and peers.answers_on(peer, endpoint["port"])
            ]
            probe = PoolProbe(endpoint, addresses, self.active, running, arguments["timeouts"])
            if addresses and (probe.members or running):
                yield probe

    def _measure_pool(self, probe: PoolProbe) -> PoolMeasurements:
        if self.arguments["is_live"]:
            return probe.watch_health_checks()
        other_ports: set[str] = set()
        for flow in self.arguments["flows"]:
            if flow["protocol"] == "tcp":
                other_ports.update(map(str, flow["ports"]))
        other_ports -= {str(endpoint["port"]) for endpoint in self.arguments["endpoints"]}
        # Without simulated nodes, the requests come from the probe host's own address.
        may_be_rejected = not probe.clients and any(
            self.host.unplanned_address(probe.endpoint, self.machine.destination(address))
            for address in probe.addresses
        )
        return probe.send_requests(other_ports, may_be_rejected=may_be_rejected)

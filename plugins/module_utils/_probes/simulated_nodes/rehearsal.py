"""Stands in for the nodes that are not up. The masters' stand-ins stay throughout, and the rest come in batches."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from ipaddress import ip_interface

from ..._core.addresses import family, within
from ..._core.concurrency import concurrently
from ..._core.findings import Finding, format_list
from ..._core.results import Facts, Peer, PoolWalk
from .. import detached, holders, peers
from ..machine import Machine
from ..questions import Endpoint, ExpectedNode, Rehearse
from ..segment import Segment
from ..vantage import MOVE, Vantage, at
from . import admission
from .admission import no_stand_in
from .detour import round_by_the_gateway
from .node import StandIn, give_back, mac_of
from .note import Note, take_turn
from .pools import Pool
from .wiring import CannotPlug, Wiring, remove_filters

BATCH = 20


@contextmanager
def rehearsing(asked: Rehearse) -> Iterator[Facts]:
    """The last batch goes on listening, for the running nodes and the installer's machine."""
    with ExitStack() as stack:
        facts = Rehearsal(asked, stack).run()
        yield facts
    facts.clear()  # type: ignore[attr-defined]
    facts["stayed"] = True


def leave(token: str) -> Facts:
    """Ends this cluster's stand-ins, and undoes what a killed rehearsal of any cluster has left."""
    facts = detached.end(token) or Facts()
    if os.geteuid() == 0 and (turn := take_turn(0)):
        with turn:
            _undo(Note())
    return facts


def _undo(note: Note) -> None:
    for interface in list(note.filtered):
        remove_filters(interface, note)
    for lease in list(note.leases):
        # A node that has booted since has that lease now.
        with suppress(OSError, CannotPlug):
            if not Segment(lease.interface).holders([str(ip_interface(lease.address).ip)]):
                with closing(Wiring(lease.interface, note)) as wiring, closing(wiring.plug(lease.mac)) as namespace:
                    give_back(lease, namespace, wiring)
    note.leases.clear()
    note.save()


def _each(work: Callable[[StandIn], object], stand_ins: Iterable[StandIn]) -> None:
    concurrently(work, stand_ins)


class Rehearsal:
    def __init__(self, asked: Rehearse, stack: ExitStack) -> None:
        self.asked, self.stack, self.vantage = asked, stack, Vantage(asked)
        self.facts = Facts(observations=[], stand_ins=[], staying=[], dialled=[], pools=[], served_ports=[])
        self.wirings: dict[str, Wiring | Finding] = {}
        self.present: list[StandIn] = []

    def run(self) -> Facts:
        absent = self._with_a_place([node for node in self.asked["nodes"] if not self._may_be_up(node)])
        first_of_role = {node["role"]: node for node in reversed(absent)}
        lasting = [node for node in absent if peers.has_any(node, peers.CORE) or node is first_of_role[node["role"]]]
        rest = [node for node in absent if node not in lasting]
        self.stack.callback(lambda: _each(StandIn.close, self.present))
        for start in range(0, len(rest) or 1, BATCH):
            leaving = [each for each in self.present if each.node not in lasting]
            self.present = [each for each in self.present if each not in leaving]
            _each(StandIn.close, leaving)
            self._walk(
                self._boot([*(lasting if start == 0 else ()), *rest[start : start + BATCH]]), is_first=start == 0
            )
        self.facts["staying"] = [each.name for each in self.present]
        return self.facts

    def _may_be_up(self, node: ExpectedNode) -> bool:
        return not set(self.asked["up"]).isdisjoint(node["addresses"]) if node["addresses"] else self.asked["is_live"]

    def _pass_over(self, nodes: Sequence[ExpectedNode], finding: Finding) -> None:
        if nodes:
            self.facts["observations"] += at("link", [finding], [node["name"] for node in nodes])

    def _interface_for(self, node: ExpectedNode) -> str | None:
        fitting = (
            name
            for own, name in self.vantage.inside.items()
            if not node["addresses"] or within(node["addresses"][0], str(own.network))
        )
        return next(fitting, None)

    def _with_a_place(self, nodes: list[ExpectedNode]) -> list[ExpectedNode]:
        """Takes the host's turn, if any are left."""
        far = [node for node in nodes if not self._interface_for(node)]
        self._pass_over(far, no_stand_in("the probe host is not on its segment", MOVE))
        nodes = [node for node in nodes if self._interface_for(node)]
        if nodes and os.geteuid() != 0:
            fix = "let Ansible become root on `probe.host`; for the controller, set that to `localhost`"
            self._pass_over(nodes, no_stand_in("that needs root", fix))
        elif nodes and not (turn := take_turn(detached.LIFETIME)):
            self._pass_over(nodes, no_stand_in("another rehearsal is using the probe host", "run again after it"))
        elif nodes and turn:
            self.stack.enter_context(turn)
            self.note = Note()
            _undo(self.note)
            self.stack.callback(lambda: _undo(self.note))
            return nodes
        return []

    def _free(self, nodes: Sequence[ExpectedNode]) -> list[ExpectedNode]:
        """Asked just before they are taken, since a machine may have booted meanwhile."""
        interfaces = {segment.interface: segment for segment in self.vantage.segments}
        segments = [interfaces.get(name, Segment(name)) for name in dict.fromkeys(self.vantage.inside.values())]
        macs = {mac for found in concurrently(Segment.macs_in_use, segments).values() for mac in found}
        held = holders.find(self.vantage, [address for node in nodes for address in node["addresses"]])
        free = []
        for node in nodes:
            in_use = [ip for ip in node["addresses"] if ip in held or self.vantage.is_own(ip)]
            if in_use := in_use + [mac for mac in (*node["macs"], mac_of(node)) if mac in macs]:
                why = f"{format_list(dict.fromkeys(in_use))} is in use"
                self._pass_over([node], no_stand_in(why, "stop that machine, or correct the node's `mac` and `ip`"))
            else:
                free.append(node)
        return free

    def _wiring(self, interface: str, nodes: Sequence[ExpectedNode]) -> Wiring | Finding:
        if interface not in self.wirings:
            wiring = self.wirings[interface] = Wiring(interface, self.note)
            if refusal := admission.admit(self.vantage, wiring, nodes, self.asked):
                wiring.close()
                self.wirings[interface] = refusal
            elif not wiring.keeps_macs:
                wiring.close()  # drops the trial's filters, which lead to a link that has gone
                self.wirings[interface] = Wiring(interface, self.note, keeps_macs=False)
        return self.wirings[interface]

    def _boot(self, nodes: Sequence[ExpectedNode]) -> list[StandIn]:
        nodes, new = self._free(nodes) if nodes else [], []
        for node in nodes:
            interface = self._interface_for(node) or ""
            wiring = self._wiring(interface, [other for other in nodes if self._interface_for(other) == interface])
            try:
                if isinstance(wiring, Finding):
                    self._pass_over([node], wiring)
                elif node["addresses"] or wiring.keeps_macs:
                    new.append(StandIn(node, wiring, self.asked))
                    self.present.append(new[-1])
            except CannotPlug as error:
                self._pass_over([node], no_stand_in(f"the probe host cannot make one: {error}", MOVE))
        _each(StandIn.boot, new)
        for each in (each for each in new if not each.addresses):
            self.facts["observations"] += each.seen
            self.present.remove(each)
            each.close()
        return [each for each in new if each.addresses]

    def _hold_vips(self) -> None:
        """Not while a node is up, which may be about to claim them."""
        asked = self.asked
        if not asked["vips"] or asked["is_live"] or any(map(self._may_be_up, asked["nodes"])):
            return
        free = set(asked["vips"]) - set(holders.find(self.vantage, asked["vips"]))
        for endpoint in asked["endpoints"]:
            holder = next((each for each in self.present if each.node["role"] in endpoint["roles"]), None)
            for vip in (vip for vip in endpoint["addresses"] if vip in free and not self.vantage.is_own(vip)):
                if holder and self._may_hold(holder, vip):
                    holder.hold_vip(vip)
                    free.remove(vip)

    def _may_hold(self, holder: StandIn, vip: str) -> bool:
        has_family = any(family(address) == family(vip) for address in holder.addresses)
        return has_family and self.vantage.is_local(vip) and not (":" in vip and Machine().is_neighbour(vip))

    def _walk(self, new: Sequence[StandIn], *, is_first: bool) -> None:
        if is_first:
            self._hold_vips()
        _each(StandIn.listen, new)
        everyone = [*self.asked["peers"], *(each.peer for each in self.present)]
        concurrently(
            lambda part: part(), [partial(_each, StandIn.walk_surroundings, new), partial(self._dial, everyone)]
        )
        self._walk_pools([each.node["role"] for each in new] if not is_first else None)
        vips = [vip for each in self.present for vip in each.vips]
        served = {walk["port"] for walk in self.facts["pools"] if walk["reached"] and not walk["state"]}
        served.update(entry["port"] for entry in self.asked["endpoints"] if set(entry["addresses"]) & set(vips))
        self.facts["served_ports"] = sorted(
            {*served, *self.asked["served_ports"], *peers.at_own_address(self.asked, everyone)}
        )
        _each(lambda each: each.walk_endpoints(self.facts["served_ports"]), new)
        for each in new:
            self.facts["stand_ins"].append(each.peer)
            self.facts["observations"] += each.seen

    def _dial(self, everyone: Sequence[Peer]) -> None:
        direct = concurrently(lambda each: each.dial(everyone), self.present)
        self.facts["dialled"] += direct.values()
        for each, lost in round_by_the_gateway(direct, self.vantage).items():
            direct[each]["blocked_by_the_gateway"] = lost

    def _walk_pools(self, only_roles: Sequence[str] | None) -> None:
        asked = self.asked
        ports = {str(endpoint["port"]) for endpoint in asked["endpoints"]}
        side_ports = {
            str(port) for flow in asked["flows"] if flow["protocol"] == "tcp" for port in flow["ports"]
        } - ports
        endpoints = (
            entry for entry in asked["endpoints"] if only_roles is None or set(entry["roles"]) & set(only_roles)
        )
        pools = filter(None, map(self._pool, endpoints))

        def measure(pool: Pool) -> PoolWalk:
            if asked["is_live"]:
                return pool.watch()
            # Without simulated nodes, the calls come from the probe host's own address.
            is_unplanned = any(self.vantage.unplanned_source(pool.endpoint, address) for address in pool.addresses)
            return pool.walk_or_watch(side_ports, may_be_rejected=is_unplanned and not pool.callers)

        self.facts["pools"] += concurrently(measure, pools).values()

    def _pool(self, endpoint: Endpoint) -> Pool | None:
        """A pool cannot hold nodes whose addresses nobody knows."""
        asked, service = self.asked, f"tcp/{endpoint['port']}"
        members = [node for node in asked["nodes"] if node["role"] in endpoint["roles"]]
        if not endpoint["is_balanced"] or not all(node["addresses"] for node in members):
            return None
        addresses = endpoint["addresses"]
        if not addresses and self.present:
            addresses = self.present[0].namespace.call(lambda: self.present[0].walk.names.locate(endpoint["name"]))
        families = {own.version for own in self.vantage.inside}
        addresses = [address for address in addresses if family(address) in families]
        running = [
            peer["name"]
            for peer in asked["peers"]
            if peer["role"] in endpoint["roles"] and peer["answers_checks"] and service not in peer["taken"]
        ]
        pool = Pool(endpoint, addresses, self.present, running)
        return pool if addresses and (pool.members or running) else None

"""A node's way from its gateway to the API. A running node, a stand-in, and the probe host all walk the same one."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial

from .._core.concurrency import concurrently
from .._core.findings import Finding, fault, passed, skipped
from .._core.results import Observation
from . import endpoints, services
from .names import Names
from .questions import ExpectedNode, Service
from .vantage import MOVE, WALKERS, Settings, Vantage, at

GATEWAY = "network.gateway"


class Walk:
    def __init__(self, vantage: Vantage, settings: Settings, nodes: Sequence[ExpectedNode]) -> None:
        self.vantage, self.settings, self.who = vantage, settings, [node["name"] for node in nodes]
        self.names = Names(vantage, settings, nodes)

    def surroundings(self) -> list[Observation]:
        return side_by_side(
            lambda: at("gateway", self._gateways(), self.who),
            self.names.walk,
            lambda: at("time", services.time_sources(self.vantage, self.settings, self.names.locate), self.who),
            *(partial(self._service, service) for service in self.vantage.cluster["services"]),
        )

    def endpoints(self, served_ports: Collection[int]) -> list[Observation]:
        return endpoints.as_a_node(self.vantage, served_ports, self.names.locate, self.who)

    def _service(self, service: Service) -> list[Observation]:
        return at(service["step"], services.reach(self.vantage, service, self.names.locate), self.who)

    def _gateways(self) -> Iterator[Finding]:
        vantage, offered_by = self.vantage, self.settings.offered_by
        if not self.settings.gateways:
            yield skipped(GATEWAY, WALKERS, "its gateway is not known", "set `networks.gateway`")
        for address in self.settings.gateways:
            given = f"{offered_by} offers the router {address}, and " if offered_by and ":" not in address else ""
            fix = "bring the router up, or correct the gateway that the nodes are given"
            if not vantage.is_local(address) and vantage.is_a_node:
                yield fault(GATEWAY, address, f"{given}it is not on the node's own subnet", fix)
            elif not vantage.is_local(address):
                yield skipped(GATEWAY, address, "it is not on the probe host's segment", MOVE)
            elif self._answers(address):
                yield passed(GATEWAY, address, "it answers on the nodes' segment")
                yield from vantage.uncrossed(address)
            else:
                yield fault(GATEWAY, address, f"{given}no machine holds that address", fix)

    def _answers(self, address: str) -> bool:
        """Root asks afresh, since the kernel remembers a neighbour long after it has gone."""
        vantage = self.vantage
        if vantage.is_own(address):
            return True
        if ":" not in address and vantage.machine.has_python and vantage.segments:
            return any(segment.holders([address]) for segment in vantage.segments * 2)
        return vantage.machine.is_neighbour(address)


def side_by_side(*parts: Callable[[], Iterable[Observation]]) -> list[Observation]:
    return [seen for found in concurrently(lambda part: list(part()), parts).values() for seen in found]

"""Measures a node's way from its gateway to the API.

A running node, a simulated node and the probe host all use this, so a measurement that is added here is made by each.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from .._core.addresses import family
from .._core.concurrency import concurrently, in_background
from . import services
from .arguments import ExpectedNode
from .endpoints import EndpointProbe
from .machine import ProbeMachine
from .measurements import GatewayMeasurement, NetworkSettings, PathMeasurements, ServiceMeasurement
from .resolvers import ResolverProbe
from .source import ProbeSource


class PathProbe:
    """Starts its measurements in the background as soon as it is made. `finish` collects them."""

    def __init__(
        self, machine: ProbeMachine, source: ProbeSource, settings: NetworkSettings, nodes: Sequence[ExpectedNode]
    ) -> None:
        self.machine = machine
        self.source = source
        self.settings = settings
        self.nodes = nodes
        resolvers = ResolverProbe(machine, source, settings)
        self.locate = resolvers.locate
        self._gateways = in_background(self._measure_gateways)
        self._resolvers = in_background(lambda: resolvers.measure(nodes))
        self._time_servers = in_background(
            lambda: services.measure_time_servers(machine, settings, source.expected, self.locate)
        )
        self._services = in_background(self._measure_services)

    def finish(self, served_ports: Collection[int]) -> PathMeasurements:
        """Measure the endpoints, and return the whole path. They come last, since a rehearsal first fills the pools."""
        endpoints = EndpointProbe(self.machine, self.source, served_ports).measure_as_node(self.locate)
        return PathMeasurements(
            nodes=[node["name"] for node in self.nodes],
            settings=self.settings,
            gateways=self._gateways.result(),
            resolvers=self._resolvers.result(),
            time_servers=self._time_servers.result(),
            services=self._services.result(),
            endpoints=endpoints,
        )

    def _measure_services(self) -> list[ServiceMeasurement]:
        expected = self.source.expected

        def measure(index: int) -> ServiceMeasurement:
            return services.measure_service(self.machine, expected["services"][index], expected, self.locate)

        return list(concurrently(measure, range(len(expected["services"]))).values())

    def _measure_gateways(self) -> list[GatewayMeasurement]:
        return [
            GatewayMeasurement(gateway=self.machine.destination(address), answers=self._is_on_segment(address))
            for address in self.settings["gateways"]
        ]

    def _is_on_segment(self, address: str) -> bool:
        source = self.source
        if not source.is_on_link(address):
            return False
        if source.is_own(address):
            return True
        if family(address) == 4 and source.segments:
            # Root asks anew, and twice, because the kernel remembers a neighbour long after it has gone.
            return any(segment.arp([address]) for segment in source.segments * 2)
        return self.machine.is_neighbour(address)

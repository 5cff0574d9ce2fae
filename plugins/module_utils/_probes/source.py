"""The machine from which a probe measures, and what follows from its place on the network.

Probes use `ProbeSource` to decide what they can measure. The controller builds it again from the same measurements, to
decide how much a result proves.
"""

from __future__ import annotations

from ipaddress import ip_interface

from .._core.addresses import of_family, within
from .arguments import Expectations, ExpectedEndpoint, ExpectedNode
from .measurements import Destination, SourceMeasurements
from .segment import NetworkSegment


class ProbeSource:
    def __init__(self, expected: Expectations, measurements: SourceMeasurements) -> None:
        self.expected = expected
        self.measurements = measurements
        self.interfaces = {ip_interface(address): name for address, name in measurements["interfaces"].items()}
        self.machine_interfaces = {own: name for own, name in self.interfaces.items() if self.is_inside(str(own.ip))}
        self.is_on_machine_network = bool(self.machine_interfaces) or measurements["kind"] == "node"
        # A node and the installer's machine take the real path. The probe host only measures on behalf of others.
        self.is_probe_host = measurements["kind"] == "probe_host"

    @property
    def segments(self) -> list[NetworkSegment]:
        """Return one segment for each interface on the IPv4 machine network. Only root can use them."""
        if not self.measurements["is_root"]:
            return []
        by_interface: dict[str, NetworkSegment] = {}
        for own, name in self.machine_interfaces.items():
            if own.version == 4:
                by_interface.setdefault(name, NetworkSegment(name, str(own.ip), str(own.network)))
        return list(by_interface.values())

    @property
    def is_on_ipv4_machine_network(self) -> bool:
        return any(own.version == 4 for own in self.machine_interfaces)

    def segment_of(self, node: ExpectedNode) -> NetworkSegment | None:
        """Return the segment that this machine shares with a node. Any one will do for a node without an address."""
        ipv4_addresses = of_family(node["addresses"], 4)
        for segment in self.segments:
            if not node["addresses"] or (ipv4_addresses and within(ipv4_addresses[0], segment.network)):
                return segment
        return None

    def is_inside(self, address: str) -> bool:
        """Return True if the address is on the machine network."""
        return any(within(address, cidr) for cidr in self.expected["machine"])

    def is_on_link(self, address: str) -> bool:
        """Return True if the address is on one of this machine's own subnets."""
        return any(within(address, str(own.network)) for own in self.interfaces)

    def is_own(self, address: str) -> bool:
        """Return True if this machine has the address."""
        return any(str(own.ip) == address for own in self.interfaces)

    def uses_other_route(self, destination: Destination) -> bool:
        """Return True if this host uses a different interface than the nodes will, such as a bastion's second one."""
        if not self.is_probe_host or not self.machine_interfaces:
            return False
        if self.is_inside(destination["source_address"] or destination["address"]):
            return False
        # The nodes' own router sends its traffic on in the same way as theirs.
        gateways = {gateway for node in self.expected["nodes"] for gateway in node["gateways"]}
        return not any(self.is_own(gateway) for gateway in gateways)

    def unplanned_address(self, endpoint: ExpectedEndpoint, destination: Destination) -> str | None:
        """Return the address that this host connects from, if the plan does not allow it through the load balancer."""
        own_address = destination["source_address"]
        if not endpoint["is_balanced"] or not own_address or self.is_own(destination["address"]):
            return None
        if any(within(own_address, cidr) for cidr in endpoint["sources"]):
            return None
        return own_address

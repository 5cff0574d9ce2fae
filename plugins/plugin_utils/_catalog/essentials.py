"""The traffic and the kernel settings without which the control plane of a running cluster stops working."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .flows import API, ENCRYPTED, ETCD, KUBELET, OVERLAY, TABLES
from .sysctls import BRIDGE_FILTERING, FORWARDING

BGP = "tcp/179"


class ServicePorts(NamedTuple):
    """A protocol and a range of its ports."""

    protocol: str
    first_port: int
    last_port: int

    @classmethod
    def parse(cls, text: str) -> ServicePorts:
        """Read `tcp/2379-2380`, `tcp/6443`, or a protocol alone, which stands for all of its ports."""
        protocol, __, ports = text.partition("/")
        first, __, last = ports.partition("-")
        if not first.isdigit():
            return cls(protocol, 0, 65535)
        return cls(protocol, int(first), int(last or first))

    def covers(self, other: ServicePorts) -> bool:
        """Return True if all of the other service's ports lie within this one's."""
        has_its_ports = self.first_port <= other.first_port and other.last_port <= self.last_port
        return self.protocol == other.protocol and has_its_ports


def _tunnel_services() -> Iterator[str]:
    for table in TABLES:
        for row in table.flows:
            if row.reason.startswith((OVERLAY, ENCRYPTED)):
                yield row.service


ESSENTIAL_SERVICES = {
    ServicePorts.parse(text) for text in (API.service, ETCD.service, KUBELET.service, BGP, *_tunnel_services())
}
ESSENTIAL_SYSCTLS = {*FORWARDING.values(), *BRIDGE_FILTERING.values()}

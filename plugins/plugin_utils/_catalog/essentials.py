"""The traffic and the kernel settings without which the control plane of a running cluster stops working."""

from __future__ import annotations

from typing import NamedTuple

from .flows import API, ENCRYPTED, ETCD, KUBELET, OVERLAY, TABLES
from .sysctls import BRIDGE_FILTERING, FORWARDING

BGP = "tcp/179"


class Service(NamedTuple):
    protocol: str
    first_port: int
    last_port: int

    @classmethod
    def parse(cls, text: str) -> Service:
        """Read `tcp/2379-2380`, `tcp/6443`, or a protocol alone, which stands for all of its ports."""
        protocol, __, ports = text.partition("/")
        first, __, last = ports.partition("-")
        if not first.isdigit():
            return cls(protocol, 0, 65535)
        return cls(protocol, int(first), int(last or first))

    def covers(self, other: Service) -> bool:
        has_its_ports = self.first_port <= other.first_port and other.last_port <= self.last_port
        return self.protocol == other.protocol and has_its_ports


_TUNNELS = [need.service for table in TABLES for need in table.needs if need.reason.startswith((OVERLAY, ENCRYPTED))]
ESSENTIAL_SERVICES = {Service.parse(text) for text in (API.service, ETCD.service, KUBELET.service, BGP, *_TUNNELS)}
ESSENTIAL_SYSCTLS = {*FORWARDING.values(), *BRIDGE_FILTERING.values()}

"""The plan: what the network must provide for this cluster."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ...module_utils._core.findings import Finding
from .._description.model import Cluster, Node
from .._description.values import Address, Network


@dataclass(frozen=True)
class Flow:
    protocol: str
    ports: tuple[int, int] | None
    sources: tuple[str, ...]  # each a role, a CIDR or a named party
    destinations: tuple[str, ...]
    reason: str
    is_optional: bool = False  # the install works without it
    in_use: tuple[Flow, ...] = ()  # the parts that are needed, where that is not all of it

    @property
    def service(self) -> str:
        """As in `tcp/2379-2380`."""
        if not self.ports:
            return self.protocol
        first, last = self.ports
        return f"{self.protocol}/{first}" if first == last else f"{self.protocol}/{first}-{last}"


@dataclass(frozen=True)
class Record:
    name: str
    type: str
    value: str | None  # None until the platform has assigned the address
    view: str | None = None
    optional: bool = False  # gives way to someone else's record


@dataclass(frozen=True)
class Reservation:
    node: Node
    ip: Address | None


@dataclass(frozen=True)
class Listener:
    name: str
    port: int
    addresses: tuple[Address, ...]
    members: tuple[Node, ...]
    health_path: str | None = None  # asked over TLS; None means a TCP connect
    sticky: bool = False
    inside_only: bool = False
    held_by: str = "load_balancer"  # as in `Endpoints.managed_by`
    sources: tuple[Network, ...] = ()  # who may connect, according to the flows


@dataclass(frozen=True)
class Plan:
    cluster: Cluster
    flows: tuple[Flow, ...]
    parties: Mapping[str, tuple[str, ...]]  # the ranges or host names behind each named party
    records: tuple[Record, ...]
    reservations: tuple[Reservation, ...]
    listeners: tuple[Listener, ...]
    sysctls: Mapping[str, str]
    kernel_modules: tuple[str, ...]
    findings: tuple[Finding, ...]
    dns_clients: tuple[Network, ...] = ()  # who may use the DNS server, according to the flows

    @property
    def requested_records(self) -> list[Record]:
        """Those that someone else writes, if anyone does."""
        return [record for record in self.records if record.type == "PTR" or not self.cluster.requests_pointers]

    def sysctls_of(self, node: Node) -> Mapping[str, str]:
        """A machine for etcd alone forwards nothing."""
        is_a_node = node.role in self.cluster.node_roles
        return self.sysctls if is_a_node else self.cluster.sections["sysctls"].options.get("extra", {})

    def files_of(self, name: str) -> dict[str, str]:
        """What this section writes down for an installer, by path."""
        section = self.cluster.sections[name]
        return section.descriptor.files.render(self) if section.descriptor.files and section.as_files else {}

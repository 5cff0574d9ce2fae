"""The plan: what the network must provide for one cluster. `_plan/planner.py` makes it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ...module_utils._core.findings import Finding
from .addresses import Address, Network
from .cluster import Cluster
from .node import Node


@dataclass(frozen=True)
class Flow:
    """Traffic that must be allowed."""

    protocol: str
    ports: tuple[int, int] | None  # the first and the last
    sources: tuple[str, ...]  # each is a role, a CIDR, or a named party such as `load_balancer`
    destinations: tuple[str, ...]
    reason: str
    is_optional: bool = False  # the install works without it
    in_use: tuple[Flow, ...] = ()  # the parts that are needed, where that is not all of it

    @property
    def service(self) -> str:
        """Return the protocol and the ports, as in `tcp/2379-2380`."""
        if not self.ports:
            return self.protocol
        first, last = self.ports
        return f"{self.protocol}/{first}" if first == last else f"{self.protocol}/{first}-{last}"

    def includes(self, protocol: str, port: int) -> bool:
        """Return True if this port is among the flow's. A flow with the protocol `any` has every port."""
        has_port = self.ports is None or self.ports[0] <= port <= self.ports[1]
        return self.protocol in (protocol, "any") and has_port


@dataclass(frozen=True)
class PlannedRecord:
    """A DNS record."""

    name: str
    type: str
    value: str | None  # None until the platform has assigned the IP address
    view: str | None = None  # `internal` or `external`, if the name has another value in the other view
    optional: bool = False  # it gives way to an unmanaged record


@dataclass(frozen=True)
class PlannedReservation:
    """One fixed IP address of a node."""

    node: Node
    ip: Address | None  # None until the platform has assigned it


@dataclass(frozen=True)
class PlannedListener:
    """A TCP port of the API or of ingress, with the nodes that serve it."""

    name: str
    port: int
    addresses: tuple[Address, ...]
    members: tuple[Node, ...]
    health_path: str | None = None  # requested over TLS; None means a TCP connect
    sticky: bool = False
    inside_only: bool = False
    held_by: str = "load_balancer"  # as in `Endpoints.managed_by`
    sources: tuple[Network, ...] = ()  # who may connect, according to the flows


@dataclass(frozen=True)
class Plan:
    """Everything that follows from a cluster's description, whichever providers do the work."""

    cluster: Cluster
    flows: tuple[Flow, ...]
    parties: Mapping[str, tuple[str, ...]]  # the ranges or host names behind each named party
    records: tuple[PlannedRecord, ...]
    reservations: tuple[PlannedReservation, ...]
    listeners: tuple[PlannedListener, ...]
    sysctls: Mapping[str, str]
    kernel_modules: tuple[str, ...]
    findings: tuple[Finding, ...]
    dns_clients: tuple[Network, ...]  # who may use the DNS server, according to the flows
    file_renderers: Mapping[str, Callable[[Plan], dict[str, str]]]  # for each section that is delivered as files
    refused_records: frozenset[tuple[str, ...]] = frozenset()  # by name, type and value: our provider cannot write them

    @property
    def requests_some_records(self) -> bool:
        """Return True if our provider writes the DNS records, apart from some that another team must publish."""
        return self.cluster.requests_ptr_records or bool(self.refused_names)

    @property
    def requested_records(self) -> list[PlannedRecord]:
        """Return the records for a request to a DNS team: all of them, or only those that our provider leaves out."""
        if not self.requests_some_records:
            return list(self.records)
        all_ptrs = self.cluster.requests_ptr_records
        return [record for record in self.records if self._is_refused(record) or (all_ptrs and record.type == "PTR")]

    @property
    def refused_names(self) -> set[str]:
        """Return the names of the planned records that our DNS provider cannot write."""
        return {record.name for record in self.records if self._is_refused(record)}

    def _is_refused(self, record: PlannedRecord) -> bool:
        if record.type == "PTR" and self.cluster.requests_ptr_records:
            return False
        return self.cluster.sections["dns"].is_ours and (record.name, record.type, record.value) in self.refused_records

    def sysctls_of(self, node: Node) -> Mapping[str, str]:
        """Return one node's sysctls. A machine that runs only etcd forwards nothing, so it gets only the extra ones."""
        if node.role in self.cluster.node_roles:
            return self.sysctls
        extra: Mapping[str, str] = self.cluster.sections["sysctls"].options.get("extra", {})
        return extra

    def files_of(self, section: str) -> dict[str, str]:
        """Return the text of each file that a section writes for an installer, by its path."""
        render = self.file_renderers.get(section)
        return render(self) if render else {}

    def expand_parties(self, ends: tuple[str, ...]) -> list[str]:
        """Return a flow's sources or destinations, with each named party replaced by its ranges or host names."""
        expanded: list[str] = []
        for end in ends:
            expanded += self.parties.get(end, (end,))
        return expanded

"""The cluster's address ranges, the addresses of its API and ingress, and its proxy."""

from __future__ import annotations

from dataclasses import dataclass

from .addresses import Address, Network, Server, Span
from .node import Node


@dataclass(frozen=True)
class MachineNetwork:
    """A range that nodes are in."""

    cidr: Network
    gateway: Address | None = None
    network: str | None = None  # its network, port group or bridge on the platform
    vlan: int | None = None  # the platform tags the frames
    node_vlan: int | None = None  # the nodes tag their own frames


@dataclass(frozen=True)
class PodNetwork:
    """A range for pods, of which each node gets a part of the length `host_prefix`."""

    cidr: Network
    host_prefix: int | None  # None if the CNI divides the range in its own way


@dataclass(frozen=True)
class Networks:
    """The description's section `networks`."""

    machine: tuple[MachineNetwork, ...]
    pod: tuple[PodNetwork, ...]
    service: tuple[Network, ...]
    gateways: tuple[Address, ...]
    nameservers: tuple[Address, ...]
    search: tuple[str, ...]
    ntp: tuple[str, ...]
    mtu: int | None
    admin: tuple[Network, ...] | None
    clients: tuple[Network, ...]
    service_pools: tuple[Span, ...]

    @property
    def machine_ranges(self) -> tuple[Network, ...]:
        return tuple(network.cidr for network in self.machine)

    @property
    def pod_ranges(self) -> tuple[Network, ...]:
        return tuple(network.cidr for network in self.pod)

    @property
    def service_pool_ranges(self) -> tuple[Network, ...]:
        return tuple(cidr for pool in self.service_pools for cidr in pool.ranges)

    def holding(self, address: Address) -> MachineNetwork | None:
        """Return the machine network that contains an IP address, if there is one."""
        for network in self.machine:
            if address in network.cidr:
                return network
        return None

    def of(self, node: Node) -> list[MachineNetwork]:
        """Return the machine networks in which a node has an IP address."""
        found = [self.holding(address) for address in node.ips]
        return [network for network in found if network]


@dataclass(frozen=True)
class Endpoints:
    """The IP addresses of the API and of ingress, and what holds them."""

    api: tuple[Address, ...]
    api_int: tuple[Address, ...]
    ingress: tuple[Address, ...]
    api_public: Address | str | None  # the only text is `auto`
    ingress_public: Address | str | None
    managed_by: str  # `load_balancer`; `cluster` for VIPs; or `node` for the first master's own address
    ingress_managed_by: str
    api_port: int

    @property
    def addresses(self) -> tuple[Address, ...]:
        return tuple(dict.fromkeys(self.api + self.api_int + self.ingress))

    def held_by(self, holder: str) -> tuple[Address, ...]:
        """Return the IP addresses that `load_balancer`, `cluster` or `node` holds."""
        held: list[Address] = []
        if self.managed_by == holder:
            held += self.api + self.api_int
        if self.ingress_managed_by == holder:
            held += self.ingress
        return tuple(dict.fromkeys(held))


@dataclass(frozen=True)
class ClusterProxy:
    """The HTTP proxies that the cluster uses, and what bypasses them."""

    servers: tuple[Server, ...]
    no_proxy: tuple[str, ...]

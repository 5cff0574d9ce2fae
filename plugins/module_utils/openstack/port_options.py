"""The options of the ports module, which the ports, their network and their floating addresses all read."""

from __future__ import annotations

from typing import TypedDict

from ..arguments import SubnetArgument
from .neutron import SessionOptions


class PortArgument(TypedDict):
    name: str
    role: str
    addresses: list[str]
    mac: str | None
    port: str | None  # someone else's, to use instead of making one
    etcd: bool


class NetworkSubnetArgument(SubnetArgument):
    network: str | None


class PublicArgument(TypedDict):
    name: str
    address: str  # or `auto`
    target: str  # a fixed address, or a node's name


class PortsArguments(TypedDict):
    ports: list[PortArgument]
    subnets: list[NetworkSubnetArgument]
    public: list[PublicArgument]
    network: str | None
    subnet: str | None
    external_network: str | None
    create_network: bool | None
    join_groups: bool
    pod_networks: list[str]
    pods_are_routed: bool
    nameservers: list[str]
    keep_free: list[str]
    ntp: list[str]
    mtu: int | None


class PortsOptions(SessionOptions, PortsArguments):
    pass

"""The options of the ports module, which the ports and their network both read."""

from __future__ import annotations

from typing import TypedDict

from .floating import FloatingArguments
from .infra_id import InfraIdArguments
from .neutron import SessionOptions
from .subnets import SubnetsArguments


class PortArgument(TypedDict):
    name: str
    role: str
    addresses: list[str]
    mac: str | None
    port: str | None  # someone else's, to use instead of making one
    etcd: bool


class PortsArguments(SubnetsArguments, InfraIdArguments, FloatingArguments):
    ports: list[PortArgument]
    external_network: str | None
    balancer_addresses: list[str]
    join_groups: bool
    pod_networks: list[str]
    pods_are_routed: bool
    nameservers: list[str]
    keep_free: list[str]
    ntp: list[str]
    mtu: int | None


class PortsOptions(SessionOptions, PortsArguments):
    pass

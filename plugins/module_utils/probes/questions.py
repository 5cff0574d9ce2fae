"""What each probe is given. It is plain JSON, since it crosses from the controller to a host."""

from __future__ import annotations

from typing import TypedDict


class ExpectedNode(TypedDict):
    name: str
    fqdn: str
    addresses: list[str]
    mac: str | None
    macs: list[str]  # with the rest of a bond
    gateway: str | None
    uses_dhcp: bool


class ExpectedRecord(TypedDict):
    check: str
    subject: str
    name: str
    type: str
    accepted: list[list[str]]  # each a whole right answer
    serious: bool


class ExpectedListener(TypedDict):
    port: int
    addresses: list[str]
    inside_only: bool
    members: list[ExpectedNode]
    why: str


class Service(TypedDict):
    check: str
    what: str
    host: str
    port: int


class Expectations(TypedDict):
    """For the probes `network`, `controller` and `balancer`."""

    domain: str
    phase: str
    machine: list[str]
    inner_ranges: list[tuple[str, str]]  # `pod` or `service`, and the range
    gateways: list[str]
    nameservers: list[str]
    search: list[str]
    mtu: int | None
    filters_its_segment: bool
    nodes: list[ExpectedNode]
    visitable: list[str]
    checks_dns: bool
    records: list[ExpectedRecord]
    registries: list[str]
    forwarders: list[str]
    unnamed_pool: list[str]
    listeners: list[ExpectedListener]
    balancer_is_ours: bool
    ignition_addresses: list[str]
    api: list[str]
    api_port: int
    vips: list[str]
    vrrp_name: str | None
    trust_bundle: str | None
    has_mirror: bool
    node_services: list[Service]
    installer_services: list[Service]


class Stop(TypedDict):
    token: str  # names this run's listeners


class Listen(Stop):
    addresses: list[str]
    sysctls: list[str]
    services: list[tuple[str, int]]


class Call(TypedDict):
    name: str
    address: str
    protocol: str
    port: int


class Dial(TypedDict):
    calls: list[Call]
    mtu: int


class AskApi(TypedDict):
    addresses: list[str]
    port: int
    seconds: float

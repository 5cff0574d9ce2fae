"""What each probe is given. It is plain JSON, since it crosses from the controller to a host."""

from __future__ import annotations

from typing import TypedDict

from .._core.results import Peer


class ExpectedRecord(TypedDict):
    check: str
    subject: str
    name: str
    type: str
    accepted: list[list[str]] | None  # each a whole right answer. None: any address is right
    among_others: bool  # the answer may hold more
    serious: bool


class ExpectedNode(TypedDict):
    name: str
    role: str
    roles: list[str]  # those whose flows it gets
    fqdn: str
    addresses: list[str]
    mac: str | None
    macs: list[str]  # with the rest of a bond
    spare_mac: str  # made up, for when its own is not known
    gateways: list[str]
    uses_dhcp: bool
    needs_pool: bool  # nothing is reserved for it, and it has no other way to an address
    records: list[ExpectedRecord]


class Endpoint(TypedDict):
    """One port of the API or of ingress."""

    step: str
    name: str  # that its users look up
    port: int
    path: str
    tls: bool
    addresses: list[str]  # empty where only DNS knows
    inside_only: bool
    sources: list[str]  # the ranges that the plan allows through the load balancer
    is_balanced: bool
    port_may_differ: bool  # on the members, as when ingress uses NodePorts
    roles: list[str]  # of its members
    why: str


class Service(TypedDict):
    step: str
    check: str
    what: str
    host: str
    port: int
    is_proxied: bool


class PlannedFlow(TypedDict):
    sources: list[str]  # roles
    destinations: list[str]
    protocol: str
    ports: list[int]
    is_optional: bool  # the install works without it


class Expectations(TypedDict):
    domain: str
    phase: str
    is_openshift: bool
    machine: list[str]
    inner_ranges: list[tuple[str, str]]  # `pod` or `service`, and the range
    nameservers: list[str]
    search: list[str]
    ntp: list[str]
    default_ntp: str
    needs_ntp: bool  # the nodes wait for it
    mtu: int | None
    least_mtu: int
    boot_file: str | None
    boot_files: dict[str, str]  # by firmware
    filters_its_segment: bool
    admit_stand_ins: str  # the platform's setting that lets them through
    nodes: list[ExpectedNode]
    flows: list[PlannedFlow]
    checks_dns: bool
    uses_domain: bool  # the nodes search the cluster's own, whatever else they are given
    records: list[ExpectedRecord]  # that every node looks up
    forwarders: list[str]
    unnamed_pool: list[str]
    endpoints: list[Endpoint]
    api_public: str | None
    balancer_is_ours: bool
    ignition_addresses: list[str]
    vips: list[str]
    pooled: list[str]  # addresses on the machine network that the cluster will hand to its Services
    vrrp_name: str | None
    trust_bundle: str | None
    proxy: tuple[str, int] | None
    services: list[Service]  # that the nodes call


class Survey(Expectations):
    visitable: list[str]
    rehearsal: str  # the token of this cluster's stand-ins


class Stop(TypedDict):
    token: str  # names what was left running


class Progress(Expectations):
    """With what the earlier probes have found."""

    is_live: bool
    served_ports: list[int]
    peers: list[Peer]


class Listen(Progress):
    token: str
    certificate: str  # with its key. It is made for this call, and nobody trusts it
    sysctls: list[str]


class Rehearse(Listen):
    up: list[str]


class Install(Progress):
    steps: list[tuple[str, str]]  # `installer` or `clients`, and a step of theirs
    names: list[tuple[str, ExpectedRecord]]  # likewise, with what they look up
    node_port: int | None
    node_addresses: list[str]  # that it calls on that port
    outside_addresses: dict[str, str]  # by step, where clients use another address than the nodes


class AskApi(TypedDict):
    servers: list[tuple[str, int]]  # each an IP address or a name, and a port
    seconds: float

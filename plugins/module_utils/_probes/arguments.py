"""What each probe is given. It is plain JSON, because it crosses from the controller to a host."""

from __future__ import annotations

from typing import TypedDict

from .measurements import Peer


class ProbeTimeouts(TypedDict):
    """How long the probes wait, in seconds."""

    connect: float  # for a TCP connection, or for the reply to a UDP datagram
    dns: float  # for a DNS answer
    http: float  # for an HTTP response, once connected
    packet: float  # for the reply to one ping, or to one packet of full size
    neighbour: float  # for the kernel to find the MAC of an address
    vrrp: float  # to listen for VRRP advertisements
    dhcp_retry: float  # between two tries of a DHCP message
    dhcp_offer: float  # for the offer of a reserved address
    dhcp_pool_offer: float  # for an offer from a pool
    backend: float  # on a node, for an endpoint to reach a backend that is known to be up
    health_check: float  # for a load balancer to check each backend
    pool_change: float  # for a load balancer to notice that a backend has come or gone
    pool_total: float  # after which no optional test of a backend pool may end


DEFAULT_TIMEOUTS = ProbeTimeouts(
    connect=3,
    dns=5,  # as long as glibc waits
    http=6,  # a load balancer may spend three on retries
    packet=1,
    neighbour=3,
    vrrp=2.4,
    dhcp_retry=1.2,
    dhcp_offer=4.5,  # a server may first ping the address, for three
    dhcp_pool_offer=22,  # a server may ping each address in turn before it offers one
    backend=3,
    health_check=12,  # OpenShift advises a health check every 5 or 10
    pool_change=32,  # OpenShift wants a backend in or out of its pool within 30
    pool_total=48,  # so that a rehearsal stays under a minute, even with a slow load balancer
)


class ExpectedRecord(TypedDict):
    """A DNS query, with its right answers."""

    purpose: str  # `endpoints`, `forward`, `reverse` or `extra`
    subject: str  # a node's name, an endpoint's label, or an extra record's name
    name: str
    type: str
    accepted: list[list[str]] | None  # each is a whole right answer. None: any address is right
    among_others: bool  # the answer may hold more values
    is_required: bool  # the install fails without it


class ExpectedNode(TypedDict):
    name: str
    role: str
    roles: list[str]  # the roles whose flows it gets
    fqdn: str
    addresses: list[str]
    mac: str | None
    macs: list[str]  # with the other MACs of a bond
    spare_mac: str  # made up, for when its own is not known
    gateways: list[str]
    uses_dhcp: bool
    needs_pool: bool  # nothing is reserved for it, and it has no other way to get an address
    records: list[ExpectedRecord]


class ExpectedEndpoint(TypedDict):
    """One port of the API, of Ignition or of ingress."""

    step: str
    name: str  # the DNS name that its clients look up
    port: int
    path: str
    tls: bool
    addresses: list[str]  # empty if only DNS knows them
    inside_only: bool
    sources: list[str]  # the ranges that the plan allows through the load balancer
    is_balanced: bool
    port_may_differ: bool  # on the backends, as when ingress uses NodePorts
    roles: list[str]  # of its backends


class ExternalService(TypedDict):
    """A server outside the cluster that the install connects to."""

    kind: str  # `registry`, `mirror`, `platform` or `esxi`
    step: str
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
    """The part of the plan that the probes need. The arguments of most probes extend it."""

    timeouts: ProbeTimeouts
    domain: str
    phase: str
    is_openshift: bool
    machine: list[str]  # the ranges of the machine network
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
    filters_its_segment: bool  # the platform drops what a machine sends in another machine's name
    nodes: list[ExpectedNode]
    flows: list[PlannedFlow]
    checks_dns: bool
    uses_domain: bool  # the nodes search the cluster's domain, whatever else they are given
    records: list[ExpectedRecord]  # that every node looks up
    forwarders: list[str]
    unnamed_pool: list[str]  # addresses of a DHCP pool whose nodes get their names from PTR records
    endpoints: list[ExpectedEndpoint]
    api_public: str | None
    manages_load_balancer: bool
    ignition_addresses: list[str]
    vips: list[str]
    pooled: list[str]  # addresses on the machine network that the cluster will give to its Services
    vrrp_name: str | None
    trust_bundle: str | None
    proxy: tuple[str, int] | None
    services: list[ExternalService]


class SurveyArguments(Expectations):
    """The arguments of the first probes, which start nothing and borrow nothing."""

    inventory_addresses: list[str]  # of the nodes that are in the inventory
    rehearsal_token: str


class StopArguments(TypedDict):
    token: str  # names the background probe


class PathArguments(Expectations):
    """The expectations, with what the earlier probes have found."""

    is_live: bool  # real clients may be using the endpoints
    served_ports: list[int]  # of the endpoints that have a backend
    peers: list[Peer]


class ListenArguments(PathArguments):
    token: str
    certificate: str  # with its key. It is made for this job, and nobody trusts it
    sysctls: list[str]


class RehearsalArguments(ListenArguments):
    addresses_in_use: list[str]


class InstallerArguments(PathArguments):
    endpoint_steps: list[str]  # the steps whose endpoints the installer or the clients use
    names: list[str]  # that the installer or the clients look up
    node_port: int | None
    node_addresses: list[str]  # to which the installer connects on that port
    outside_addresses: dict[str, str]  # by step, where clients use another address than the nodes

"""What each probe returns. It is plain JSON, because it crosses from a host to the controller.

A `state` is one of the states of a connection in _core/wire.py. The types near the end are the probes' whole results.
"""

from __future__ import annotations

from typing import Literal, TypedDict

SourceKind = Literal["node", "probe_host", "installer"]
SkipReason = Literal[
    "other_segment", "needs_root", "busy", "in_use", "no_tc", "host_filters", "port_security", "cannot_attach"
]


class SourceMeasurements(TypedDict):
    """The machine from which a probe measures. A simulated node counts as a node."""

    kind: SourceKind
    has_python: bool
    is_root: bool
    interfaces: dict[str, str]  # by IP address with its prefix
    macs: list[str]


class Destination(TypedDict):
    address: str
    source_address: str | None  # that the machine uses towards it. None without a route, or without Python


class NetworkSettings(TypedDict):
    """What a node is given, by DHCP or by hand."""

    gateways: list[str]
    resolvers: list[str]
    search: list[str]
    ntp: list[str]
    offered_by: list[str]  # DHCP servers
    is_guess: bool  # the resolvers are the probe host's own


# DHCP


class DhcpOffer(TypedDict):
    message_type: int
    server: str
    address: str
    prefix: int | None
    routers: list[str]
    routes: list[tuple[str, str]]  # a range, and its router
    resolvers: list[str]
    search: list[str]
    ntp: list[str]
    host_name: str
    mtu: int
    lease: int
    boot_server: str
    boot_file: str
    vendor: str


class NodeOffers(TypedDict):
    """All that DHCP servers offer for one node."""

    by_client_id: list[list[DhcpOffer]]  # one list for each client identifier that was tried
    by_firmware: dict[str, list[DhcpOffer]]


class BootFileFetch(TypedDict):
    file: str
    is_served: bool | None  # None if the name holds iPXE's variables, so that it was not fetched


# DNS


class DnsReply(TypedDict):
    values: list[str]
    status: str  # why there are no values: a response code, or the state of the connection
    answered: bool


class SearchDomainReplies(TypedDict):
    random_name: DnsReply
    localhost: DnsReply


class NameLookups(TypedDict):
    """What one resolver answers for the names that the nodes will look up."""

    records: dict[str, DnsReply]  # by `<name> <type>`
    ptr_aliases: dict[str, str]  # the CNAME target (RFC 2317) of each PTR name that has one, and a wrong answer
    search_domains: dict[str, SearchDomainReplies]
    registries: dict[str, DnsReply]
    pool_ptrs: dict[str, DnsReply]  # by IP address


class ResolverMeasurements(TypedDict):
    server: Destination
    by_udp: DnsReply  # for `api`
    by_tcp: DnsReply
    lookups: NameLookups | None  # None if it does not answer


# A node's path


class GatewayMeasurement(TypedDict):
    gateway: Destination
    answers: bool  # False if it is not on the machine's own subnet, where it cannot be asked


class TimeServerMeasurement(TypedDict):
    host: str
    addresses: list[str]
    server: Destination | None  # None if the name does not resolve
    state: str
    offset: float  # seconds


class HttpReply(TypedDict):
    state: str  # of the first connection
    status: int | None
    listener: str  # `<node>:<port>`, if one of our listeners answered
    is_intercepted: bool  # our listener answered, and something on the way showed another certificate
    certificate_error: str
    proxy_status: int | None


class ServiceMeasurement(TypedDict):
    addresses: list[str]  # of the service, or of its proxy
    server: Destination | None  # None if the name was not looked up, or does not resolve
    reply: HttpReply | None
    lacks_public_cas: bool  # the machine that measured does


class EndpointRequest(TypedDict):
    port: int
    server: Destination
    reply: HttpReply


class PublicApiMeasurement(TypedDict):
    state: str
    is_in_dns: bool  # the nodes' resolver gives this address for `api`


class EndpointMeasurements(TypedDict):
    served_ports: list[int]  # that were known to have a backend
    uses_proxy: bool
    requests: list[EndpointRequest]
    ports_without_address: list[int]
    ports_out_of_reach: list[int]  # they are for the machine network only, and the machine is outside
    public_api: PublicApiMeasurement | None


class PathMeasurements(TypedDict):
    """The way from the gateway to the API, for nodes that share their settings."""

    nodes: list[str]
    settings: NetworkSettings
    gateways: list[GatewayMeasurement]
    resolvers: list[ResolverMeasurements]
    time_servers: list[TimeServerMeasurement]
    services: list[ServiceMeasurement]  # in the order of the expected services
    endpoints: EndpointMeasurements


# Traffic between nodes


class Peer(TypedDict):
    """A running or simulated node that listens on its planned ports. A service is written `tcp/443` or `vrrp`."""

    name: str
    role: str
    roles: list[str]  # the roles whose flows it gets
    addresses: list[str]
    mtu: int | None
    not_listening: list[str]  # the planned services on which our listener does not answer
    tapped: list[str]  # those of them on which it still records our datagrams
    answers_health_checks: bool


class BlockedFlow(TypedDict):
    peer: str
    address: str
    service: str
    state: str
    is_optional: bool


class PeerTraffic(TypedDict):
    """One node's connections to its peers."""

    sender: str
    peers: list[str]
    blocked: list[BlockedFlow]
    untried: list[str]  # services
    translated_sources: dict[str, str]  # by peer, a source address that it saw and that is not the sender's
    small_path_mtus: dict[str, int]  # by peer, the largest packet that passes, if that is below the MTU of both ends
    is_mtu_measured: bool
    blocked_via_gateway: list[str]  # services that pass between simulated nodes, but not through the gateway
    is_mtu_small_via_gateway: bool


ProblemKind = Literal["proxy_header", "unexpected_tls", "missing_tls", "unknown_path"]


class RequestProblem(TypedDict):
    """Why the real server would refuse a load balancer's request."""

    kind: ProblemKind
    path: str


class ListenerLog(TypedDict):
    """What arrived at a node's listener, and cannot be learned from its answers."""

    health_checks: dict[str, int]  # by TCP port, the connections that none of our probes made
    problems: dict[str, RequestProblem]  # by TCP port
    greetings: list[tuple[str, str]]  # to tapped ports: the service, and the sender's address


# Backend pools


class PoolMeasurements(TypedDict):
    """One backend pool of a load balancer, as it behaves on the network."""

    port: int
    address: str
    members: list[str]  # the nodes that were listening
    logs: dict[str, ListenerLog]  # of the simulated nodes among them
    state: str  # of the last request that no member answered; empty if all were answered in the end
    reached: list[str]
    wrong_backends: list[str]  # our listeners that answered and should not have, as `<node>:<port>`
    ends_tls: bool
    has_unknown_backend: bool
    unused: list[str]  # not reached even when no other member was left
    covered_by_retries: list[str]  # it has no health check, and yet requests succeed while it is down


class ConfiguredBackend(TypedDict):
    names: list[str]  # as it is written, and what that resolves to
    port: str
    has_health_check: bool


class ConfiguredPool(TypedDict):
    """One backend pool, as HAProxy's files define it."""

    port: int
    backends: list[ConfiguredBackend]
    retries_elsewhere: bool


# The probes' whole results


class IgnitionRequest(TypedDict):
    address: str
    reply: HttpReply
    reaches_api_port: bool


class ControllerMeasurements(TypedDict):
    source_addresses: list[str]  # that it uses towards the cluster
    ssh_addresses: list[str]  # the nodes' addresses whose SSH port answers it
    ignition_requests: list[IgnitionRequest]  # to each address towards which it is outside the machine network


class ProbeHostMeasurements(TypedDict):
    source: SourceMeasurements
    macs_by_address: dict[str, list[str]]  # the other machines that answer ARP for the cluster's addresses
    subnet_macs: dict[str, list[str]]  # likewise for the whole subnet; only if several answer for one address
    addresses_in_use: list[str]
    api_addresses: list[str]  # at which a server answers on the API's port
    served_ports: list[int]
    is_live: bool
    is_rehearsal_running: bool
    awaiting_lease: list[str]  # the nodes that are not up, and for which DHCP may be asked
    offers: list[dict[str, NodeOffers]]  # for each segment, by node
    paths: list[PathMeasurements]
    forwarders: dict[str, DnsReply]
    vrrp_adverts: list[tuple[int, str]] | None  # the router id and the sender. None if nothing listened


class LoadBalancerMeasurements(TypedDict):
    pools: list[ConfiguredPool]  # empty on a host without HAProxy's files
    serves_api: bool


class InstallerService(TypedDict):
    addresses: list[str]
    state: str | None  # None if its name does not resolve
    is_refused_by_proxy: bool


class InstallerMeasurements(TypedDict):
    source: SourceMeasurements
    lookups: dict[str, list[str] | None]  # by name. None if the resolver itself fails
    proxied_names: list[str]
    services: list[InstallerService]  # in the order of the expected services
    endpoints: dict[str, EndpointMeasurements]  # by step
    node_states: dict[str, str]  # by IP address


class ListeningNode(TypedDict):
    """A running node's own state, read when its listener starts."""

    peer: Peer
    has_python: bool
    time: float
    sysctls: dict[str, str]
    own_name_addresses: list[str]  # what its own host name resolves to
    offloads_tunnels: bool


class RunningNodeMeasurements(TypedDict):
    source: SourceMeasurements
    default_interfaces: dict[str, str | None]  # by the node's IP address, where that family's default route leaves
    path: PathMeasurements
    traffic: PeerTraffic


class StoppedListener(TypedDict):
    log: ListenerLog | None  # None if it had already ended, or if the node has no Python


class SkippedNodes(TypedDict):
    """Nodes that could not be simulated."""

    nodes: list[str]
    reason: SkipReason
    details: list[str]  # the addresses that are in use, an interface, or a program's error


class SimulatedNodeMeasurements(TypedDict):
    peer: Peer
    interface: str  # of the probe host
    has_own_mac: bool
    offers: NodeOffers | None  # None if it did not ask
    lease_refused_by: str
    wanted_mtu: int
    duplicate_addresses: list[str]
    unusable_addresses: list[str]  # IPv6 addresses, which need the node's own MAC
    boot_files: list[BootFileFetch]
    source: SourceMeasurements | None  # None if it got no address, and then it has no path either
    path: PathMeasurements | None


class RehearsalMeasurements(TypedDict):
    skipped: list[SkippedNodes]
    nodes: list[SimulatedNodeMeasurements]
    still_listening: list[str]
    traffic: list[PeerTraffic]
    pools: list[PoolMeasurements]
    served_ports: list[int]


class StoppedRehearsal(TypedDict):
    was_running: bool

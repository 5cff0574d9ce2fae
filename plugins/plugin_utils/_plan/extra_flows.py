"""Turns the description's `extra_flows` into flows of the plan."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from ipaddress import ip_network

from ...module_utils._core.checks import extras
from ...module_utils._core.findings import Finding, FindingError
from .._description import values
from .._description.tree import text
from .._model.addresses import Address
from .._model.cluster import Cluster
from .._model.extras import ExtraFlow
from .._model.node import ROLE_ALIASES
from .._model.place import Place
from .._model.plan import Flow, PlannedListener
from .._provider_specs.registry import provider_spec
from .parties import EndsByWord, unique

PROTOCOLS_WITH_PORTS = ("tcp", "udp", "sctp")
WORD_ALIASES = {**ROLE_ALIASES, "all_nodes": "machines", "all": "machines"}


def extra_flows(
    cluster: Cluster, words: EndsByWord, listeners: Collection[PlannedListener], findings: list[Finding]
) -> list[Flow]:
    """Return the flows that the user has added. Add an error to `findings` for each one that cannot be used."""
    flows = []
    for extra in cluster.extra_flows:
        try:
            for flow in _flows_of(extra, words):
                to_services = list(_to_services_by_address(flow, cluster, listeners))
                if not to_services:
                    _require_roles_for_nodes(flow, extra.place, cluster, words)
                flows += [flow, *to_services]
        except FindingError as error:
            findings.append(error.finding)
    return flows


def _flows_of(extra: ExtraFlow, words: EndsByWord) -> list[Flow]:
    """Return one flow for each of the extra flow's port ranges."""
    if extra.protocol in PROTOCOLS_WITH_PORTS and not extra.ports:
        raise FindingError(extras.FLOW_NEEDS_PORTS.about(extra.place, protocol=extra.protocol))
    if extra.protocol not in PROTOCOLS_WITH_PORTS and extra.ports:
        raise FindingError(extras.FLOW_CANNOT_HAVE_PORTS.about(extra.place))
    sources = _resolve(extra.sources, extra.place, words)
    destinations = _resolve(extra.destinations, extra.place, words)
    return [Flow(extra.protocol, ports, sources, destinations, extra.reason) for ports in extra.ports or [None]]


def _goes_to(flow: Flow, address: Address) -> bool:
    """Return True if a flow names this one IP address. A wider range is for routed traffic, and opens no service."""
    return str(ip_network(address)) in flow.destinations


def _to_services_by_address(flow: Flow, cluster: Cluster, listeners: Iterable[PlannedListener]) -> Iterator[Flow]:
    """Yield a flow to the named party for each port of the load balancer or our DNS server that a flow reaches."""
    services = [
        ("load_balancer", "tcp", listener.port, (*listener.addresses, *cluster.load_balancer_addresses))
        for listener in listeners
    ]
    services += [("dns_server", protocol, 53, _our_dns_addresses(cluster)) for protocol in ("udp", "tcp")]
    for party, protocol, port, addresses in services:
        if flow.includes(protocol, port) and any(_goes_to(flow, address) for address in addresses):
            yield replace(flow, protocol=protocol, ports=(port, port), destinations=(party,))


def _our_dns_addresses(cluster: Cluster) -> tuple[Address, ...]:
    """Return the IP addresses of the hosts on which we run a DNS server.

    Where the inventory does not give those on the machine network, they are taken to be the nodes' resolvers there.
    """
    section, networks = cluster.sections["dns"], cluster.networks
    if not section.is_ours or not provider_spec(section).takes_host:
        return ()
    known_families = {address.version for address in section.addresses if networks.holding(address)}
    resolvers = [ip for ip in networks.nameservers if networks.holding(ip) and ip.version not in known_families]
    return (*section.addresses, *resolvers)


def _require_roles_for_nodes(flow: Flow, place: Place, cluster: Cluster, words: EndsByWord) -> None:
    """Refuse a flow to an IP address that a node holds, if a firewall of ours would leave its port closed."""
    if not cluster.sections["security_groups"].is_ours:
        return
    roles_by_address: dict[Address, tuple[str, ...]] = {}
    for vip in cluster.vips:
        roles_by_address[vip] = words["routers"] if vip in cluster.endpoints.ingress else ("control_plane",)
    for node in cluster.members:
        if not node.is_among(flow.destinations):
            roles_by_address.update(dict.fromkeys(node.ips, (node.role,)))
    for address, roles in roles_by_address.items():
        if _goes_to(flow, address) and not set(roles) <= set(flow.destinations):
            raise FindingError(extras.FLOW_TO_ADDRESS_OF_NODE.about(place, address=str(address), roles=roles))


def _resolve(names: Iterable[str], place: Place, words: EndsByWord) -> tuple[str, ...]:
    """Return the roles, ranges and named parties that the user's sources or destinations stand for."""
    ends: list[str] = []
    for name in names:
        word = WORD_ALIASES.get(name.lower(), name.lower())
        if word in words:
            ends += words[word]
        elif "." in word or ":" in word:
            ends.append(str(values.source_range(text(word, place))))
        else:
            suggestion = values.suggestion(word, words)
            if suggestion:
                raise FindingError(extras.FLOW_END_MISSPELLED.about(place, suggestion=suggestion))
            raise FindingError(extras.FLOW_END_UNKNOWN.about(place))
    return unique(ends)

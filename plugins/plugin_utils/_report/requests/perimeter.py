"""Lists the flows that cross the edge of a machine network, for whoever has the firewall there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from ipaddress import ip_network
from typing import NamedTuple

from ..._model.addresses import Network
from ..._model.plan import Flow, Plan
from ..._provider_specs.registry import platform_spec
from .tables import RequestTable, Row, joined, note_on_registries, reason_for


class FlowEnd(NamedTuple):
    """One sender or receiver of a flow."""

    party: str
    address: str  # or a range or a host name; empty where the description does not say
    family: int | None
    network: Network | None  # the machine network that it is in


def perimeter(plan: Plan) -> RequestTable:
    """Return the table of the flows that cross the edge."""
    return RequestTable(
        "Flows across the network's edge",
        f"Allow these, and their replies. The rest stays within {joined(plan.cluster.networks.machine_ranges)}."
        " Skip a row whose unnamed party is on that network. DHCP crosses the edge only through a relay, which is then"
        f" the source.{''.join(_forwardings(plan))}{note_on_registries(plan)}",
        ("Service", "From", "From addresses", "To", "To addresses", "Reason"),
        [row for flow in plan.flows for row in _crossings(plan, flow)],
    )


def _forwardings(plan: Plan) -> Iterator[str]:
    """Yield a sentence for each public address to forward. A platform that assigns addresses does that itself."""
    if platform_spec(plan.cluster).assigns_addresses:
        return
    endpoints = plan.cluster.endpoints
    for services, public, internal in (
        (f"tcp/{endpoints.api_port}", endpoints.api_public, endpoints.api),
        ("tcp/80 and tcp/443", endpoints.ingress_public, endpoints.ingress),
    ):
        if public is None or isinstance(public, str):
            continue
        for address in internal:
            if address.version == public.version:
                yield f" Forward {services} at {public} to {address}."


def _crossings(plan: Plan, flow: Flow) -> Iterator[Row]:
    """Yield a row for each network and IP version from which a flow crosses the edge."""
    senders_by_origin: dict[tuple[Network | None, int | None], list[FlowEnd]] = {}
    for end in _ends(plan, flow.sources, received=None):
        senders_by_origin.setdefault((end.network, end.family), []).append(end)
    receivers = list(_ends(plan, flow.destinations, received=flow.service))
    for (network, family), senders in senders_by_origin.items():
        reachable = (end for end in receivers if None in (family, end.family) or family == end.family)
        beyond_the_edge = [end for end in reachable if network is None or end.network != network]
        if beyond_the_edge:
            yield (flow.service, *_cells(senders), *_cells(beyond_the_edge), reason_for(flow))


def _cells(ends: Sequence[FlowEnd]) -> tuple[str, str]:
    parties, addresses = dict.fromkeys(end.party for end in ends), dict.fromkeys(end.address for end in ends)
    return joined(list(parties)), joined([address or "(unnamed)" for address in addresses])


def _ends(plan: Plan, parties: Sequence[str], *, received: str | None) -> Iterator[FlowEnd]:
    """Yield each address of these parties that a router sees. `received` is the service, if they are its receivers."""
    for party in parties:
        for address in _addresses_of(plan, party, received):
            end = _end(plan, party, str(address))
            if end:
                yield end


def _addresses_of(plan: Plan, party: str, received: str | None) -> Sequence[object]:
    cluster = plan.cluster
    addresses: list[object] = []
    if party in cluster.roles:
        for node in cluster.members:
            if party in node.roles:
                addresses += node.ips
        return addresses or cluster.networks.machine_ranges
    if party == "load_balancer" and received:
        for listener in plan.listeners:
            if f"tcp/{listener.port}" == received:
                addresses += listener.addresses
        return addresses or cluster.endpoints.held_by(party)
    return plan.parties.get(party, (party,)) or ("",)


def _end(plan: Plan, party: str, address: str) -> FlowEnd | None:
    """Place an address in its machine network. Return None for an address that no router sees."""
    try:
        cidr = ip_network(address)
    except ValueError:
        return FlowEnd(party, address, None, None)
    networks = plan.cluster.networks
    machine_ranges = [network for network in networks.machine_ranges if network.version == cidr.version]
    is_pod_or_service_range = cidr in (*networks.pod_ranges, *networks.service)
    if cidr.is_link_local or cidr.is_unspecified or (is_pod_or_service_range and len(machine_ranges) < 2):
        return None
    containing = (network for network in machine_ranges if cidr[0] in network and cidr[-1] in network)
    return FlowEnd(party, address, cidr.version, next(containing, None))

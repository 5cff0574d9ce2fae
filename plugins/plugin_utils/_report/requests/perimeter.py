"""The flows that cross the edge of a machine network, for whoever has the firewall there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from ipaddress import ip_network
from typing import NamedTuple

from ..._description.values import Network
from ..._plan.model import Flow, Plan
from .tables import Row, Table, joined, note_on_registries, reason_for


class End(NamedTuple):
    party: str
    address: str  # or a range or a host name; empty where the description does not say
    family: int | None
    network: Network | None  # the machine network that it is in


def perimeter(plan: Plan) -> Table:
    return Table(
        "Flows across the network's edge",
        f"Allow these, and their replies. The rest stays within {joined(plan.cluster.networks.machine_ranges)}."
        " Skip a row whose unnamed party is on that network. DHCP crosses the edge only through a relay, which is then"
        f" the source.{''.join(_forwardings(plan))}{note_on_registries(plan)}",
        ("Service", "From", "From addresses", "To", "To addresses", "Reason"),
        [row for flow in plan.flows for row in _crossings(plan, flow)],
    )


def _forwardings(plan: Plan) -> Iterator[str]:
    """A platform that assigns the addresses does this itself."""
    ends = plan.cluster.endpoints
    for services, public, own in (
        (f"tcp/{ends.api_port}", ends.api_public, ends.api),
        ("tcp/80 and tcp/443", ends.ingress_public, ends.ingress),
    ):
        if public and not isinstance(public, str) and not plan.cluster.platform_facts.assigns_addresses:
            yield from (f" Forward {services} at {public} to {ip}." for ip in own if ip.version == public.version)


def _crossings(plan: Plan, flow: Flow) -> Iterator[Row]:
    """A row for each network and family that it starts from."""
    starts: dict[tuple[Network | None, int | None], list[End]] = {}
    for end in _ends(plan, flow.sources, received=None):
        starts.setdefault((end.network, end.family), []).append(end)
    receivers = list(_ends(plan, flow.destinations, received=flow.service))
    for (network, family), senders in starts.items():
        reachable = (end for end in receivers if None in (family, end.family) or family == end.family)
        if beyond := [end for end in reachable if network is None or end.network != network]:
            yield (flow.service, *_cells(senders), *_cells(beyond), reason_for(flow))


def _cells(ends: Sequence[End]) -> tuple[str, str]:
    parties, addresses = dict.fromkeys(end.party for end in ends), dict.fromkeys(end.address for end in ends)
    return joined(list(parties)), joined([address or "(unnamed)" for address in addresses])


def _ends(plan: Plan, parties: Sequence[str], *, received: str | None) -> Iterator[End]:
    """`received` is the service, for the parties that it goes to."""
    cluster = plan.cluster
    for party in parties:
        found: Sequence[object]
        if party in cluster.roles:
            known = [ip for node in cluster.members if party in node.roles for ip in node.ips]
            found = known or cluster.networks.machine_ranges
        elif party == "load_balancer" and received:
            bound = [ip for entry in plan.listeners if f"tcp/{entry.port}" == received for ip in entry.addresses]
            found = bound or cluster.endpoints.held_by(party)
        else:
            found = plan.parties.get(party, (party,)) or ("",)
        yield from filter(None, (_end(plan, party, str(address)) for address in found))


def _end(plan: Plan, party: str, address: str) -> End | None:
    """None for one whose address no router sees."""
    networks = plan.cluster.networks
    with suppress(ValueError):
        cidr = ip_network(address)
        own = [network for network in networks.machine_ranges if network.version == cidr.version]
        is_the_clusters = cidr in (*networks.pod_ranges, *networks.service)
        if cidr.is_link_local or cidr.is_unspecified or (is_the_clusters and len(own) < 2):
            return None
        inside = (network for network in own if cidr[0] in network and cidr[-1] in network)
        return End(party, address, cidr.version, next(inside, None))
    return End(party, address, None, None)

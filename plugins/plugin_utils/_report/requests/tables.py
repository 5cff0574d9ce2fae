"""Lays out each section of the plan as a table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..._model.plan import Flow, Plan, PlannedListener
from ..._provider_specs.arguments import ntp_addresses

Row = Sequence[object]
UNKNOWN = "(not known yet)"
TITLES = {
    "security_groups": "Firewall rules",
    "dhcp": "DHCP reservations",
    "dns": "DNS records",
    "load_balancer": "Load balancer pools",
    "sysctls": "Kernel settings",
}


class RequestTable(NamedTuple):
    """One piece of work for another team."""

    title: str
    advice: str  # the paragraph above the rows
    header: Row
    rows: list[Row]


def tables(plan: Plan) -> dict[str, RequestTable]:
    """Return the whole table of each section."""
    return {
        "security_groups": _firewall_rules(plan),
        "dhcp": _reservations(plan),
        "dns": _dns_records(plan),
        "load_balancer": _pools(plan),
        "sysctls": _sysctls(plan),
    }


def joined(values: Iterable[object]) -> str:
    """Return several values as one cell."""
    return " ".join(map(str, values))


def members_of(listener: PlannedListener) -> str:
    """Return the names and IP addresses of a listener's backends as one cell."""
    return ", ".join(f"{node.name} {joined(node.ips)}" for node in listener.members)


def reason_for(flow: Flow) -> str:
    """Return why a flow is needed, and how much of it."""
    if flow.in_use:
        return f"{flow.reason} (only {joined(part.service for part in flow.in_use)} are in use)"
    return f"{flow.reason} (the install works without it)" if flow.is_optional else flow.reason


def note_on_registries(plan: Plan) -> str:
    """Return the advice for a firewall that filters by name, if any flow goes to a registry."""
    if not any("registry" in flow.destinations for flow in plan.flows):
        return ""
    return (
        " If you filter by name, the row for the registry is not enough: a registry sends downloads on to other hosts,"
        " as quay.io does to those below its name, and add-ons use more. The distribution's manual lists them."
    )


def _firewall_rules(plan: Plan) -> RequestTable:
    rows: list[Row] = []
    for flow in plan.flows:
        senders = (joined(flow.sources), _addresses_of(plan, flow.sources, are_receivers=False))
        receivers = (joined(flow.destinations), _addresses_of(plan, flow.destinations, are_receivers=True))
        rows.append((flow.service, *senders, *receivers, reason_for(flow)))
    advice = f"Allow these flows, and their replies.{note_on_registries(plan)}"
    header = ("Service", "From", "From addresses", "To", "To addresses", "Reason")
    return RequestTable(TITLES["security_groups"], advice, header, rows)


def _addresses_of(plan: Plan, parties: Sequence[str], *, are_receivers: bool) -> str:
    """Return the addresses of a flow's senders or receivers as one cell, with those of the nodes first."""
    cluster = plan.cluster
    addresses: list[object] = []
    for node in cluster.members:
        if node.is_among(parties):
            addresses += node.ips
    for party in parties:
        if party == "load_balancer" and are_receivers:
            addresses += cluster.endpoints.held_by(party)
        elif party not in cluster.roles:
            addresses += plan.parties.get(party, (party,))
    return joined(addresses)


def _reservations(plan: Plan) -> RequestTable:
    advice = (
        f"Match by MAC alone, keep these out of any pool, and lease for a day or more.{_machine_network(plan)}"
        f" Hand out: {'; '.join(_dhcp_options(plan))}."
    )
    rows: list[Row] = []
    for reservation in plan.reservations:
        rows.append((reservation.node.fqdn, reservation.node.mac or UNKNOWN, reservation.ip or UNKNOWN))
    return RequestTable(TITLES["dhcp"], advice, ("Host name", "MAC", "Address"), rows)


def _dhcp_options(plan: Plan) -> list[str]:
    cluster, networks = plan.cluster, plan.cluster.networks
    options = {
        "domain": cluster.domain,
        "router": joined(networks.gateways),
        "resolvers": joined(networks.nameservers),
        "search list": joined(networks.search),
        "NTP": joined(ntp_addresses(cluster)),
        "MTU": networks.mtu,
        "boot server": cluster.sections["dhcp"].options.get("next_server"),
        "boot file": cluster.boot_file,
    }
    for firmware, file in cluster.boot_files.items():
        options[f"boot file for {firmware}"] = file
    return ["the host name, up to its first dot", *(f"{name} {value}" for name, value in options.items() if value)]


def _machine_network(plan: Plan) -> str:
    ranges = plan.cluster.networks.machine_ranges
    return f" The machine network is {joined(ranges)}." if ranges else ""


def _dns_records(plan: Plan) -> RequestTable:
    advice = (
        f"Give each address one PTR only, and put no wildcard directly under {plan.cluster.domain}. An address that is"
        " no node's may keep the PTR that it has."
    )
    if any(record.view for record in plan.requested_records):
        advice += " Only the rows marked external are for the outside view."
    rows: list[Row] = []
    for record in plan.requested_records:
        rows.append((record.name, record.type, record.value or UNKNOWN, record.view or "", plan.cluster.ttl))
    return RequestTable(TITLES["dns"], advice, ("Name", "Type", "Value", "View", "TTL"), rows)


def _pools(plan: Plan) -> RequestTable:
    networks = plan.cluster.networks
    advice = "Pass TCP through as it is. Drop a failing member within 30 s. Remove bootstrap once it is done."
    advice += _machine_network(plan)
    clients = dict.fromkeys((*(networks.admin or ()), *networks.clients))
    if clients:
        advice += f" Clients are in {joined(clients)}."
    rows: list[Row] = []
    for listener in plan.listeners:
        health_check = f"HTTPS GET {listener.health_path}" if listener.health_path else "TCP connect"
        stickiness = "by source" if listener.sticky else "none"
        addresses, sources = joined(listener.addresses), joined(listener.sources)
        rows.append((listener.port, addresses, members_of(listener), health_check, stickiness, sources))
    header = ("Port", "Addresses", "Members", "Health check", "Stickiness", "Open to")
    return RequestTable(TITLES["load_balancer"], advice, header, rows)


def _sysctls(plan: Plan) -> RequestTable:
    advice = "Set these on every node, live and for each boot."
    return RequestTable(TITLES["sysctls"], advice, ("Name", "Value"), list(plan.sysctls.items()))

"""Each section of the plan as a table, and a table as a page and as a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..._plan.model import Flow, Listener, Plan
from ..._provider_specs.arguments import ntp_addresses

Row = Sequence[object]
TITLES = {
    "security_groups": "Firewall rules",
    "dhcp": "DHCP reservations",
    "dns": "DNS records",
    "load_balancer": "Load balancer pools",
    "sysctls": "Kernel settings",
}


class Table(NamedTuple):
    title: str
    advice: str
    header: Row
    rows: list[Row]


def joined(values: Sequence[object]) -> str:
    return " ".join(map(str, values))


def _addresses(plan: Plan, ends: Sequence[str], receives: bool) -> str:
    parties = {
        **plan.parties,
        **({"load_balancer": plan.cluster.endpoints.held_by("load_balancer")} if receives else {}),
    }
    nodes = [ip for node in plan.cluster.members if node.is_among(ends) for ip in node.ips]
    return joined(
        [*nodes, *(found for end in ends if end not in plan.cluster.roles for found in parties.get(end, (end,)))]
    )


def members_of(listener: Listener) -> str:
    return ", ".join(f"{node.name} {joined(node.ips)}" for node in listener.members)


def reason_for(flow: Flow) -> str:
    if flow.in_use:
        return f"{flow.reason} (only {joined([part.service for part in flow.in_use])} are in use)"
    return f"{flow.reason} (the install works without it)" if flow.is_optional else flow.reason


def note_on_registries(plan: Plan) -> str:
    if not any("registry" in flow.destinations for flow in plan.flows):
        return ""
    return (
        " If you filter by name, the row for the registry is not enough: a registry sends downloads on to other hosts,"
        " as quay.io does to those below its name, and add-ons use more. The distribution's manual lists them."
    )


def tables(plan: Plan) -> dict[str, Table]:
    cluster, networks = plan.cluster, plan.cluster.networks
    next_server = cluster.sections["dhcp"].options.get("next_server")
    handed_out = {
        "domain": [cluster.domain],
        "router": networks.gateways,
        "resolvers": networks.nameservers,
        "search list": networks.search,
        "NTP": ntp_addresses(cluster),
        "MTU": [networks.mtu] if networks.mtu else [],
        "boot server": [next_server] if next_server else [],
        "boot file": [cluster.boot_file] if cluster.boot_file else [],
        **{f"boot file for {name}": [file] for name, file in cluster.boot_files.items()},
    }
    shared = (f"{name} {joined(values)}" for name, values in handed_out.items() if values)
    options = "; ".join(["the host name, up to its first dot", *shared])
    subnets = f" The machine network is {joined(networks.machine_ranges)}." if networks.machine_ranges else ""
    outsiders = dict.fromkeys((*(networks.admin or ()), *networks.clients))
    clients = f" Clients are in {joined(list(outsiders))}." if outsiders else ""
    has_views = any(record.view for record in plan.requested_records)
    views = " Only the rows marked external are for the outside view." if has_views else ""
    return {
        "security_groups": Table(
            TITLES["security_groups"],
            f"Allow these flows, and their replies.{note_on_registries(plan)}",
            ("Service", "From", "From addresses", "To", "To addresses", "Reason"),
            [
                (
                    f.service,
                    joined(f.sources),
                    _addresses(plan, f.sources, False),
                    joined(f.destinations),
                    _addresses(plan, f.destinations, True),
                    reason_for(f),
                )
                for f in plan.flows
            ],
        ),
        "dhcp": Table(
            TITLES["dhcp"],
            f"Match by MAC alone, keep these out of any pool, and lease for a day or more.{subnets}"
            f" Hand out: {options}.",
            ("Host name", "MAC", "Address"),
            [
                (entry.node.fqdn, entry.node.mac or "(not known yet)", entry.ip or "(not known yet)")
                for entry in plan.reservations
            ],
        ),
        "dns": Table(
            TITLES["dns"],
            f"Give each address one PTR only, and put no wildcard directly under {cluster.domain}. An address that is"
            f" no node's may keep the PTR that it has.{views}",
            ("Name", "Type", "Value", "View", "TTL"),
            [
                (record.name, record.type, record.value or "(not known yet)", record.view or "", cluster.ttl)
                for record in plan.requested_records
            ],
        ),
        "load_balancer": Table(
            TITLES["load_balancer"],
            "Pass TCP through as it is. Drop a failing member within 30 s. Remove bootstrap once it is done."
            f"{subnets}{clients}",
            ("Port", "Addresses", "Members", "Health check", "Stickiness", "Open to"),
            [
                (
                    entry.port,
                    joined(entry.addresses),
                    members_of(entry),
                    f"HTTPS GET {entry.health_path}" if entry.health_path else "TCP connect",
                    "by source" if entry.sticky else "none",
                    joined(entry.sources),
                )
                for entry in plan.listeners
            ],
        ),
        "sysctls": Table(
            TITLES["sysctls"],
            "Set these on every node, live and for each boot.",
            ("Name", "Value"),
            list(plan.sysctls.items()),
        ),
    }


def as_markdown(table: Table, cluster: str) -> Iterator[str]:
    def as_text(cell: object) -> str:
        return re.sub(r"([\\`*\[\]<>|&~]|\b_|_\b)", r"\\\1", _on_one_line(cell))

    def row(cells: Row) -> str:
        return "| " + " | ".join(map(as_text, cells)) + " |"

    yield from (f"# {table.title} for {cluster}", "", as_text(table.advice), "", row(table.header))
    yield "|" + " --- |" * len(table.header)
    yield from map(row, table.rows)
    if not table.rows:
        yield from ("", "There is nothing to do so far: the description, as it stands, needs no rows here.")


def _on_one_line(cell: object) -> str:
    """A finding may quote a server."""
    return " ".join(str(cell).splitlines())


def as_csv(table: Table) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    buffer = io.StringIO()
    rows = ([re.sub(r"^(?=[=+@\t\r-])", "'", str(cell)) for cell in row] for row in (table.header, *table.rows))
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()

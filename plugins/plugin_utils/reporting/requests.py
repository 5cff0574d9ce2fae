"""For each section that someone else does: a page and a spreadsheet that they can act on as it is."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...module_utils.rrsets import zone_text
from ..planning.model import Flow, Plan, Record

Row = Sequence[object]


class Table(NamedTuple):
    title: str
    advice: str
    header: Row
    rows: list[Row]


def _joined(values: Sequence[object]) -> str:
    return " ".join(map(str, values))


def _addresses(plan: Plan, ends: Sequence[str], receives: bool) -> str:
    parties = {
        **plan.parties,
        **({"load_balancer": plan.cluster.endpoints.held_by("load_balancer")} if receives else {}),
    }
    nodes = [ip for node in plan.cluster.members if node.is_among(ends) for ip in node.ips]
    return _joined(
        [*nodes, *(found for end in ends if end not in plan.cluster.roles for found in parties.get(end, (end,)))]
    )


def _requested_records(plan: Plan) -> list[Record]:
    return [record for record in plan.records if record.type == "PTR" or not plan.cluster.requests_pointers]


def _reason(flow: Flow) -> str:
    if flow.in_use:
        return f"{flow.reason} (only {_joined([part.service for part in flow.in_use])} are in use)"
    return f"{flow.reason} (the install works without it)" if flow.is_optional else flow.reason


def tables(plan: Plan) -> dict[str, Table]:
    cluster, networks = plan.cluster, plan.cluster.networks
    handed_out = {
        "router": networks.gateways,
        "resolvers": networks.nameservers,
        "search list": networks.search,
        "NTP": networks.ntp,
        "MTU": [networks.mtu] if networks.mtu else [],
        "boot file": [cluster.boot_file] if cluster.boot_file else [],
        **{f"boot file for {name}": [file] for name, file in cluster.boot_files.items()},
    }
    options = "; ".join(["host name", *(f"{name} {_joined(values)}" for name, values in handed_out.items() if values)])
    return {
        "security_groups": Table(
            "Firewall rules",
            "Allow these flows, and their replies.",
            ("Service", "From", "From addresses", "To", "To addresses", "Reason"),
            [
                (
                    f.service,
                    _joined(f.sources),
                    _addresses(plan, f.sources, False),
                    _joined(f.destinations),
                    _addresses(plan, f.destinations, True),
                    _reason(f),
                )
                for f in plan.flows
            ],
        ),
        "dhcp": Table(
            "DHCP reservations",
            f"Match by MAC alone, keep these out of any pool, and lease for a day or more. Hand out: {options}.",
            ("Host name", "MAC", "Address"),
            [
                (entry.node.fqdn, entry.node.mac or "(not known yet)", entry.ip or "(not known yet)")
                for entry in plan.reservations
            ],
        ),
        "dns": Table(
            "DNS records",
            f"Give each address one PTR only, and put no wildcard directly under {cluster.domain}. An address that is"
            " no node's may keep the PTR that it has.",
            ("Name", "Type", "Value", "View"),
            [
                (record.name, record.type, record.value or "(not known yet)", record.view or "")
                for record in _requested_records(plan)
            ],
        ),
        "load_balancer": Table(
            "Load balancer pools",
            "Pass TCP through as it is. Drop a failing member within 30 s. Remove bootstrap once it is done.",
            ("Port", "Addresses", "Members", "Health check", "Stickiness", "Open to"),
            [
                (
                    entry.port,
                    _joined(entry.addresses),
                    ", ".join(f"{node.name} {_joined(node.ips)}" for node in entry.members),
                    f"HTTPS GET {entry.health_path}" if entry.health_path else "TCP connect",
                    "by source" if entry.sticky else "none",
                    "the machine network only" if entry.inside_only else "nodes and clients",
                )
                for entry in plan.listeners
            ],
        ),
        "sysctls": Table(
            "Kernel settings",
            "Set these on every node, live and for each boot.",
            ("Name", "Value"),
            list(plan.sysctls.items()),
        ),
    }


def requests_for(plan: Plan) -> dict[str, str]:
    """By file name."""
    found = {}
    for section, table in tables(plan).items():
        is_partly_theirs = section == "dns" and plan.cluster.requests_pointers
        if (plan.cluster.needs_from_others(section) or is_partly_theirs) and table.rows:
            snippet = _zone_snippet(plan) if section == "dns" else ()
            found[f"{section}.md"] = "\n".join([*_markdown(plan, table), *snippet, ""])
            found[f"{section}.csv"] = _csv(table)
    return found


def _markdown(plan: Plan, table: Table) -> Iterator[str]:
    def as_text(cell: object) -> str:
        return re.sub(r"([\\`*\[\]<>|&~]|\b_|_\b)", r"\\\1", str(cell))

    def row(cells: Row) -> str:
        return "| " + " | ".join(map(as_text, cells)) + " |"

    yield from (f"# {table.title} for {plan.cluster.domain}", "", as_text(table.advice), "", row(table.header))
    yield "|" + " --- |" * len(table.header)
    yield from map(row, table.rows)


def _zone_snippet(plan: Plan) -> Iterator[str]:
    yield from ("", "As a zone file has them. Each PTR belongs in its reverse zone.", "")
    for record in (record for record in _requested_records(plan) if record.value):
        view = f" ; {record.view} view" if record.view else ""
        yield f"    {record.name}. IN {record.type} {zone_text(record.type, record.value or '')}{view}"


def _csv(table: Table) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    buffer = io.StringIO()
    rows = ([re.sub(r"^(?=[=+@\t\r-])", "'", str(cell)) for cell in row] for row in (table.header, *table.rows))
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()

"""What a verification found that a team has still to do."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from ....module_utils._core.findings import Finding
from ..._plan.model import Plan
from .tables import TITLES, Table, joined, members_of

STOPS_THE_INSTALL = {"fail": "yes", "warn": "no", "skipped": "not checked"}


def outstanding(plan: Plan, section: str, findings: Sequence[Finding], *, was_outstanding: bool) -> Table:
    """Work that was outstanding is not done just because this run could not look."""
    only = "dns.reverse" if section == "dns" and plan.cluster.requests_pointers else f"{section}."
    statuses = ("fail", "warn", "skipped") if was_outstanding else ("fail", "warn")
    by_task: dict[tuple[str, str, str], list[Finding]] = {}
    for finding in findings:
        if finding.status in statuses and finding.code.startswith(only):
            by_task.setdefault((finding.subject, finding.fix, finding.status), []).append(finding)
    wanted, pointers = _wanted(plan, section), _pointers(plan)
    return Table(
        f"{TITLES[section]} still missing or wrong",
        f"The last verification found these. The whole request is {section}.md, in the folder above.",
        ("Subject", "Found", "To do", "Wanted", "Stops the install", "Measured from"),
        [
            (
                subject,
                "; ".join(dict.fromkeys(finding.message for finding in alike)),
                f"to check it again: {fix}" if status == "skipped" and fix else fix,
                "; ".join(_values_for(subject, pointers if alike[0].check == "dns.reverse" else wanted, section)),
                STOPS_THE_INSTALL[status],
                ", ".join(dict.fromkeys(finding.measured_from for finding in alike if finding.measured_from)),
            )
            for (subject, fix, status), alike in by_task.items()
        ],
    )


def _values_for(subject: str, wanted: Mapping[str, list[str]], section: str) -> Iterator[str]:
    """A subject lists only its first few names."""
    names, *unnamed = re.split(r" and (\d+) more$", subject)
    yield from (text for name in names.split(", ") for text in wanted.get(name, ()))
    if unnamed:
        yield f"the other {unnamed[0]} as in {section}.md"


def _pointers(plan: Plan) -> dict[str, list[str]]:
    return {node.name: [f"{ip.reverse_pointer} PTR {node.fqdn}" for ip in node.ips] for node in plan.cluster.nodes}


def _wanted(plan: Plan, section: str) -> dict[str, list[str]]:
    """By subject, the values that a finding's own words leave out."""
    wanted: dict[str, list[str]] = {}
    for entry in plan.reservations if section == "dhcp" else ():
        if entry.node.mac and entry.ip:
            wanted.setdefault(entry.node.name, []).append(f"{entry.node.mac} gets {entry.ip}")
    nodes = {node.fqdn: node.name for node in plan.cluster.nodes}
    for record in plan.requested_records if section == "dns" else ():
        if record.value and record.view != "external":
            subject = nodes.get(record.name, record.name.removesuffix(f".{plan.cluster.domain}"))
            wanted.setdefault(subject, []).append(f"{record.name} {record.type} {record.value}")
    for listener in plan.listeners if section == "load_balancer" else ():
        wanted[f"tcp/{listener.port}"] = [f"{joined(listener.addresses)} leads to {members_of(listener)}"]
    return wanted

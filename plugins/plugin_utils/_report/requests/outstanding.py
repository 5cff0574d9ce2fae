"""Lists what a verification found that another team has still to do. No subject and no value is left out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ....module_utils._core.findings import Finding, group_findings
from ..._model.plan import Plan
from .tables import TITLES, RequestTable, Row, joined, members_of

HEADER = ("Subject", "Found", "To do", "Wanted", "Stops the install", "Measured from")
STOPS_THE_INSTALL = {"fail": "yes", "warn": "no", "skipped": "not checked"}  # by status


def outstanding(plan: Plan, section: str, findings: Sequence[Finding], *, was_outstanding: bool) -> RequestTable:
    """Return a section's open work. If some was open before, what this run could not check counts as open too."""
    statuses = ("fail", "warn", "skipped") if was_outstanding else ("fail", "warn")
    relevant = [
        finding for finding in findings if finding.status in statuses and finding.code.startswith(f"{section}.")
    ]
    if section == "dns" and plan.requests_some_records:
        relevant = list(_about_requested_records(plan, relevant))
    planned = _planned_values(plan, section)
    return RequestTable(
        f"{TITLES[section]} still missing or wrong",
        f"The last verification found these. The whole request is {section}.md, in the folder above.",
        HEADER,
        [_row(finding, planned) for finding in group_findings(relevant)],
    )


def _about_requested_records(plan: Plan, findings: Sequence[Finding]) -> Iterator[Finding]:
    """Yield the DNS findings that concern the other team, where our provider writes the other records."""
    refused_names = plan.refused_names
    for finding in findings:
        names = finding.fields.get("names")
        is_refused = isinstance(names, tuple) and not refused_names.isdisjoint(names)
        if is_refused or (plan.cluster.requests_ptr_records and finding.code == "dns.reverse"):
            yield finding


def _row(finding: Finding, planned: Mapping[str, list[str]]) -> Row:
    to_do = finding.fix
    if finding.status == "skipped" and finding.fix:
        to_do = f"To check it again: {finding.fix}"
    records = finding.fields.get("records")  # a DNS check knows them best, as it has followed any alias
    wanted = list(records) if isinstance(records, tuple) else []
    for subject in finding.subjects:
        wanted += planned.get(subject, ())
    subjects, probe_sources = ", ".join(finding.subjects), ", ".join(finding.measured_from)
    return subjects, finding.message, to_do, "; ".join(wanted), STOPS_THE_INSTALL[finding.status], probe_sources


def _planned_values(plan: Plan, section: str) -> dict[str, list[str]]:
    """Return what the plan wants for each node's reservation, or for each listener, by a finding's subject."""
    planned: dict[str, list[str]] = {}
    if section == "dhcp":
        for reservation in plan.reservations:
            if reservation.node.mac and reservation.ip:
                planned.setdefault(reservation.node.name, []).append(f"{reservation.node.mac} gets {reservation.ip}")
    if section == "load_balancer":
        for listener in plan.listeners:
            planned[f"tcp/{listener.port}"] = [f"{joined(listener.addresses)} leads to {members_of(listener)}"]
    return planned

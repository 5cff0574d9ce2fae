"""Provides what the snippets for other teams' DHCP and DNS servers have in common."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._core.addresses import family, of_family
from ...module_utils._host.dhcp.state import DhcpState
from .._jobs.job import Job
from .._model.plan import Plan, PlannedRecord
from . import arguments


def dhcp_state(plan: Plan, version: int) -> DhcpState:
    """Return the reservations of one IP version as our own server would store them. The pool is left to its owner."""
    wanted = arguments.dhcp(plan, Job("compare", "dhcp", ""))
    state: DhcpState = {
        "cluster": plan.cluster.domain,
        "section": "dhcp",
        "roles": {},
        "subnets": [subnet for subnet in wanted["subnets"] if family(subnet["cidr"]) == version],
        "interfaces": [],
        "reservations": [],
        "nameservers": wanted["nameservers"],
        "search": wanted["search"],
        "ntp": wanted["ntp"],
        "mtu": wanted["mtu"],
        "pool": [],
        "next_server": wanted["next_server"],
        "boot_file": wanted["boot_file"],
        "boot_files": plan.cluster.boot_files,
    }
    for host in wanted["reservations"]:
        addresses = of_family(host["addresses"], version)
        if host["mac"] and addresses:
            state["reservations"].append({"name": host["name"], "mac": host["mac"], "addresses": addresses})
    return state


def nodes_left_out(plan: Plan) -> Iterator[str]:
    """Yield a comment for each node that cannot have a reservation yet."""
    for node in dict.fromkeys(reservation.node for reservation in plan.reservations):
        if not node.mac:
            yield f"# Left out: {node.name}, whose MAC is not known yet."


def records_in(plan: Plan, view: str) -> list[PlannedRecord]:
    """Return one view's requested records. The external view has only the names whose IP address differs there."""
    views = (None, view) if view == "internal" else (view,)
    return [record for record in plan.requested_records if record.view in views]


def why_left_out(record: PlannedRecord) -> str | None:
    """Return the comment for a record that a script cannot add by itself, or None if it can."""
    if record.value is None:
        return f"Left out: {record.name}, whose address is not known yet."
    if record.optional:
        return f"Left out: the PTR {record.name} to {record.value}. Add it only if that address has none."
    return None

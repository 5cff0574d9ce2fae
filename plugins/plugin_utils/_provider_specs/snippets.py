"""What the snippets for other teams' servers have in common."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...module_utils._core.addresses import family, of_family
from ...module_utils._host.entries import DhcpEntry
from .._jobs.job import Job
from . import arguments

if TYPE_CHECKING:
    from .._plan.model import Plan, Record


def dhcp_entry(plan: Plan, version: int) -> DhcpEntry:
    """The reservations of one family, as a server of ours would hold them. The pool stays its owner's affair."""
    wanted = arguments.dhcp(plan, Job("compare", "dhcp", ""))
    return {
        "cluster": plan.cluster.domain,
        "section": "dhcp",
        "roles": {},
        "subnets": [subnet for subnet in wanted["subnets"] if family(subnet["cidr"]) == version],
        "interfaces": [],
        "reservations": [
            {"name": host["name"], "mac": host["mac"], "addresses": addresses}
            for host in wanted["reservations"]
            if host["mac"] and (addresses := of_family(host["addresses"], version))
        ],
        "nameservers": wanted["nameservers"],
        "search": wanted["search"],
        "ntp": wanted["ntp"],
        "mtu": wanted["mtu"],
        "pool": [],
        "next_server": wanted["next_server"],
        "boot_file": wanted["boot_file"],
        "boot_files": plan.cluster.boot_files,
    }


def nodes_left_out(plan: Plan) -> Iterator[str]:
    for node in dict.fromkeys(entry.node for entry in plan.reservations if not entry.node.mac):
        yield f"# Left out: {node.name}, whose MAC is not known yet."


def records_in(plan: Plan, view: str) -> list[Record]:
    """The outside view has only the names whose address differs there."""
    views = (None, view) if view == "internal" else (view,)
    return [record for record in plan.requested_records if record.view in views]


def why_left_out(record: Record) -> str | None:
    """A script cannot decide these."""
    if record.value is None:
        return f"Left out: {record.name}, whose address is not known yet."
    if record.optional:
        return f"Left out: the PTR {record.name} to {record.value}. Add it only if that address has none."
    return None

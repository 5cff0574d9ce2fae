"""Compares the changes to a zone with Designate's three quotas for records."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ..._core.changes import Change
from ..._core.checks import dns_requests, openstack
from ..._core.findings import Finding
from ..._dns.rrsets import RecordSet

RECORDSETS_IN_A_NEW_ZONE = 2  # its SOA and NS, whose values count towards no quota


def added_values(change: Change[RecordSet]) -> int:
    """Return by how many values a creation or an update grows its zone. A value that is not known yet counts as one."""
    before = len(change.before.values) if change.before else 0
    return max((len(change.item.values) or 1) - before, 0)


def exceeded_quotas(
    zone: str, sizes: Sequence[int], changes: Sequence[Change[RecordSet]], quotas: Mapping[str, int]
) -> Iterator[Finding]:
    """Yield an error for each quota that is too small. `sizes` counts the values of each existing record set.

    Deletions make no room, because they come last.
    """
    created = sum(change.action == "create" for change in changes)
    needed_by_quota = {"zone_records": sum(sizes) + sum(map(added_values, changes))}
    if created:
        needed_by_quota["zone_recordsets"] = RECORDSETS_IN_A_NEW_ZONE + len(sizes) + created
    for quota, needed in needed_by_quota.items():
        if 0 <= quotas[quota] < needed:
            yield openstack.RECORD_QUOTA_EXCEEDED.about(quota, zone=zone, needed=needed, limit=quotas[quota])
    limit = quotas["recordset_records"]
    for change in changes:
        record, needed = change.item.name, len(change.item.values)
        if 0 <= limit < needed:
            yield dns_requests.VALUE_QUOTA_EXCEEDED.about(
                "recordset_records", record=record, needed=needed, limit=limit
            )

"""Leaves to another team the records that a provider cannot write, so that it can write the rest.

Only PTR records and wildcards are left like this, because a correct site may well deny them: a reverse zone often
has another owner, and Windows takes no wildcard. Any other record that cannot be written means a wrong server or wrong
credentials, and is an error. So is a record that we have written already.

The provider lists the records in its facts. The controller then writes them to requests/, keeps them in the cluster's
record, and withholds the verdict `ready` until a verification finds them.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from .._core.checks import dns_requests
from .._core.provider import Provider
from .delegations import UnservedZone, unserved_findings
from .options import RecordArgument
from .rrsets import Key, RecordSet, plain_name


def is_wildcard(key: Key) -> bool:
    return key.name.startswith("*.")


def report_unserved(
    provider: Provider, unserved: Sequence[tuple[RecordSet, UnservedZone]], ours: Collection[Key]
) -> list[Key]:
    """Report why the server would not serve these records, and return the keys of those to request."""
    reasons_that_matter = {reason for item, reason in unserved if not item.optional}
    requested = []
    for item, reason in unserved:
        key = item.require_handle()
        if key.type == "PTR" and key not in ours and reason in reasons_that_matter and not reason.is_unreadable:
            requested.append(key)
    for finding in unserved_findings(unserved, set(requested)):
        provider.report(finding)
    return requested


def request_records(provider: Provider, placed: Sequence[RecordArgument], keys: Sequence[Key]) -> None:
    """Leave these keys to another team. `placed` has the provider's `records`, after `Pointers.placed`."""
    if not keys:
        return
    wanted = set(keys)
    listed = provider.facts.setdefault("requested_records", [])
    for given, at_its_place in zip(provider.params["records"], placed):
        if given["value"] and Key(plain_name(at_its_place["name"]), given["type"]) in wanted:
            listed.append([given["name"], given["type"], given["value"]])
    provider.report(dns_requests.RECORDS_REQUESTED.about(provider.section, records=keys))

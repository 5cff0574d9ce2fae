"""Describes any DNS server that takes signed dynamic updates."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ....module_utils._dns.rrsets import zone_text
from ..._model.plan import Plan
from .. import arguments, snippets
from ..arguments import section_keys
from ..spec import ModuleSpec, ProviderSpec


def script(view: str, plan: Plan) -> Iterator[str]:
    """Yield an nsupdate script. Each record is sent by itself, so that nsupdate finds its zone and its primary."""
    records = snippets.records_in(plan, view)
    if records:
        yield f"; The records of {plan.cluster.domain}, for the {view} view. They are added, and none is removed."
        yield "; Run: nsupdate -k <key file> <this file>, or -g for Kerberos. `server <address>` may go first."
    for record in records:
        reason = snippets.why_left_out(record)
        if reason:
            yield f"; {reason}"
        else:
            value = zone_text(record.type, record.value or "")
            yield from (f"update add {record.name}. {plan.cluster.ttl} IN {record.type} {value}", "send")


SCRIPTS = {"dns.nsupdate": partial(script, "internal"), "dns.external.nsupdate": partial(script, "external")}
RECORDS = ModuleSpec("rfc2136_records", arguments.zone_records, section_keys("address", "port"), credentials="rfc2136")
PROVIDERS = (
    ProviderSpec(
        "dns",
        "rfc2136",
        RECORDS,
        summary="Dynamic updates to zones that exist, signed with a TSIG key or, for Active Directory, a Kerberos"
        " principal",
        takes=("address", "port", "ttl", *arguments.RECORD_KEYS),
        needs=("address",),
        snippets=SCRIPTS,
    ),
)

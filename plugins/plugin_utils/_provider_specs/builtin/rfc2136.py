"""Any name server that takes signed dynamic updates."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from ....module_utils._dns.rrsets import zone_text
from .. import arguments, snippets
from ..arguments import section_keys
from ..spec import Module, ProviderSpec

if TYPE_CHECKING:
    from ..._plan.model import Plan


def script(view: str, plan: Plan) -> Iterator[str]:
    """Each record is sent by itself, so that nsupdate finds its zone and that zone's primary."""
    if records := snippets.records_in(plan, view):
        yield f"; The records of {plan.cluster.domain}, for the {view} view. They are added, and none is removed."
        yield "; Run: nsupdate -k <key file> <this file>, or -g for Kerberos. `server <address>` may go first."
    for record in records:
        if reason := snippets.why_left_out(record):
            yield f"; {reason}"
        else:
            value = zone_text(record.type, record.value or "")
            yield from (f"update add {record.name}. {plan.cluster.ttl} IN {record.type} {value}", "send")


SCRIPTS = {"dns.nsupdate": partial(script, "internal"), "dns.external.nsupdate": partial(script, "external")}
RECORDS = Module("rfc2136_records", arguments.zone_records, section_keys("address", "port"), credentials="rfc2136")
PROVIDERS = (
    ProviderSpec(
        "dns",
        "rfc2136",
        RECORDS,
        takes=("address", "port", "ttl", "view", "reverse"),
        needs=("address",),
        snippets=SCRIPTS,
    ),
)

"""Describes PowerDNS, which is reached through its API."""

from __future__ import annotations

from .. import arguments
from ..arguments import section_keys
from ..spec import API_KEYS, ModuleSpec, ProviderSpec

RECORDS = ModuleSpec("powerdns_records", arguments.zone_records, section_keys(*API_KEYS), credentials="powerdns")
PROVIDERS = (
    ProviderSpec(
        "dns",
        "powerdns",
        RECORDS,
        summary="Records in zones that exist, through the API",
        takes=(*API_KEYS, "ttl", *arguments.RECORD_KEYS),
        needs=("url",),
    ),
)

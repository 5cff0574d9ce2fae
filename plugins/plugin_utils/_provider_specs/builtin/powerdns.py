"""PowerDNS, through its API."""

from __future__ import annotations

from .. import arguments
from ..arguments import section_keys
from ..spec import API, Module, ProviderSpec

RECORDS = Module("powerdns_records", arguments.zone_records, section_keys(*API), credentials="powerdns")
PROVIDERS = (ProviderSpec("dns", "powerdns", RECORDS, takes=(*API, "ttl", "view", "reverse"), needs=("url",)),)

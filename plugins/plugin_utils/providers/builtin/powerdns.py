"""PowerDNS, through its API."""

from __future__ import annotations

from .. import arguments
from ..arguments import section_keys
from ..descriptor import API, Descriptor, Module

RECORDS = Module("powerdns_records", arguments.zone_records, section_keys(*API), credentials="powerdns")
PROVIDERS = (Descriptor("dns", "powerdns", RECORDS, takes=(*API, "ttl", "view", "reverse"), needs=("url",)),)

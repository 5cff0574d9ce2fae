"""Any name server that takes signed dynamic updates."""

from __future__ import annotations

from .. import arguments
from ..arguments import section_keys
from ..descriptor import Descriptor, Module

RECORDS = Module("rfc2136_records", arguments.zone_records, section_keys("address", "port"), credentials="rfc2136")
PROVIDERS = (
    Descriptor("dns", "rfc2136", RECORDS, takes=("address", "port", "ttl", "view", "reverse"), needs=("address",)),
)

"""An OPNsense router's Kea and Unbound."""

from __future__ import annotations

from .. import arguments
from ..arguments import RECORD_KEYS, section_keys
from ..descriptor import API, Descriptor, Module

RESERVATIONS = Module("opnsense_reservations", arguments.dhcp, section_keys(*API), credentials="opnsense")
RECORDS = Module("opnsense_records", arguments.records, arguments.router_resolver, credentials="opnsense")
PROVIDERS = (
    Descriptor("dhcp", "opnsense", RESERVATIONS, takes=API, needs=("url",)),
    Descriptor(
        "dns",
        "opnsense",
        RECORDS,
        takes=(*API, *RECORD_KEYS),
        needs=("url",),
        adds_pointers="up to 25.7.7, OPNsense gives every override a PTR",
    ),
)

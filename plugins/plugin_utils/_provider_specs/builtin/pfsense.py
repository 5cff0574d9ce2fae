"""A pfSense router's DHCP server and resolver."""

from __future__ import annotations

from .. import arguments
from ..arguments import RECORD_KEYS, section_keys
from ..spec import API, Module, ProviderSpec

# The keys that it does not take are left out, since the checks on paper have reported them.
RESERVATIONS = Module(
    "pfsense_reservations",
    lambda plan, job: {**arguments.dhcp(plan, job), "pool": [], "next_server": None, "boot_file": None},
    section_keys(*API),
    credentials="pfsense",
)
RECORDS = Module("pfsense_records", arguments.records, arguments.router_resolver, credentials="pfsense")
PROVIDERS = (
    ProviderSpec("dhcp", "pfsense", RESERVATIONS, takes=(*API, "interface"), needs=("url",)),
    ProviderSpec("dns", "pfsense", RECORDS, takes=(*API, "ttl", *RECORD_KEYS), needs=("url",)),
)

"""An OPNsense router's DHCP server and resolver."""

from __future__ import annotations

from .. import arguments
from ..arguments import RECORD_KEYS, section_keys
from ..spec import API, Module, ProviderSpec

# The keys that it does not take are left out, since the checks on paper have reported them.
RESERVATIONS = Module(
    "opnsense_reservations",
    lambda plan, job: {**arguments.dhcp_server(plan, job), "pool": [], "interface": None},
    section_keys(*API),
    credentials="opnsense",
)
RECORDS = Module("opnsense_records", arguments.records, arguments.router_resolver, credentials="opnsense")
PROVIDERS = (
    ProviderSpec("dhcp", "opnsense", RESERVATIONS, takes=(*API, "next_server", "boot_file"), needs=("url",)),
    ProviderSpec("dns", "opnsense", RECORDS, takes=(*API, "ttl", *RECORD_KEYS), needs=("url",)),
)

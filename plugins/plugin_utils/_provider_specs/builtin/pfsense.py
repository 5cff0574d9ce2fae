"""Describes a pfSense router's DHCP server and resolver."""

from __future__ import annotations

from .. import arguments
from ..arguments import RECORD_KEYS, section_keys
from ..spec import API_KEYS, ModuleSpec, ProviderSpec

# The keys that it does not take are left out, since the checks of the description have reported them.
RESERVATIONS = ModuleSpec(
    "pfsense_reservations",
    lambda plan, job: {**arguments.dhcp(plan, job), "pool": [], "next_server": None, "boot_file": None},
    section_keys(*API_KEYS),
    credentials="pfsense",
)
RECORDS = ModuleSpec("pfsense_records", arguments.records, arguments.router_resolver, credentials="pfsense")
PROVIDERS = (
    ProviderSpec(
        "dhcp",
        "pfsense",
        RESERVATIONS,
        summary="IPv4 reservations on the router",
        takes=(*API_KEYS, "interface"),
        needs=("url",),
    ),
    ProviderSpec(
        "dns",
        "pfsense",
        RECORDS,
        summary="Host overrides in the router's resolver",
        takes=(*API_KEYS, "ttl", *RECORD_KEYS),
        needs=("url",),
    ),
)

"""Describes an OPNsense router's DHCP server and resolver."""

from __future__ import annotations

from .. import arguments
from ..arguments import RECORD_KEYS, section_keys
from ..spec import API_KEYS, ModuleSpec, ProviderSpec

# The keys that it does not take are left out, since the checks of the description have reported them.
RESERVATIONS = ModuleSpec(
    "opnsense_reservations",
    lambda plan, job: {**arguments.dhcp_server(plan, job), "pool": [], "interface": None},
    section_keys(*API_KEYS),
    credentials="opnsense",
)
RECORDS = ModuleSpec("opnsense_records", arguments.records, arguments.router_resolver, credentials="opnsense")
PROVIDERS = (
    ProviderSpec(
        "dhcp",
        "opnsense",
        RESERVATIONS,
        summary="IPv4 reservations on the router",
        takes=(*API_KEYS, "next_server", "boot_file"),
        needs=("url",),
    ),
    ProviderSpec(
        "dns",
        "opnsense",
        RECORDS,
        summary="Host overrides in the router's resolver",
        takes=(*API_KEYS, "ttl", *RECORD_KEYS),
        needs=("url",),
    ),
)
